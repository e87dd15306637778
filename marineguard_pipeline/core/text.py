"""The text of a file that a person saved, and users' text in the CSV files that we write."""

import zipfile
import zlib
from pathlib import Path

import fsspec
from bs4 import UnicodeDammit

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError

FORMULA_START = r"'*[=+\-@\t\r]"
"""A spreadsheet runs a CSV cell that starts so. We write an apostrophe before it, and drop that on
reading; text that has such an apostrophe of its own gets one more."""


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
