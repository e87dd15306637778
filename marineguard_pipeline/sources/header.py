"""The one reader of the tables that people bring: it finds the header, and its columns by name."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.limits import Limit
from marineguard_pipeline.sources.body import sheet_below
from marineguard_pipeline.sources.rows import Header, Reading, cell_text, has_values, readings
from marineguard_pipeline.sources.sheet import Sheet, plain_name

LAT_NAMES = ("lat", "latitude", "lat deg", "latitude deg", "y")
LON_NAMES = ("lon", "longitude", "long", "lng", "lon deg", "longitude deg", "x")

# What a title may add without changing its meaning or its unit.
_REMARK = re.compile(
    r"[\s_]*[(\[]?(wgs ?84|(?<![a-z])dd|dec(imal)? deg(rees)?|degrees|utc|[dmy]+([./-][dmy]+){2})"
    r"[)\]]?\s*$",
    re.IGNORECASE,
)

Join = Callable[[list[str], list[str]], list[str]]
"""Makes one row of titles from an upper and a lower one."""


@dataclass(frozen=True)
class NamedColumns:
    header: Header
    places: dict[str, int]


def read_sheet(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Iterable[str],
    limit: Limit,
    lookalikes: Mapping[str, str] = {},
    preferred: str | None = None,
) -> Sheet:
    """The columns that `find_named` finds, from the header down."""
    found = find_named(path, columns, required, lookalikes, preferred)
    return sheet_below(found.header, found.places, limit)


def find_named(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Iterable[str],
    lookalikes: Mapping[str, str] = {},
    preferred: str | None = None,
) -> NamedColumns:
    """The named columns, found under any of their spellings.

    An optional column is not passed over in silence if an unused title matches its pattern in
    `lookalikes`. `preferred` is the sheet of a workbook to take where several would do.
    """
    spellings = {name: [plain_name(s) for s in (name, *others)] for name, others in columns.items()}

    def places_in(titles: Sequence[str]) -> dict[str, int]:
        names = [plain_name(_REMARK.sub("", title)) for title in titles]
        return {
            name: names.index(spelling)
            for name, known in spellings.items()
            for spelling in reversed(known)
            if spelling in names
        }

    def join(upper: list[str], lower: list[str]) -> list[str]:
        return [
            own if places_in([own]) and not places_in([both]) else both
            for both, own in zip_longest(stacked(upper, lower), lower, fillvalue="")
        ]

    needed = sorted(required)
    header = find_header(
        path, lambda row: [name for name in needed if name not in places_in(row)], join, preferred
    )
    places, folded = places_in(header.titles), [title.casefold() for title in header.titles]
    for place in places.values():
        if folded.count(folded[place]) > 1:
            raise InputError(
                f"{path}, line {header.line}: two columns are called {header.titles[place]!r}. "
                "Rename one."
            )
    refuse_lookalikes(header, places, lookalikes)
    return NamedColumns(header, places)


def find_header(
    path: Path,
    lacking_in: Callable[[list[str]], list[str]],
    join: Join,
    preferred: str | None = None,
) -> Header:
    """The first row, or pair of rows, that lacks none of the columns that `lacking_in` names."""
    fewest, found = lacking_in([]), []
    for reading in readings(path):
        for header in _possible_headers(reading, join):
            if lacking := lacking_in(header.titles):
                fewest = min(fewest, lacking, key=len)
            elif reading.separator or reading.sheet == preferred:
                return header
            else:
                found.append(header)
                break
    if len(found) > 1:
        names = " and ".join(repr(header.reading.sheet) for header in found)
        raise InputError(
            f"{path}: the sheets {names} each hold such a table. Join them, or hide all but one."
        )
    if not found:
        raise InputError(f"{path} has no column called {', '.join(fewest)}. Add or rename it.")
    return found[0]


def stacked(upper: list[str], lower: list[str]) -> list[str]:
    """Two header rows as one. A heading reaches over the empty cells to its right."""
    titles, heading = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        heading = above or heading
        titles.append(f"{heading} {below}".strip() if below else above)
    return titles


def refuse_lookalikes(
    header: Header, places: Mapping[str, int], lookalikes: Mapping[str, str]
) -> None:
    unused = [title for at, title in enumerate(header.titles) if at not in places.values()]
    for name, pattern in lookalikes.items():
        for title in unused if name not in places else ():
            if re.search(pattern, title, re.IGNORECASE):
                raise InputError(
                    f"{header.reading.path}, line {header.line}: the column {title!r} looks like "
                    f"{name}, and would not be read. Call it {name} if it is that, in that unit; "
                    "else rename or remove it."
                )


def _possible_headers(reading: Reading, join: Join) -> Iterator[Header]:
    rows = [(line, _texts(row)) for line, row in reading.top]
    for (line, row), (next_line, lower) in zip_longest(rows, rows[1:], fillvalue=(0, [])):
        if any(row) and any(lower) and not has_values(lower):
            yield Header(reading, next_line, join(row, lower))
        yield Header(reading, line, row)


def _texts(row: Sequence[Any]) -> list[str]:
    return list(map(cell_text, row))
