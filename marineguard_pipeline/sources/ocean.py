"""Near-bed current, temperature and salinity, from Copernicus Marine and other CF files."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from netCDF4 import get_chunk_cache, num2date, set_chunk_cache

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, wrap_lon
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.sources import OCEAN_CELLS
from marineguard_pipeline.sources.cluster import Readers, readers_of
from marineguard_pipeline.sources.rasters import open_cf
from marineguard_pipeline.sources.relief import Relief, nearest_node

REACH_CELLS = 2
"""A wet cell speaks for the points within this many cells of it."""

_TILE_CELLS = 128
_CACHE_BYTES = 2**29
# A file's last level still speaks for a seabed this much deeper.
_BED_FACTOR, _BED_MARGIN_M = 1.5, 10
_POINT_CELL_DEG = 1 / 12
_VARIABLES = {
    "east": ("uo", "u", "water_u", "eastward_sea_water_velocity"),
    "north": ("vo", "v", "water_v", "northward_sea_water_velocity"),
    "temperature": (
        *("thetao", "temp", "temperature", "water_temp", "t_an", "bottomt"),
        *("sea_water_potential_temperature", "sea_water_temperature"),
    ),
    "salinity": ("so", "salt", "salinity", "s_an", "sea_water_salinity"),
}
# Each unit as a factor and an offset to m/s and °C.
_UNITS = {"cm/s": (0.01, 0), "cm s-1": (0.01, 0), "k": (1, -273.15), "kelvin": (1, -273.15)}

Month = tuple[int, int]
_TIMELESS: Month = (0, 0)


@dataclass(frozen=True)
class _Field:
    """One variable of one file, [time, z, y, x], with the time steps to use and their months."""

    values: xr.DataArray
    steps: dict[int, Month]


def read_ocean(
    paths: list[Path], lon: Array, lat: Array, as_of: date, relief: Relief
) -> pd.DataFrame:
    """The wet cells near the points. Files on one grid may each hold some variables or months."""
    grids: dict[bytes, dict[str, list[_Field]]] = defaultdict(lambda: defaultdict(list))
    points = Places(lon, lat)
    with _sharing_cache(len(paths)), readers_of(paths) as readers:
        for path in paths:
            data = open_cf(path)
            axes = data.x.to_numpy().tobytes() + data.y.to_numpy().tobytes()
            for name, field in _fields(data, path, as_of).items():
                grids[axes][name].append(field)
        cells = [
            _grid_cells(fields, points, relief, readers)
            for fields in track(grids.values(), "ocean grids")
        ]
    return OCEAN_CELLS.conform(pd.concat([OCEAN_CELLS.empty(), *cells]))


@contextmanager
def _sharing_cache(files: int) -> Iterator[None]:
    """netCDF caches up to 64 MB of each variable of each open file: gigabytes, over the years."""
    usual = get_chunk_cache()
    set_chunk_cache(min(usual[0], _CACHE_BYTES // max(1, files * len(_VARIABLES))))
    try:
        yield
    finally:
        set_chunk_cache(*usual)


def _fields(data: xr.Dataset, path: Path, as_of: date) -> dict[str, _Field]:
    found: dict[str, xr.DataArray] = {}
    for name, known in _VARIABLES.items():
        for key, values in data.data_vars.items():
            if {str(key).lower(), values.attrs.get("standard_name")} & set(known):
                found.setdefault(name, values)
    if not found:
        raise InputError(
            f"{path} has no current, temperature or salinity (uo, vo, thetao, so). Its "
            f"variables: {', '.join(map(str, data.data_vars))}."
        )
    steps = _steps(data, path, as_of)
    return {name: _Field(values, steps) for name, values in found.items() if steps}


def _steps(data: xr.Dataset, path: Path, as_of: date) -> dict[int, Month]:
    if "time" not in data.coords:
        return {0: _TIMELESS}
    attrs = data.time.attrs
    try:
        times = num2date(
            np.atleast_1d(data.time), attrs["units"], attrs.get("calendar", "standard").lower()
        )
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} has times that cannot be read as dates: {error}.") from None
    return {
        step: (time.year, time.month)
        for step, time in enumerate(np.asarray(times))
        if (time.year, time.month, time.day) <= (as_of.year, as_of.month, as_of.day)
    }


def _grid_cells(
    fields: dict[str, list[_Field]], points: Places, relief: Relief, readers: Readers
) -> pd.DataFrame:
    sample = next(iter(fields.values()))[0].values
    lons, lats = sample.x.to_numpy().astype(float), sample.y.to_numpy().astype(float)
    cell_km = KM_PER_DEGREE * (np.ptp(lats) / (len(lats) - 1) if len(lats) > 1 else _POINT_CELL_DEG)

    def read_tile(corner: tuple[int, int]) -> pd.DataFrame | None:
        top, left = corner
        # One cell more on each side, for the gradient.
        rows = slice(max(top - 1, 0), top + _TILE_CELLS + 1)
        columns = slice(max(left - 1, 0), left + _TILE_CELLS + 1)
        lon, lat = np.meshgrid(lons[columns], lats[rows])
        keep = np.zeros(lon.shape, bool)
        keep[top - rows.start :][:_TILE_CELLS, left - columns.start :][:, :_TILE_CELLS] = True
        keep[keep] = points.nearest(lon[keep], lat[keep], (REACH_CELLS + 1) * cell_km)[1] >= 0
        if not keep.any():
            return None
        seabed_m = -relief.elevation_m[nearest_node(lon, lat)]
        stats = _statistics(fields, {"y": rows, "x": columns}, lon, lat, seabed_m)
        table = pd.DataFrame({name: values[keep] for name, values in stats.items()})
        placed = table.assign(lon=wrap_lon(lon[keep]), lat=lat[keep], cell_km=cell_km)
        return placed[table.notna().any(axis=1)]

    corners = product(range(0, len(lats), _TILE_CELLS), range(0, len(lons), _TILE_CELLS))
    return pd.concat([OCEAN_CELLS.empty(), *readers.map(read_tile, list(corners))])


def _statistics(
    fields: dict[str, list[_Field]],
    window: dict[str, slice],
    lon: Array,
    lat: Array,
    seabed_m: Array,
) -> dict[str, Array]:
    monthly = {name: _monthly_means(files, window, seabed_m) for name, files in fields.items()}
    east, north = monthly.get("east", {}), monthly.get("north", {})
    speed = {month: np.hypot(east[month], north[month]) for month in east if month in north}
    stats = {}
    for months, mean_name, spread_name in (
        (east, "current_east_m_s", None),
        (north, "current_north_m_s", None),
        (speed, "current_m_s", "current_sd_m_s"),
        (monthly.get("temperature"), "temperature_c", "temperature_sd_c"),
        (monthly.get("salinity"), "salinity_psu", "salinity_sd_psu"),
    ):
        if months:
            # Each calendar month counts once, however many years of it there are.
            frame = pd.DataFrame(np.reshape(list(months.values()), (len(months), -1)), dtype=float)
            climatology = frame.groupby(np.array([month for _, month in months])).mean()
            stats[mean_name] = climatology.mean().to_numpy().reshape(lon.shape)
            if spread_name:
                stats[spread_name] = frame.std().to_numpy().reshape(lon.shape)
    if speed and min(lon.shape) > 1:
        stats["current_gradient_m_s_km"] = _gradient_per_km(stats["current_m_s"], lon, lat)
    return stats


def _monthly_means(
    files: list[_Field], window: dict[str, slice], seabed_m: Array
) -> dict[Month, Array]:
    totals: dict[Month, Array] = {}
    counts: dict[Month, int] = defaultdict(int)
    for field in files:
        values = field.values.isel(window)
        factor, offset = _UNITS.get(str(values.attrs.get("units")).lower(), (1, 0))
        for step, month in field.steps.items():
            bed = _deepest_valid(
                values.isel(time=step) if "time" in values.dims else values, seabed_m
            )
            totals[month] = totals.get(month, 0) + bed * factor + offset
            counts[month] += 1
    return {month: totals[month] / counts[month] for month in sorted(totals)}


def _deepest_valid(values: xr.DataArray, seabed_m: Array) -> Array:
    """NaN where the file's levels stop far above the seabed."""
    if "z" not in values.coords:
        return values.transpose("y", "x").to_numpy()
    values = values if "z" in values.dims else values.expand_dims("z")
    depths_m = np.abs(values.z.to_numpy())
    levels = values.transpose("z", "y", "x").to_numpy()[np.argsort(-depths_m)]
    found = np.take_along_axis(levels, np.isfinite(levels).argmax(0)[None], 0)[0]
    cut_short = np.isfinite(levels[0]) & (seabed_m > _BED_FACTOR * depths_m.max() + _BED_MARGIN_M)
    return np.where(cut_short, np.nan, found)


def _gradient_per_km(values: Array, lon: Array, lat: Array) -> Array:
    east_km = np.abs(wrap_lon(np.diff(lon))) * KM_PER_DEGREE * np.cos(np.radians(lat[:, 1:]))
    north_km = np.abs(np.diff(lat, axis=0)) * KM_PER_DEGREE
    eastward = _centred((np.diff(values) / east_km).T).T
    return np.hypot(eastward, _centred(np.diff(values, axis=0) / north_km))


def _centred(differences: Array) -> Array:
    """The mean of the differences on either side, or the one that does not run into land."""
    padded = np.pad(differences, ((1, 1), (0, 0)), constant_values=np.nan)
    return (np.fmin(padded[:-1], padded[1:]) + np.fmax(padded[:-1], padded[1:])) / 2
