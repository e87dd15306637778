"""Finds the header of a list of positions, which has one to four rows."""

from pathlib import Path
from typing import NamedTuple

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.positions import Axis
from marineguard_pipeline.sources.angle_columns import AXES, BARE_AXES, first_titled, words
from marineguard_pipeline.sources.header import stacked
from marineguard_pipeline.sources.rows import Header, Reading, cell_text, has_values, readings

_GROUP_HEADINGS = r"dist|length|burial|position|coord"


class ListHeader(NamedTuple):
    header: Header
    full_titles: list[str]
    """In words, each after the heading of its group of columns."""


def find_list_header(path: Path) -> tuple[ListHeader, list[str]]:
    """And a warning if other sheets hold positions too, as of crossings or repeaters."""
    ways = readings(path)
    for axes in (AXES, BARE_AXES):
        if found := [header for way in ways if (header := _header(way, axes))]:
            sheet, *others = (listed.header.reading.sheet for listed in found)
            # A workbook of our own has its choice first.
            if not others or sheet in ("", "recommended"):
                return found[0], []
            return found[0], [
                f"{path.name}: the route is read from the sheet {sheet!r}, and not from "
                f"{', '.join(map(repr, others))}."
            ]
    raise InputError(f"{path} has no latitude and longitude columns. Name them in a header row.")


def _header(reading: Reading, axes: dict[Axis, str]) -> ListHeader | None:
    rows = [list(map(cell_text, row)) for _, row in reading.top]
    for at, row in enumerate(rows):
        # What ends in a colon is a label of the title block.
        titles = [
            "" if cell.endswith(":") and len(cell.split()) > 1 else words(cell) for cell in row
        ]
        starts = [s for name in axes.values() if (s := first_titled(titles, name)) is not None]
        if len(set(starts)) == 2 and not _has_position(row, starts):
            return _with_further_rows(reading, rows, at, starts)
    return None


def _has_position(row: list[str], starts: list[int]) -> bool:
    return has_values(row[min(starts) : max(starts) + 1])


def _with_further_rows(
    reading: Reading, rows: list[list[str]], at: int, starts: list[int]
) -> ListHeader:
    titles, last = rows[at], at
    # Units and "Deg, Min, N/S" often stand in further rows, under merged cells.
    for row in rows[at + 1 : at + 3]:
        numbered = len(row) > 3 and row == [str(number + 1) for number in range(len(row))]
        if _has_position(row, starts) and not numbered:
            break
        titles, last = stacked(titles, row), last + 1
    full_titles = list(map(words, titles))
    groups = list(map(words, rows[at - 1])) if at and not has_values(rows[at - 1]) else []
    if sum(map(bool, groups)) > 1 and first_titled(groups, _GROUP_HEADINGS) is not None:
        full_titles = stacked(groups, full_titles)
        titles = titles + [""] * (len(full_titles) - len(titles))
    return ListHeader(Header(reading, reading.top[last][0], titles), full_titles)
