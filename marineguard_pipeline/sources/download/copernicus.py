"""A month of Copernicus Marine's near-bed fields, through its own client."""

import logging
import os
from collections.abc import Callable
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError, MarineGuardError, StepError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.study.months import last_day
from marineguard_pipeline.sources.download.area import Area, span
from marineguard_pipeline.sources.download.cache import Entry, link_or_copy
from marineguard_pipeline.sources.download.publishers import PUBLISHERS

T = TypeVar("T")
Box = tuple[int, int, int, int]

CREDENTIALS = ("COPERNICUSMARINE_SERVICE_USERNAME", "COPERNICUSMARINE_SERVICE_PASSWORD")
VARIABLES = ("uo", "vo", "thetao", "so")
# Boxes are rounded out to this, so that studies of one sea share the cache.
_BOX_DEG = 5
_CELL_BYTES = 2
_CHUNK_CELLS = 64


def box_around(area: Area) -> Box:
    """West, south, east and north. An area across 180° takes every longitude."""
    wests, souths = np.arange(-180, 180, _BOX_DEG), np.arange(-90, 90, _BOX_DEG)
    rows, columns = span(area.touches(wests + _BOX_DEG / 2, souths + _BOX_DEG / 2, _BOX_DEG))
    west, east = wests[columns][[0, -1]].tolist()
    south, north = souths[rows][[0, -1]].tolist()
    return west, south, east + _BOX_DEG, north + _BOX_DEG


def download_month(dataset: str, month: str, box: Box, path: Path) -> bool:
    """Writes the month's means at the deepest valid level. False if it is not yet published."""
    key = ["copernicus", dataset, month, box]
    entry = Entry.of(key, "ocean.nc")
    cached = entry.whole()
    if not cached:
        data = _quietly(partial(_open_month, dataset, month, box))
        if data is None:
            return False
        cached = entry.get(lambda draft: _quietly(partial(_write, data, month, key, draft)))
    link_or_copy(cached.path, path)
    return True


def _open_month(dataset: str, month: str, box: Box) -> xr.Dataset | None:
    username, password = map(os.environ.get, CREDENTIALS)
    if not (username and password):
        # The client would ask on the terminal, and a scheduled run would wait for ever.
        raise InputError(
            f"Copernicus Marine takes an account, which is free. Set {' and '.join(CREDENTIALS)} "
            "in the environment."
        )
    try:
        import copernicusmarine
    except ImportError:
        raise InputError(
            "Copernicus needs its client: pip install 'marineguard[download]'."
        ) from None
    # Its messages can quote addresses that hold the user's name.
    logging.getLogger("copernicusmarine").disabled = True
    try:
        # This copy has a chunk for each time and level; the other has years in each chunk.
        data = copernicusmarine.open_dataset(
            dataset,
            username=username,
            password=password,
            service="arco-geo-series",
            chunk_size_limit=0,
            raise_if_updating=True,
        )
    except copernicusmarine.DatasetUpdating:
        return None
    except copernicusmarine.InvalidUsernameOrPassword:
        raise InputError(f"Copernicus Marine refuses {' and '.join(CREDENTIALS)}.") from None
    except copernicusmarine.DatasetNotFound:
        raise InputError(f"Copernicus has no {dataset}. Check sources.ocean.dataset.") from None
    return _month_of(data, dataset, month, box)


def _month_of(data: xr.Dataset, dataset: str, month: str, box: Box) -> xr.Dataset | None:
    names = [name for name in VARIABLES if name in data and "depth" in data[name].dims]
    west, south, east, north = box
    data = data[names]
    if names:
        data = data.sel(longitude=slice(west, east), latitude=slice(south, north))
    if not names or not data[names[0]].size:
        raise InputError(
            f"{dataset} has none of {', '.join(VARIABLES)} by depth around the cables. Check "
            "sources.ocean.dataset."
        )
    times = pd.DatetimeIndex(data.time)
    months = times.strftime("%Y-%m")
    if month < months.min():
        raise InputError(f"{dataset} starts in {months.min()}. Start sources.ocean.months there.")
    is_monthly = months.is_unique
    if month not in months or not (is_monthly or times.max().date() >= last_day(month)):
        return None
    return data.isel(time=np.flatnonzero(months == month)).sortby("depth")


def _write(data: xr.Dataset, month: str, key: list, path: Path) -> None:
    size_bytes = sum(values.size for values in data.values()) * _CELL_BYTES
    PUBLISHERS["copernicus"].announce(f"the ocean of {month}", size_bytes)
    fields = {}
    for name, values in data.items():
        # Each is cached as it is done, so that a download that is cut short loses at most one.
        saved = Entry.of([key, name], "bed.npy").get(partial(_save_bed, values)).path
        about = {"units": values.attrs.get("units", "")}
        fields[name] = (("time", "latitude", "longitude"), np.load(saved)[None], about)
    # Dated to its last day, so that a month counts only once `as_of` has reached its end.
    axes = {name: data[name].to_numpy() for name in ("latitude", "longitude")}
    bed = xr.Dataset(fields, {"time": [datetime.combine(last_day(month), time())], **axes})
    # Small chunks, since years of months are read a tile at a time.
    chunks = (1, *(min(len(axis), _CHUNK_CELLS) for axis in axes.values()))
    encoding = {name: {"zlib": True, "chunksizes": chunks} for name in fields}
    bed.to_netcdf(path, engine="netcdf4", encoding=encoding)


def _save_bed(values: xr.DataArray, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, _near_bed(values.transpose("time", "depth", "latitude", "longitude")))


def _near_bed(values: xr.DataArray) -> Array:
    """A level at a time, since a global month of all 50 would take gigabytes."""
    steps, levels, *shape = values.shape
    bed = np.full(shape, np.nan, np.float32)
    for level in track(range(levels), f"levels of {values.name}"):
        mean = sum(values[step, level].to_numpy() for step in range(steps)) / steps
        wet = np.isfinite(mean)
        if not wet.any() and not level:
            # The client reads a chunk that it is refused as land.
            raise StepError(f"Copernicus Marine gives no {values.name} here. Run again later.")
        if not wet.any():
            break
        np.copyto(bed, mean, where=wet)
    return bed


def _quietly(call: Callable[[], T]) -> T:
    """The client's errors quote addresses that hold the user's name, so only their kind is told."""
    try:
        return call()
    except MarineGuardError as error:
        failure = type(error)(str(error))
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) else None
        failure = StepError(
            f"Cannot download from Copernicus Marine: {cause or type(error).__name__}. Run again "
            "when the service is back."
        )
    # Outside the handler, so that no traceback carries the first error along.
    raise failure
