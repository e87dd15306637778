"""Seabed samples, as usSEABED publishes them."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.sources import SEDIMENT, SOILS
from marineguard_pipeline.sources.header import LAT_NAMES, LON_NAMES, read_sheet
from marineguard_pipeline.sources.sheet import Sheet

_MISSING = -99
_TEXTURE = ("Gravel", "Sand", "Mud", "Clay", "Grainsze", "RckMshp")
_COLUMNS = {"lat": LAT_NAMES, "lon": LON_NAMES} | dict.fromkeys(
    (*_TEXTURE, "ObsvnTop", "ObsvnDate"), ()
)


def read_sediment(paths: list[Path], as_of: date) -> pd.DataFrame:
    samples = pd.concat([_read_one(path, as_of) for path in paths]).dropna()
    topmost = samples.sort_values("top_m", kind="stable").drop_duplicates(["lon", "lat"])
    return SEDIMENT.conform(topmost.sort_values(["lon", "lat"]))


def _read_one(path: Path, as_of: date) -> pd.DataFrame:
    sheet = read_sheet(path, _COLUMNS, ("lat", "lon"), limits.PLACES)
    if not any(name in sheet for name in _TEXTURE):
        raise InputError(f"{path} has none of usSEABED's columns {', '.join(_TEXTURE)}.")
    sheet = sheet.where(~_after(sheet, as_of))
    gravel, sand, mud, clay, phi, rock, top_m = (
        sheet.numbers(name).replace(_MISSING, np.nan) for name in (*_TEXTURE, "ObsvnTop")
    )
    # Folk's limits where fractions are given, else Wentworth's on the mean grain size.
    rules = [
        ("rock", rock >= 50),
        ("gravel", gravel >= 30),
        ("clay", (mud > 50) & (clay > mud / 2)),
        ("mud", mud > 50),
        ("sand", (sand >= 50) | (sand > mud)),
        ("gravel", phi < -1),
        ("sand", phi < 4),
        ("mud", phi < 8),
        ("clay", phi >= 8),
    ]
    classes = np.select([met for _, met in rules], [SOILS.index(s) for s, _ in rules], np.nan)
    return pd.DataFrame(
        {
            "lon": sheet.degrees("lon", "longitude"),
            "lat": sheet.degrees("lat", "latitude"),
            "sediment_class": classes,
            "top_m": top_m.fillna(0),
        }
    )


def _after(sheet: Sheet, as_of: date) -> pd.Series:
    """A date that cannot be read, such as the publisher's `<2002`, leaves its sample in."""
    written = sheet.text("ObsvnDate")
    resaved = written.str.match(r"\d{1,2}[/. -]\w+[/. -]\d|\d{4}/\d+/|[1-6]\d{4}$")
    days = sheet.where(resaved).periods("ObsvnDate")[0].dt.strftime("%Y%m%d")
    # As published, dates are YYYY, YYYYMM or YYYYMMDD, so as text they sort as they should.
    digits = written.mask(resaved, days).str.replace("-", "").str.extract(r"^(\d{4,8})")[0]
    return digits > f"{as_of:%Y%m%d}"
