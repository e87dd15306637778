"""Reported cable faults."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import FAULTS
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.sources import FaultSource
from marineguard_pipeline.sources.sheet import LAT_NAMES, LON_NAMES, read_sheet

_COLUMNS = {
    "date": ("fault date", "time", "datetime", "timestamp"),
    "cable": ("cable id", "cable name", "system", "cable system"),
    "event": ("event id", "incident"),
    "lat": LAT_NAMES,
    "lon": LON_NAMES,
    "position_error_km": ("error km",),
    "cause": (),
}
_LOOKALIKES = {
    "lat": r"(?<![a-z])lat(?!e)",
    "lon": r"(?<![a-z])lon",
    "position_error_km": "position.?err",
}


@dataclass(frozen=True)
class Window:
    """The days that the fault records cover, both ends included."""

    start: date
    end: date

    def save(self, folder: Path) -> None:
        write_json([self.start, self.end], folder / "window.json")

    @classmethod
    def load(cls, folder: Path) -> "Window":
        return cls(*map(date.fromisoformat, read_json(folder / "window.json")))


def read_faults(paths: list[Path], source: FaultSource, as_of: date) -> tuple[pd.DataFrame, Window]:
    faults = pd.concat([_read_one(path, source.position_error_km) for path in paths])
    faults = FAULTS.conform(faults[faults.date <= pd.Timestamp(as_of)])
    end = min(source.end or as_of, as_of)
    if source.start is None and faults.empty:
        raise InputError(
            f"{paths[0]} has no fault up to {as_of}. Set sources.faults.from to the first day "
            "that the records cover."
        )
    start = source.start or date(faults.date.min().year, 1, 1)
    if start > end:
        raise InputError(f"{paths[0]}: the records start on {start}, after they end on {end}.")
    return faults, Window(start, end)


def _read_one(path: Path, position_error_km: float) -> pd.DataFrame:
    sheet = read_sheet(path, _COLUMNS, ("date",), limits.FAULTS, _LOOKALIKES)
    if "cable" not in sheet and not ("lat" in sheet and "lon" in sheet):
        raise InputError(f"{path} says nothing of where faults were. Add cable, or lat and lon.")
    lat, lon = sheet.degrees("lat", "latitude"), sheet.degrees("lon", "longitude")
    for line in lat.index[lat.isna() != lon.isna()][:1]:
        sheet.refuse(line, "it has half a position. Give both lat and lon, or neither")
    sheet.require("date")
    first, last = (ends.dt.normalize() for ends in sheet.periods("date"))
    lines = sheet.cells.index.to_series()
    return pd.DataFrame(
        {
            "file": path.name,
            "line": lines,
            "event": sheet.text("event").fillna(f"{path.name} line " + lines.astype("str")),
            "date": (first + (last - first) / 2).dt.normalize(),
            "cable": sheet.text("cable"),
            "lon": lon,
            "lat": lat,
            "position_error_km": sheet.numbers("position_error_km", 0).fillna(position_error_km),
            "cause": sheet.text("cause").str.lower().str.rstrip("."),
        }
    )
