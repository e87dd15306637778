"""The text of a file that a person saved, and users' text in the CSV files that we write."""

import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import fsspec
from bs4 import UnicodeDammit

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.numbers import PLAIN

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_START = r"'*[=+\-@\t\r]"
"""A spreadsheet runs a CSV cell that starts so. Text with an apostrophe of its own is included, so
that it comes back as it was."""


def read_text(path: Path, limit: limits.Limit = limits.TEXT_MB) -> str:
    """As UTF-8, UTF-16 or Windows-1252, with `\\n` for line ends; the file may be compressed."""
    try:
        limit.check_unpacked(path)
        with fsspec.filesystem("file").open(str(path), compression="infer") as file:
            # A gzip file does not say how far it expands.
            data = file.read(limit.most * limits.MB + 1)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}. Is it whole?") from None
    limit.check(len(data) / limits.MB, path)
    if not data:
        raise InputError(f"{path} is empty. Save it again.")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def defused(text: "pd.Series") -> "pd.Series":
    """With an apostrophe that keeps a spreadsheet from running the cell. `-5` needs none."""
    runs = text.str.match(_FORMULA_START) & ~text.str.fullmatch(PLAIN)
    return text.mask(runs, "'" + text) if runs.any() else text


def undefused(text: "pd.Series") -> "pd.Series":
    if not text.str.startswith("'").any():
        return text
    return text.str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)
