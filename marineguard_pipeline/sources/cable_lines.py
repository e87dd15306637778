"""Cable routes, and what is known of each cable."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import CABLE_LINES
from marineguard_pipeline.core.study.sources import CableSource
from marineguard_pipeline.core.text import read_text
from marineguard_pipeline.sources.header import read_sheet
from marineguard_pipeline.sources.rows import cell_text
from marineguard_pipeline.sources.sheet import is_table, plain_name
from marineguard_pipeline.sources.vectors import read_vectors

_ATTRIBUTES = {
    "name": ("cable name",),
    "rfs_year": ("rfs",),
    "retired_year": ("retired",),
    "is_planned": ("planned",),
    "kind": ("cable type", "type", "description"),
}
_YES, _NO = ("true", "yes", "y", "1", "planned", "x"), ("false", "no", "n", "0")


def read_cable_lines(
    paths: list[Path], attribute_paths: list[Path], source: CableSource
) -> gpd.GeoDataFrame:
    """One row for each part. Features that share an id are one cable."""
    lines = pd.concat([_read_lines(path, source, len(paths) > 1) for path in paths])
    known = lines.drop(columns="geometry").groupby("cable").first()
    for path in attribute_paths:
        listed = _read_attributes(path, source.id_column or "name")
        rows = listed.reindex(known.index.str.casefold()).set_axis(known.index)
        if not listed.index.isin(known.index.str.casefold()).any():
            raise InputError(
                f"{path} shares no id with the cables. Check sources.cables.id_column."
            )
        known = rows.combine_first(known)
    known = known.fillna({"kind": source.kind, "is_planned": False})
    return CABLE_LINES.conform(lines[["cable", "geometry"]].join(known, on="cable"))


def _read_lines(path: Path, source: CableSource, one_of_several: bool) -> gpd.GeoDataFrame:
    features = read_vectors(path, source.layer)
    ids = _column(features, source.id_column) if source.id_column else _column(features, "name")
    if source.id_column and ids.isna().all():
        columns = ", ".join(map(str, features.columns.drop("geometry"))) or "none"
        raise InputError(
            f"{path} has no column {source.id_column!r}. Set sources.cables.id_column to one of "
            f"its columns: {columns}."
        )
    numbers = (f"{path.stem} " if one_of_several else "") + features.index.to_series().astype("str")
    described = _attributes(features, path).assign(cable=ids.fillna(numbers))
    parts = gpd.GeoDataFrame(described, geometry=features.geometry).explode().explode()
    lines = parts[(parts.geom_type == "LineString") & (parts.count_coordinates() > 1)]
    if lines.empty:
        found = "a single point" if len(parts) == 1 and (parts.geom_type == "Point").all() else ""
        raise InputError(f"{path} holds {found or 'no line'}. A cable needs two positions or more.")
    return lines


def _read_attributes(path: Path, id_column: str) -> pd.DataFrame:
    if is_table(path):
        columns = {"key": (id_column, "id", "cable"), **_ATTRIBUTES}
        table = read_sheet(path, columns, ("key",), limits.ATTRIBUTES).cells
    else:
        try:
            table = pd.DataFrame(json.loads(read_text(path)))
        except ValueError as error:
            raise InputError(f"{path} is not a JSON list of cables: {error}.") from None
        limits.ATTRIBUTES.check(len(table), path)
    ids = _column(table, "key", id_column, "id", "cable").str.casefold()
    return _attributes(table, path).groupby(ids).first()


def _column(table: pd.DataFrame, *spellings: str) -> pd.Series:
    """As text, NaN where empty or absent."""
    columns = {plain_name(column): column for column in table.columns}
    for spelling in map(plain_name, spellings):
        if spelling in columns:
            text = table[columns[spelling]].astype(object).map(cell_text, na_action="ignore")
            return text.astype("str").replace("", np.nan)
    return pd.Series(np.nan, table.index, "str")


def _attributes(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    text = {name: _column(table, name, *others) for name, others in _ATTRIBUTES.items()}
    planned = text["is_planned"].str.lower()
    for value in planned[planned.notna() & ~planned.isin(_YES + _NO)].head(1):
        raise InputError(f"{path}: is_planned is {value!r}. Write true or false.")
    kind = pd.Series(np.nan, table.index, "str")
    for column in reversed(("kind", *_ATTRIBUTES["kind"])):
        words = _column(table, column).str.lower()
        telecom = words.str.contains("tele|fib(?:re|er)|phone")
        power = words.str.contains(r"\bpower(?! ?feed)|electric|\bhv[ad]c")
        kind = kind.mask(telecom, "telecom").mask(power, "power")
    years = {
        name: text[name].str.extract(r"\b((?:18|19|20)\d\d)\b")[0].astype(float)
        for name in ("rfs_year", "retired_year")
    }
    is_planned = planned.isin(_YES).astype("boolean").mask(planned.isna())
    return pd.DataFrame({"name": text["name"], "kind": kind, "is_planned": is_planned, **years})
