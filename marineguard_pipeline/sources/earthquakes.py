"""Earthquake catalogues, as the USGS serves them in CSV and GeoJSON."""

import json
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.sources import EARTHQUAKES
from marineguard_pipeline.core.text import read_text
from marineguard_pipeline.sources.header import LAT_NAMES, LON_NAMES, read_sheet
from marineguard_pipeline.sources.sheet import is_table

MIN_MAGNITUDE = 2.5
MAX_DEPTH_KM = 100

_COLUMNS = {
    "time": ("date", "datetime", "origin time"),
    "latitude": LAT_NAMES,
    "longitude": LON_NAMES,
    "depth": ("depth km",),
    "mag": ("magnitude", "mw"),
    "id": ("event id",),
    "type": (),
}


def read_earthquakes(paths: list[Path], as_of: date) -> pd.DataFrame:
    """Each event once, although downloads overlap where one window ends and the next begins."""
    events = pd.concat(
        [(_from_table if is_table(p) else _from_geojson)(p) for p in track(paths, "catalogues")],
        ignore_index=True,
    )
    events = events[
        (events.time < pd.Timestamp(as_of + timedelta(days=1)))
        & (events.type.fillna("earthquake").str.lower() == "earthquake")
        & (events.magnitude >= MIN_MAGNITUDE)
        & (events.depth_km <= MAX_DEPTH_KM)
    ]
    nameless = events[events.id.isna()]
    stand_ins = [f"{row.time} {row.lat} {row.lon}" for row in nameless.itertuples()]
    events = events.assign(id=events.id.fillna(pd.Series(stand_ins, nameless.index, "str")))
    return EARTHQUAKES.conform(events.drop_duplicates("id").sort_values(["time", "id"]))


def _from_table(path: Path) -> pd.DataFrame:
    sheet = read_sheet(path, _COLUMNS, _COLUMNS.keys() - {"id", "type"}, limits.PLACES)
    sheet.require("time", "latitude", "longitude")
    return pd.DataFrame(
        {
            "id": sheet.text("id"),
            "time": sheet.periods("time")[0],
            "lon": sheet.degrees("longitude", "longitude"),
            "lat": sheet.degrees("latitude", "latitude"),
            "depth_km": sheet.numbers("depth"),
            "magnitude": sheet.numbers("mag", high=10),
            "type": sheet.text("type"),
        }
    )


def _from_geojson(path: Path) -> pd.DataFrame:
    try:
        rows = [
            (
                feature["id"],
                *feature["geometry"]["coordinates"],
                *(feature["properties"][key] for key in ("time", "mag", "type")),
            )
            for feature in json.loads(read_text(path))["features"]
        ]
        events = pd.DataFrame(
            rows, columns=["id", "lon", "lat", "depth_km", "time", "magnitude", "type"]
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not the USGS's GeoJSON: {error!r}. Download it again."
        ) from None
    events = events.astype({"id": "str", "type": "str", "magnitude": float, "depth_km": float})
    return events.assign(time=pd.to_datetime(events.time, unit="ms").astype("M8[us]"))
