"""Finds the columns of a list of positions, under a header of one to four rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.positions import Axis
from marineguard_pipeline.sources.rows import Reading, cell_text, readings
from marineguard_pipeline.sources.sheet import Sheet, sheet_below

_AXES: dict[Axis, str] = {
    "latitude": r"\blat(itude)?\b",
    "longitude": r"\b(lon|long|lng|longitude)\b",
}
# Only where nothing is called latitude: beside that, X and Y are projected.
_BARE_AXES: dict[Axis, str] = {"latitude": "^y$", "longitude": "^x$"}
_LETTERS = {"latitude": "NS", "longitude": "EW"}
_COMPASS = "[nsew]|north|south|east|west"
_SUBDIVISION = r"m+|s+|mins?|minutes|dec(imal)? min(s|utes)?|secs?|seconds"
_HEMISPHERE = r"h|hem\w*|dir\w*|n ?s|e ?w"
_GROUP_HEADINGS = r"dist|length|burial|position|coord"
_VALUE = re.compile(r"[-+−NSEW]?\s*\d")


class Columns(NamedTuple):
    sheet: Sheet
    """Every column, as `"0"`, `"1"`..."""
    angles: dict[Axis, pd.Series]
    titles: dict[str, str]
    """In words."""
    warnings: list[str]


def read_columns(path: Path) -> Columns:
    ways = readings(path)
    for axes in (_AXES, _BARE_AXES):
        if found := [(way, *header) for way in ways if (header := _header(way, axes))]:
            columns = _below_header(*found[0])
            # A workbook often lists crossings or repeaters too. Our own has its choice first.
            others = [repr(way.sheet) for way, *_ in found[1:] if way.sheet]
            if others and found[0][0].sheet != "recommended":
                columns.warnings.append(
                    f"{path.name}: the route is read from the sheet {found[0][0].sheet!r}, and "
                    f"not from {', '.join(others)}."
                )
            return columns
    raise InputError(f"{path} has no latitude and longitude columns. Name them in a header row.")


def _header(reading: Reading, axes: dict[Axis, str]) -> tuple[int, dict[Axis, Any]] | None:
    """Its place among the top rows, and the column where each axis starts."""
    for at, (_, row) in enumerate(reading.top):
        starts = {axis: _first(list(map(_words, row)), name) for axis, name in axes.items()}
        if len(set(starts.values()) - {None}) == 2 and not _has_values(row):
            return at, starts
    return None


def _below_header(reading: Reading, at: int, starts: dict[Axis, Any]) -> Columns:
    above, (last, *below) = reading.top[:at], reading.top[at:]
    titles = list(map(_words, last[1]))
    # Units and "Deg, Min, N/S" often stand in further rows, under merged cells.
    for line, row in below[:2]:
        if _has_values(row):
            break
        titles, last = _under(titles, list(map(_words, row))), (line, row)
    groups = list(map(_words, above[-1][1])) if above and not _has_values(above[-1][1]) else []
    grouped = sum(map(bool, groups)) > 1 and _first(groups, _GROUP_HEADINGS) is not None
    full_titles = _under(groups, titles) if grouped else titles
    places = {str(column): column for column in range(len(full_titles))}
    sheet = sheet_below(reading, last, places, limits.ROUTE_ROWS)
    angles = {axis: _angle(sheet, titles, axis, start) for axis, start in starts.items()}
    return Columns(sheet, angles, dict(zip(places, full_titles, strict=True)), [])


def _under(upper: list[str], lower: list[str]) -> list[str]:
    """Two header rows as one. A heading reaches over the empty cells to its right."""
    titles, heading = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        heading = above or heading
        titles.append(f"{heading} {below}".strip() if below else above)
    return titles


def _has_values(row: Sequence[Any]) -> bool:
    return any(_VALUE.match(cell_text(cell)) for cell in row)


def _words(cell: Any) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell_text(cell))
    return " ".join(re.findall(r"[a-z]+", spaced.lower()))


def _first(titles: list[str], pattern: str) -> int | None:
    return next((at for at, title in enumerate(titles) if re.search(pattern, title)), None)


def _angle(sheet: Sheet, titles: list[str], axis: Axis, start: int) -> pd.Series:
    """Which columns make up the angle is told by what they hold, as well as by their titles."""
    cells = [sheet.text(str(column)).str.upper() for column in range(len(titles))]

    def belongs(column: int, own_titles: str) -> bool:
        title = titles[column]
        return not title or bool(re.search(_AXES[axis], title) or re.fullmatch(own_titles, title))

    def holds(column: int, pattern: str) -> bool:
        given = cells[column].dropna()
        return len(given) > 0 and given.str.fullmatch(pattern).mean() > 0.5

    letters = [
        c for c in range(len(titles)) if belongs(c, _HEMISPHERE) and holds(c, f"[{_LETTERS[axis]}]")
    ]
    parts = [start + 1 if start in letters and start + 1 < len(titles) else start]
    for column in range(parts[0] + 1, min(parts[0] + 3, len(titles))):
        repeated = re.search(r"\b(dec\w*|dd)\b", titles[column]) and "min" not in titles[column]
        whole = holds(column - 1, r"[-+NSEW]?\s*\d+[°']?")
        if repeated or not (
            whole and belongs(column, _SUBDIVISION) and holds(column, r"[\d.,]+\D*")
        ):
            break
        parts.append(column)
    text = cells[parts[0]]
    for column in parts[1:]:
        text = text + " " + cells[column].fillna("")
    words = {word[0].upper() for word in titles[parts[0]].split() if re.fullmatch(_COMPASS, word)}
    if not text.str.contains(r"^[-−]|^[NSEW]\W*\d|\d\W*[NSEW]\s*$").any():
        if letters:
            text += " " + cells[min(letters, key=lambda c: abs(c - parts[-1]))].fillna("")
        elif len(titled := words & set(_LETTERS[axis])) == 1:
            text += f" {titled.pop()}"
    return sheet.holding(text.to_frame(axis)).degrees(axis, axis)
