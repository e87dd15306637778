"""Reported cable faults."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import FAULTS
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.sources import FaultSource
from marineguard_pipeline.sources.angle_columns import axes_of, every_column, positions
from marineguard_pipeline.sources.header import find_named, refuse_lookalikes

_COLUMNS = {
    "date": ("fault date", "date of fault", "datetime", "date and time", "timestamp", "time"),
    "cable": ("cable id", "cable name", "system", "cable system", "system name"),
    "event": ("event id", "incident"),
    "position_error_km": ("error km",),
    "cause": ("fault cause", "cause of fault"),
}
_LOOKALIKES = {"cable": r"(cable|system).*(name|\bid\b)", "position_error_km": "position.?err"}
_POSITION_LOOKALIKES = {
    "lat": r"(?<![a-z])lat(?!e)|^position$|coordinates",
    "lon": r"(?<![a-z])lon",
}
# A fault dated outside these years is a slip of the keyboard.
_FIRST_YEAR, _LAST_YEAR = 1850, 2100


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
    found = find_named(path, _COLUMNS, ("date",), _LOOKALIKES)
    sheet = every_column(found.header, limits.FAULTS, found.places)
    if axes_of(found.header):
        lat, lon = positions(sheet, found.header)
    else:
        refuse_lookalikes(found.header, found.places, _POSITION_LOOKALIKES)
        if "cable" not in sheet:
            raise InputError(
                f"{path} says nothing of where faults were. Add cable, or lat and lon."
            )
        lat = lon = pd.Series(np.nan, sheet.cells.index)
    # 0, 0 is what a formula or a database makes of no position.
    located = lat.notna() & ((lat != 0) | (lon != 0))
    sheet = sheet.where(located | sheet.cells[list(found.places)].notna().any(axis=1))
    lat, lon = (angle.where(located)[sheet.cells.index] for angle in (lat, lon))
    sheet.require("date")
    first, last = (ends.dt.normalize() for ends in sheet.periods("date"))
    for line in first.index[~first.dt.year.between(_FIRST_YEAR, _LAST_YEAR)][:1]:
        sheet.refuse(line, f"no cable failed in the year {first[line].year}. Correct the date")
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
