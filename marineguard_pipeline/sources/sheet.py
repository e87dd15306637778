"""The one reader of the tables that people bring: it finds the header, and reads the cells."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.dates import day_comes_first, parse_period
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.numbers import PLAIN, TWO_WAYS, proven_mark, with_point
from marineguard_pipeline.core.positions import Axis, parse_degrees
from marineguard_pipeline.core.text import FORMULA_START
from marineguard_pipeline.sources.rows import TABLE_SUFFIXES, Reading, Row, cell_text, readings

LAT_NAMES = ("lat", "latitude", "lat deg", "latitude deg", "y")
LON_NAMES = ("lon", "longitude", "long", "lng", "lon deg", "longitude deg", "x")

_BLANKS = ("", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null")
# What a title may add without changing its meaning or its unit.
_REMARK = re.compile(
    r"[\s_]*[(\[]?(wgs ?84|(?<![a-z])dd|dec(imal)? deg(rees)?|degrees|utc)[)\]]?\s*$", re.I
)
_CLUE_ROWS = 1000
# Rows are held as Python's objects only this many at a time.
_BATCH_ROWS = 20_000


def is_table(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES


def plain_name(text: Any) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(text)).casefold())


def undefused(text: pd.Series) -> pd.Series:
    """Without the apostrophe that keeps a CSV cell from being taken for a formula."""
    if not text.str.startswith("'").any():
        return text
    return text.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)


@dataclass(frozen=True)
class Notation:
    """How a file writes its numbers, as far as can be told."""

    separator: str
    sample: pd.DataFrame
    typed: set[str] | None
    """A workbook's cells of text. Its other cells are true numbers, in no country's notation."""

    def in_doubt(self, written: pd.Series) -> pd.Series:
        two_ways = written.str.fullmatch(TWO_WAYS)
        if self.typed is not None and two_ways.any():
            return two_ways & written.map(self.typed.__contains__)
        return two_ways

    def decimal_mark(self, written: pd.Series) -> str | None:
        """By the column's other numbers, else the table's, else the separator."""
        proven = self._proven(written.head(_CLUE_ROWS)) or self._proven_by_table
        if len(proven) == 1:
            return min(proven)
        commas = written.str.contains(",", regex=False).any()
        if self.separator == ";":
            return "," if commas and not proven else None
        return "." if self.separator and not commas else None

    @cached_property
    def _proven_by_table(self) -> set[str]:
        return self._proven(pd.Series(self.sample.to_numpy().ravel(), dtype="str"))

    def _proven(self, cells: pd.Series) -> set[str]:
        texts = set(cells[cells.str.contains("[0-9][.,][0-9]")].tolist())
        texts &= texts if self.typed is None else self.typed
        return {mark for text in texts if (mark := proven_mark(text))}


@dataclass(frozen=True)
class Sheet:
    path: Path
    cells: pd.DataFrame
    """Text, or NaN where blank; indexed by line number. Only the columns that the file has."""
    notation: Notation

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise InputError(f"{self.path}, line {line}: {cause}.")

    def holding(self, cells: pd.DataFrame) -> "Sheet":
        """Of the same file, with other cells."""
        return replace(self, cells=cells)

    def where(self, keep: pd.Series) -> "Sheet":
        return self.holding(self.cells[keep])

    def text(self, name: str) -> pd.Series:
        return self.cells[name] if name in self else pd.Series(np.nan, self.cells.index, "str")

    def require(self, *names: str) -> None:
        for name in names:
            for line in self.cells.index[self.text(name).isna()][:1]:
                self.refuse(line, f"{name} is empty. Fill it in, or remove the row")

    def numbers(self, name: str, low: float = -np.inf, high: float = np.inf) -> pd.Series:
        """NaN where blank."""
        written = self.text(name)
        doubtful = self.notation.in_doubt(written)
        values = _floats(written).mask(doubtful)
        if len(odd := written[written.notna() & values.isna()]):
            mark = self.notation.decimal_mark(written) if doubtful.any() else None
            respelled = self._each(odd, partial(with_point, mark=mark), f"in {name}, ")
            values = values.fillna(_floats(pd.Series(respelled, odd.index, "str")))
        for line in written.index[written.notna() & ~np.isfinite(values)][:1]:
            self.refuse(line, f"{name} {written[line]!r} is not a number")
        for line in written.index[(values < low) | (values > high)][:1]:
            self.refuse(line, f"{name} {written[line]} is outside {low:g} to {high:g}")
        return values

    def degrees(self, name: str, axis: Axis, *, skip_bad: bool = False) -> pd.Series:
        """Signed degrees, from decimals or from minutes and a hemisphere. NaN where blank."""

        def parse(text: str) -> float:
            try:
                return parse_degrees(text, axis)
            except ValueError:
                if skip_bad:
                    return np.nan
                raise

        written = self.text(name)
        values = _floats(written.str.replace(",", "."))
        odd = written.notna() & ~(values.abs() <= (90 if axis == "latitude" else 180))
        parsed = pd.Series(self._each(written[odd], parse), written.index[odd], float)
        return values.mask(odd).fillna(parsed)

    def periods(self, name: str) -> tuple[pd.Series, pd.Series]:
        """Each time in UTC, on the first and on the last day that it can mean. NaT where blank."""
        written = self.text(name)
        iso = written.where(written.str.match(r"\d{4}-\d\d-\d\d"))
        times = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce")
        times = times.dt.tz_localize(None).astype("M8[us]")
        odd = written[written.notna() & times.isna()]
        parse = partial(parse_period, day_first=day_comes_first(odd.unique()))
        ends = np.array(self._each(odd, parse), "M8[us]").reshape(-1, 2)
        first, last = (times.fillna(pd.Series(end, odd.index)) for end in ends.T)
        return first, last

    def _each(self, written: pd.Series, parse: Callable[[str], Any], place: str = "") -> list:
        """Each distinct text is parsed once."""
        texts, parsed = written.tolist(), {}
        for text in dict.fromkeys(texts):
            try:
                parsed[text] = parse(text)
            except ValueError as error:
                self.refuse(written.index[texts.index(text)], f"{place}{error}")
        return [parsed[text] for text in texts]


def _floats(written: pd.Series) -> pd.Series:
    """NaN where the text is not a plain number."""
    return written.where(written.str.fullmatch(PLAIN)).astype("float64[pyarrow]").astype(float)


def read_sheet(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Iterable[str],
    limit: limits.Limit,
    lookalikes: Mapping[str, str] = {},
    preferred: str | None = None,
) -> Sheet:
    """The named columns, found under any of their spellings, from the header row down.

    An optional column is not passed over in silence if an unused title matches its pattern in
    `lookalikes`. `preferred` is the sheet of a workbook to take where several would do.
    """
    spellings = {name: [plain_name(s) for s in (name, *others)] for name, others in columns.items()}

    def places_in(header: Sequence[Any]) -> dict[str, int]:
        names = [plain_name(_REMARK.sub("", cell_text(cell))) for cell in header]
        return {
            name: names.index(spelling)
            for name, known in spellings.items()
            for spelling in reversed(known)
            if spelling in names
        }

    needed = sorted(required)
    reading, (line, header) = find_header(
        path, lambda row: [name for name in needed if name not in places_in(row)], preferred
    )
    places, titles = places_in(header), list(map(cell_text, header))
    for place in places.values():
        if [title.casefold() for title in titles].count(titles[place].casefold()) > 1:
            raise InputError(
                f"{path}, line {line}: two columns are called {titles[place]!r}. Rename one."
            )
    _refuse_lookalikes(path, titles, places, lookalikes)
    return sheet_below(reading, (line, header), places, limit)


def find_header(
    path: Path, lacking_in: Callable[[Sequence[Any]], list[str]], preferred: str | None = None
) -> tuple[Reading, Row]:
    """The first row that lacks none of the columns needed, which `lacking_in` names."""
    fewest, found = lacking_in([]), []
    for reading in readings(path):
        for line, row in reading.top:
            if lacking := lacking_in(row):
                fewest = min(fewest, lacking, key=len)
            elif reading.separator or reading.sheet == preferred:
                return reading, (line, row)
            else:
                found.append((reading, (line, row)))
                break
    if len(found) > 1:
        names = " and ".join(repr(reading.sheet) for reading, _ in found)
        raise InputError(
            f"{path}: the sheets {names} each hold such a table. Join them, or hide all but one."
        )
    if not found:
        raise InputError(f"{path} has no column called {', '.join(fewest)}. Add or rename it.")
    return found[0]


def _refuse_lookalikes(
    path: Path, titles: list[str], places: Mapping[str, int], lookalikes: Mapping[str, str]
) -> None:
    unused = [title for at, title in enumerate(titles) if at not in places.values()]
    for name, pattern in lookalikes.items():
        for title in unused if name not in places else ():
            if re.search(pattern, title, re.IGNORECASE):
                raise InputError(
                    f"{path}: the column {title!r} looks like {name}, and would not be read. Call "
                    f"it {name} if it is that, in that unit; else rename or remove it."
                )


def sheet_below(
    reading: Reading, header: Row, places: Mapping[str, int], limit: limits.Limit
) -> Sheet:
    """The columns at the given places, from the rows under the header."""
    path, (header_line, titles) = reading.path, header
    width = max(len(titles), max(places.values()) + 1)
    # One more than is wanted, so that a single column also comes as a tuple.
    pick = itemgetter(*places.values(), 0)
    typed: set[str] | None = None if reading.separator else set()
    parts: list[pd.DataFrame] = []
    batch: dict[int, tuple] = {}

    def close_batch() -> None:
        rows = len(parts) * _BATCH_ROWS + len(batch)
        limit.check(rows, path)
        limits.CELLS.check(rows * len(places), path)
        parts.append(_as_text(batch, list(places), typed))
        batch.clear()

    for line, row in reading.below(header_line):
        if row == titles or row.count("") == len(row):
            continue
        if len(row) != width:
            if any(map(cell_text, row[width:])):
                raise InputError(
                    f"{path}, line {line}: there are more cells than the header names. Put quotes "
                    f"around a cell that holds a {reading.separator!r}."
                )
            row = [*row, *[""] * (width - len(row))]
        batch[line] = pick(row)
        if len(batch) == _BATCH_ROWS:
            close_batch()
    close_batch()
    cells = pd.concat(parts).dropna(how="all")
    return Sheet(path, cells, Notation(reading.separator, cells.head(_CLUE_ROWS), typed))


def _as_text(rows: dict[int, tuple], names: list[str], typed: set[str] | None) -> pd.DataFrame:
    """`typed`, which only a workbook has, gains the cells that are text."""
    columns = {}
    for at, name in enumerate(names):
        cells = [row[at] for row in rows.values()]
        if typed is not None:
            typed.update(cell_text(cell) for cell in cells if isinstance(cell, str))
        if typed is not None or not "".join(cells).isascii():
            cells = list(map(cell_text, cells))
        text = pd.Series(cells, dtype="str").str.strip()
        text = undefused(text) if typed is None else text
        columns[name] = text.mask(text.str.lower().isin(_BLANKS))
    return pd.DataFrame(columns).set_axis(np.fromiter(rows, int))
