"""A table's cells, read as text, numbers, angles or dates."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from marineguard_pipeline.core.dates import day_comes_first, parse_period
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.numbers import PLAIN, TWO_WAYS, proven_mark, with_point
from marineguard_pipeline.core.positions import Axis, parse_degrees
from marineguard_pipeline.sources.rows import TABLE_SUFFIXES

CLUE_ROWS = 1000
"""How many rows show what a column holds, and how it is written."""


def is_table(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in TABLE_SUFFIXES


def plain_name(text: Any) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(text)).casefold())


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
        proven = self._proven(written.head(CLUE_ROWS)) or self._proven_by_table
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
    titles: Mapping[str, str]
    """Of each column, as the file has it."""

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise InputError(f"{self.path}, line {line}: {cause}{'.' * (cause[-1] != '?')}")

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
        if name not in self:
            return pd.Series(np.nan, self.cells.index)
        written = self.text(name)
        doubtful = self.notation.in_doubt(written)
        values = _floats(written).mask(doubtful)
        if len(odd := written[written.notna() & values.isna()]):
            mark = self.notation.decimal_mark(written) if doubtful.any() else None
            # Most need no more than a point for their comma.
            simple = odd.str.fullmatch(r"-?\d+,\d+") & (~doubtful[odd.index] | (mark == ","))
            simple |= odd.str.fullmatch(PLAIN) & (mark == ".")
            others = self._each(odd[~simple], partial(with_point, mark=mark), f"in {name}, ")
            respelled = [
                odd[simple].str.replace(",", "."),
                pd.Series(others, odd.index[~simple], "str"),
            ]
            values = values.fillna(_floats(pd.concat(respelled)))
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
        parse = partial(
            parse_period, day_first=day_comes_first(odd.unique(), self.titles.get(name, ""))
        )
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
