"""The rows of a file that holds a table: CSV as any program saves it, or a workbook."""

import csv
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.text import read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
TITLE_ROWS = 60
"""How far down the header may stand."""

Row = tuple[int, Sequence[Any]]
"""The number of its line, and its cells."""

_VALUE = re.compile(r"[-+−NSEW]?\s*\d")
_LINE = re.compile(r".*\n")
_STATED_CORNER = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')


@dataclass(frozen=True)
class Reading:
    """One way to see rows in a file: a sheet of a workbook, or text under one separator."""

    path: Path
    top: list[Row]
    """The rows among which the header is looked for."""
    below: Callable[[int], Iterator[Row]]
    """The rows under the one that starts on a line."""
    separator: str = ""
    sheet: str = ""
    text: str = ""


@dataclass(frozen=True)
class Header:
    reading: Reading
    line: int
    """Of its last row."""
    titles: list[str]


def readings(path: Path) -> list[Reading]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [
            Reading(path, list(enumerate(rows[:TITLE_ROWS], 1)), partial(_under, rows), sheet=name)
            for name, rows in _visible_sheets(path).items()
        ]
    text = read_text(path).removesuffix("\n") + "\n"
    return [
        Reading(path, _top(text, mark), partial(_body, path, text, mark), mark, text=text)
        for mark in ",;\t|"
    ]


def has_values(row: Sequence[Any]) -> bool:
    """Whether it holds a number, an angle or a date, as no row of titles does."""
    return any(_VALUE.match(cell_text(cell)) for cell in row)


def cell_text(value: Any) -> str:
    """A workbook holds 2021 as 2021.0, and macOS holds é as two characters."""
    if isinstance(value, float):
        return str(int(value) if value.is_integer() else value)
    text = value.value if isinstance(value, CellError) else str(value)
    return unicodedata.normalize("NFC", text).strip()


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _top(text: str, separator: str) -> list[Row]:
    top: list[Row] = []
    # Under the wrong separator, anything may go wrong.
    with suppress(csv.Error):
        top.extend(
            islice(_split((line[0] for line in _LINE.finditer(text)), separator), TITLE_ROWS)
        )
    return top


def _body(path: Path, text: str, separator: str, header_line: int) -> Iterator[Row]:
    lines = [*_LINE.findall(text), "\n"]
    ditto = re.compile(rf"[\n{separator}].*[{separator}]", re.DOTALL)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    end = 0
    try:
        for row in reader:
            if end >= header_line:
                if reader.line_num > end + 1:
                    # A stray quote would swallow the rows below it in silence.
                    list(_split(lines[end : reader.line_num], separator, strict=True))
                    if any("\n" in cell and ditto.fullmatch(cell) for cell in row):
                        raise csv.Error("write out what a ditto mark stands for")
                yield end + 1, row
            end = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {end + 1}: a quote is not closed, or a cell is too long ({error})."
        ) from None


def _under(rows: list[list[Any]], header_line: int) -> Iterator[Row]:
    return enumerate(rows[header_line:], header_line + 1)


def _visible_sheets(path: Path) -> dict[str, list[list[Any]]]:
    limits.WORKBOOK_MB.check_unpacked(path)
    sheets, cells = {}, 0
    try:
        _refuse_far_cells(path)
        with CalamineWorkbook.from_path(path) as book:
            for about in book.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                    cells += (sheet.total_height + 1) * (sheet.total_width + 1)
                    limits.CELLS.check(cells, path)
                    sheets[about.name] = sheet.to_python(False, preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be opened as a workbook: {error}.") from None
    return sheets


def _refuse_far_cells(path: Path) -> None:
    """Calamine lays out every cell up to the farthest, and ends the process if they do not fit."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as xml:
                stated = _STATED_CORNER.findall(xml.read(4096))
            # The stated corner also counts cells that are only formatted.
            if not stated or _cells_up_to(stated) > limits.CELLS.most:
                limits.CELLS.check(_cells_up_to(_FILLED_CELL.findall(archive.read(name))), path)


def _cells_up_to(corners: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in corners), key=lambda c: (len(c), c), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in corners), default=0)
