"""The cells under a header, as columns of text."""

import io
from collections.abc import Iterator, Mapping
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.text import undefused
from marineguard_pipeline.sources.rows import Header, cell_text, has_values
from marineguard_pipeline.sources.sheet import CLUE_ROWS, Notation, Sheet

# #NV is German Excel's #N/A.
_BLANKS = ("", "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "#nv", "nan", "null")
_HEADER_ROWS = 4
# Rows are held as Python's objects only this many at a time.
_BATCH_ROWS = 20_000


def sheet_below(header: Header, places: Mapping[str, int], limit: limits.Limit) -> Sheet:
    """The columns at the given places, without empty rows and repeats of the header."""
    reading = header.reading
    typed: set[str] | None = None if reading.separator else set()
    whole = _rectangle(header, places, limit)
    parts, rows = [], 0
    for written in _batches(header, places, typed) if whole is None else [whole]:
        parts.append(_tidied(written, header, places))
        rows += len(parts[-1])
        limit.check(rows, reading.path)
        limits.CELLS.check(rows * len(places), reading.path)
    cells = pd.concat(parts)
    titles = {name: header.titles[place] for name, place in places.items()}
    return Sheet(
        reading.path, cells, Notation(reading.separator, cells.head(CLUE_ROWS), typed), titles
    )


def _rectangle(
    header: Header, places: Mapping[str, int], limit: limits.Limit
) -> pd.DataFrame | None:
    """CSV as programs write it, a full row on each line, which Arrow splits many times faster."""
    text, separator = header.reading.text, header.reading.separator
    lines = text.count("\n") - header.line
    fits = 0 < lines <= min(limit.most, limits.CELLS.most // len(places))
    fits = fits and not any("\n" in title for title in dict(header.reading.top)[header.line])
    # Arrow would keep a quote that follows a space.
    if not fits or ('"' in text and (f'{separator} "' in text or '\n "' in text)):
        return None
    wanted = {name: str(place) for name, place in places.items()}
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(text.encode()),
            pyarrow.csv.ReadOptions(
                skip_rows=header.line, column_names=list(map(str, range(len(header.titles))))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=sorted(set(wanted.values())),
                column_types=dict.fromkeys(wanted.values(), pa.large_string()),
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines:
        return None
    columns = {name: pd.array(table[place], "str") for name, place in wanted.items()}
    return pd.DataFrame(columns, np.arange(lines) + header.line + 1)


def _batches(
    header: Header, places: Mapping[str, int], typed: set[str] | None
) -> Iterator[pd.DataFrame]:
    """`typed`, which only a workbook has, gains the cells that are text."""
    reading, width = header.reading, len(header.titles)
    # One more than is wanted, so that a single column also comes as a tuple.
    pick = itemgetter(*places.values(), 0)
    batch: dict[int, tuple] = {}

    def as_text() -> pd.DataFrame:
        columns = {name: [row[at] for row in batch.values()] for at, name in enumerate(places)}
        if typed is not None:
            for name, cells in columns.items():
                typed.update(cell_text(cell) for cell in cells if isinstance(cell, str))
                columns[name] = list(map(cell_text, cells))
        return pd.DataFrame(columns, np.fromiter(batch, int), dtype="str")

    for line, row in reading.below(header.line):
        if row.count("") == len(row):
            continue
        if len(row) != width:
            if any(map(cell_text, row[width:])):
                raise InputError(
                    f"{reading.path}, line {line}: there are more cells than the header names. "
                    f"Put quotes around a cell that holds a {reading.separator!r}."
                )
            row = [*row, *[""] * (width - len(row))]
        batch[line] = pick(row)
        if len(batch) == _BATCH_ROWS:
            yield as_text()
            batch.clear()
    yield as_text()


def _tidied(written: pd.DataFrame, header: Header, places: Mapping[str, int]) -> pd.DataFrame:
    above = [row for line, row in header.reading.top if line <= header.line][-_HEADER_ROWS:]
    headings = [header.titles, *(row for row in above if not has_values(row))]
    columns, says_nothing = {}, np.ones(len(written), bool)
    for name, place in places.items():
        text = written[name].str.strip()
        if not (plain := text.str.isascii()).all():
            text = text.mask(~plain, text[~plain].map(cell_text))
        lower = text.str.lower()
        blank = lower.isin(_BLANKS).to_numpy()
        if says_nothing.any():
            titles = [cell_text(row[place]).lower() for row in headings if place < len(row)]
            says_nothing &= blank | lower.isin(titles).to_numpy()
        text = undefused(text) if header.reading.separator else text
        columns[name] = text.mask(blank) if blank.any() else text
    return pd.DataFrame(columns)[~says_nothing]
