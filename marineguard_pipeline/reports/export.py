"""A table written in the format that its file's suffix names. Users' text stays text."""

import io
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import replacing
from marineguard_pipeline.core.text import defused

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

PLAIN_SUFFIXES = (".csv", ".xlsx", ".parquet")
_MAP_DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON", ".kml": "KML"}
SUFFIXES = (*PLAIN_SUFFIXES, *_MAP_DRIVERS)
_WORKBOOK_OPTIONS = {
    "constant_memory": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "use_zip64": True,
}
_BATCH_ROWS = 10_000
_NARROWEST, _WIDEST = 11, 80


def check_output(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    """Refuses, before any work, a file that could not be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write this format. End it in {', '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the path of a file.")


def write_table(table: pd.DataFrame, path: Path, *, simulated: bool = False) -> None:
    """Map formats need a GeoDataFrame. A simulated table gains a column that says so."""
    spatial = isinstance(table, gpd.GeoDataFrame)
    check_output(path, SUFFIXES if spatial else PLAIN_SUFFIXES)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_workbook({"table": table}, path, simulated=simulated)
        return
    if simulated:
        table = table.assign(simulated=True)
    with replacing(path) as draft:
        if suffix == ".csv":
            _write_csv(_plain(table), draft)
        elif suffix == ".parquet":
            table.to_parquet(draft, index=False, compression="zstd")
        else:
            # Through memory: pyogrio would write to what follows the last `!` of a path.
            file = io.BytesIO()
            table.to_file(file, driver=_MAP_DRIVERS[suffix], layer=_layer_name(path), index=False)
            draft.write_bytes(file.getbuffer())


def write_workbook(sheets: dict[str, pd.DataFrame], path: Path, *, simulated: bool = False) -> None:
    from xlsxwriter import Workbook

    for table in sheets.values():
        limits.XLSX_ROWS.check(len(table), path)
        for _, text in table.select_dtypes("str").items():
            limits.XLSX_TEXT.check(text.str.len().max(), path)
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        Workbook(file, _WORKBOOK_OPTIONS) as workbook,
    ):
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            shown = _plain(table).assign(simulated=True) if simulated else _plain(table)
            _fill(workbook.add_worksheet(name), shown, bold)


def _fill(sheet: "Worksheet", table: pd.DataFrame, heading: Any) -> None:
    """Row by row, which is several times faster than through pandas, in little memory."""
    sheet.freeze_panes(1, 0)
    for at, (title, column) in enumerate(table.items()):
        texts = () if is_numeric_dtype(column) else map(str, column.head(_BATCH_ROWS).tolist())
        width = max(_NARROWEST, len(str(title)), *map(len, texts))
        sheet.set_column(at, at, min(width + 2, _WIDEST))
        sheet.write_string(0, at, str(title), heading)
    for start in range(0, len(table), _BATCH_ROWS):
        cells = table.iloc[start : start + _BATCH_ROWS].to_numpy(object, na_value=None).tolist()
        for row, values in enumerate(cells, start + 1):
            for at, value in enumerate(values):
                if type(value) is float and math.isfinite(value):
                    sheet.write_number(row, at, value)
                elif isinstance(value, str | float):
                    sheet.write_string(row, at, str(value))
                elif value is not None:
                    sheet.write(row, at, value)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """By Arrow, which writes numbers ten times as fast as pandas."""
    titles = defused(pd.Series(table.columns, dtype="str"))
    columns = [_as_written(column) for _, column in table.items()]
    with path.open("wb") as file:
        pd.DataFrame(columns=titles).to_csv(file, index=False, lineterminator="\n")
        # For an empty first chunk, Arrow writes out whatever its buffer held.
        body = pa.table(columns, names=titles.tolist()).combine_chunks()
        pyarrow.csv.write_csv(body, file, pyarrow.csv.WriteOptions(include_header=False))


def _as_written(column: pd.Series) -> pa.Array:
    if is_bool_dtype(column) or not is_numeric_dtype(column):
        return pa.array(defused(column.astype("str")))
    numbers, given = pa.array(column, from_pandas=True), column.dropna()
    if column.dtype.kind == "f" and ((given == given.round()) & (given.abs() < 1e15)).all():
        # Arrow writes 2.0 as 2, and a column of those would be read back as integers.
        return numbers.cast(pa.decimal128(17, 1))
    return numbers


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(table.drop(columns=table.select_dtypes("geometry").columns))


def _layer_name(path: Path) -> str:
    # GeoPackage reserves some names, and KML wants one that XML allows.
    plain = path.stem.isidentifier() and not path.stem.startswith(("gpkg", "sqlite"))
    return path.stem if plain else "marineguard"
