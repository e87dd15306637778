"""All of the study's bathymetry on one 0.1° lattice: where the sea is, and which way is down."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import ndimage

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.study.sources import BathymetrySource
from marineguard_pipeline.sources.cluster import readers_of
from marineguard_pipeline.sources.grid import Grid
from marineguard_pipeline.sources.rasters import open_elevation

STEP_DEG = 0.1
STEP_KM = STEP_DEG * KM_PER_DEGREE
SHORE_KM = 15
"""The lattice cannot tell land this near its sea from water."""
LATS = np.arange(-900, 901) / 10
LONS = np.arange(-1800, 1800) / 10
SHAPE = (len(LATS), len(LONS))

# The floor of Lake Superior lies below sea level over less than half of this.
_SMALLEST_SEA_KM2 = 100_000
# The lattice closes straits and fjords. Water this many nodes from the sea is taken to be sea.
_STRAIT_NODES = 5
_BAND_ROWS = 60


@dataclass(frozen=True)
class Relief:
    elevation_m: Array
    """[LATS, LONS]; NaN where no grid has a value."""
    sea: Mask

    def sea_km(self, lon: Array, lat: Array) -> Array:
        """How far inland each point is. Where the relief is unknown, there may be sea."""
        inland = self._land[nearest_node(lon, lat)]
        distance_km = np.zeros(len(lon))
        if inland.any():
            distance_km[inland] = self._sea_edge.nearest(lon[inland], lat[inland], 1000)[0]
        return np.minimum(distance_km, 1000)

    def coast_km(self, lon: Array, lat: Array, within_km: float) -> Array:
        """How far offshore each point is, up to `within_km`."""
        distance_km = np.minimum(self._land_edge.nearest(lon, lat, within_km)[0], within_km)
        # The shore lies about half a step short of the first node on land.
        offshore_km = np.where(distance_km < within_km, distance_km - STEP_KM / 2, within_km)
        return np.where(self._land[nearest_node(lon, lat)], 0, np.maximum(offshore_km, 0))

    @cached_property
    def _land(self) -> Mask:
        return np.isfinite(self.elevation_m) & ~self.sea

    @cached_property
    def _sea_edge(self) -> Places:
        return _places(~self._land & _grown(self._land, 1))

    @cached_property
    def _land_edge(self) -> Places:
        return _places(self._land & _grown(self.sea, 1))

    def save(self, folder: Path) -> None:
        save_lattice(folder / "relief.zarr", elevation_m=self.elevation_m, sea=self.sea)


def load_relief(folder: Path) -> Relief:
    stored = open_lattice(folder / "relief.zarr")
    return Relief(stored.elevation_m.to_numpy(), stored.sea.to_numpy())


def save_lattice(path: Path, **fields: np.ndarray) -> None:
    data = xr.Dataset({name: (("y", "x"), v) for name, v in fields.items()}, {"y": LATS, "x": LONS})
    encoding = {name: {"chunks": (601, 900)} for name in fields}
    data.to_zarr(path, consolidated=False, encoding=encoding)


def open_lattice(path: Path) -> xr.Dataset:
    return xr.open_dataset(path, engine="zarr", consolidated=False, cache=False)


def nearest_node(lon: Array, lat: Array) -> tuple[Indices, Indices]:
    row = np.rint((lat + 90) / STEP_DEG).astype(int)
    return row, np.rint((lon + 180) / STEP_DEG).astype(int) % len(LONS)


def read_relief(paths: list[Path], source: BathymetrySource) -> Relief:
    elevation_m = np.full(SHAPE, np.nan, np.float32)
    grids = sorted((open_elevation(path, source) for path in paths), key=lambda grid: grid.cell_km)
    with readers_of(paths) as readers:
        for grid in track(grids, "bathymetry files"):
            coarse = grid.thinned(STEP_KM)
            wanted = _reach(coarse) & np.isnan(elevation_m)
            tops = np.unique(np.flatnonzero(wanted.any(axis=1)) // _BAND_ROWS) * _BAND_ROWS
            bands = readers.map(partial(_band_m, coarse, wanted), tops.tolist())
            elevation_m[wanted] = found = np.concatenate([np.empty(0), *bands])
            if not source.positive and not (found < 0).any() and _all_above_zero(grid):
                raise InputError(
                    f"{grid.path} has nothing below sea level. Say which way its values count: set "
                    'sources.bathymetry.positive to "down" for depths, or "up" for elevations.'
                )
    return Relief(elevation_m, _sea(elevation_m))


def _band_m(grid: Grid, wanted: Mask, top: int) -> Array:
    rows, columns = np.nonzero(wanted[top : top + _BAND_ROWS])
    return grid.sample(LONS[columns], LATS[top + rows])


def _reach(grid: Grid) -> Mask:
    """The nodes that a grid can have a value for."""
    if grid.crs:
        return np.ones(SHAPE, bool)
    rows = np.isfinite(grid.locate(np.zeros_like(LATS), LATS)[0])
    return np.outer(rows, np.isfinite(grid.locate(LONS, np.zeros_like(LONS))[1]))


def _all_above_zero(grid: Grid) -> bool:
    return not (grid.thinned(STEP_KM).window(slice(None), slice(None)) < 0).any()


def _sea(elevation_m: Array) -> Mask:
    """Ground below sea level, less the lakes and dry basins that lie apart from the ocean."""
    below = elevation_m < 0
    open_edge = _grown(np.isnan(elevation_m), 1)
    bodies, count = ndimage.label(_grown(below, _STRAIT_NODES // 2))
    row, column = np.nonzero(below)
    body = bodies[row, column]
    node_km2 = STEP_KM**2 * np.cos(np.radians(LATS))
    is_sea = np.bincount(body, node_km2[row], count + 1) >= _SMALLEST_SEA_KM2
    is_sea[bodies[below & open_edge]] = True
    return below & is_sea[bodies]


def _grown(mask: Mask, nodes: int) -> Mask:
    return ndimage.maximum_filter(mask, 2 * nodes + 1, mode=("nearest", "wrap"))


def _places(mask: Mask) -> Places:
    rows, columns = np.nonzero(mask)
    return Places(LONS[columns], LATS[rows])
