"""A raster that stays on disk, and is sampled through the windows that hold the points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import xarray as xr
from pyproj import CRS, Transformer

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE
from marineguard_pipeline.sources.cluster import Readers

TILE_CELLS = 1024


@dataclass(frozen=True)
class Grid:
    values: xr.DataArray
    """Lazy, with dimensions `y` and `x`, whose coordinates are the cells' centres."""
    crs: CRS | None = None
    """None for longitude and latitude."""
    scale: float = 1.0
    """Multiplies what is read."""
    path: Path | None = None
    """The publisher's file, which a cluster's workers must see too."""

    @cached_property
    def x(self) -> Array:
        return self.values.x.to_numpy().astype(float)

    @cached_property
    def y(self) -> Array:
        return self.values.y.to_numpy().astype(float)

    @property
    def cell_km(self) -> float:
        """North to south."""
        unit_km = self.crs.axis_info[0].unit_conversion_factor / 1000 if self.crs else KM_PER_DEGREE
        return float(np.ptp(self.y) / (len(self.y) - 1) * unit_km)

    @property
    def wraps(self) -> bool:
        return self.crs is None and bool(np.ptp(self.x) + 1.5 * abs(self.x[1] - self.x[0]) > 360)

    def thinned(self, cell_km: float) -> "Grid":
        """Every so many cells, so that a coarse view of a huge grid reads little of it."""
        step = min(int(cell_km / self.cell_km + 1e-3), min(self.values.shape) // 256)
        if step < 2:
            return self
        every = slice(step // 2, None, step)
        return replace(self, values=self.values.isel(y=every, x=every))

    def locate(self, lon: Array, lat: Array) -> tuple[Array, Array]:
        """Fractional row and column of each point; NaN outside the grid."""
        x = self.x
        if self.crs:
            lon, lat = Transformer.from_crs(4326, self.crs, always_xy=True).transform(lon, lat)
        else:
            west = x.min() - (0 if self.wraps else abs(x[1] - x[0]) / 2)
            lon = lon - 360 * np.floor((lon - west) / 360)
            if self.wraps and np.ptp(x) < 360:
                x = np.append(x, x[0] + 360)
        return _fractional_index(lat, self.y), _fractional_index(lon, x)

    def sample(self, lon: Array, lat: Array, nearest: bool = False) -> Array:
        """Bilinear, over the corners that have a value; or the value of the point's own cell."""
        row, column = np.rint(self.locate(lon, lat)) if nearest else self.locate(lon, lat)
        inside = np.flatnonzero(np.isfinite(row + column))
        tiles = [
            inside[members] for members in group_by_tile(row[inside], column[inside], TILE_CELLS)
        ]
        sampled = np.full(len(lon), np.nan)
        found = Readers().map(lambda tile: self._interpolate(row[tile], column[tile]), tiles)
        for tile, values in zip(tiles, found, strict=True):
            sampled[tile] = values
        return sampled

    def window(self, rows: slice, columns: slice) -> Array:
        return self.values.variable[rows, columns].to_numpy().astype(np.float32) * self.scale

    def _interpolate(self, row: Array, column: Array) -> Array:
        top, left = row.astype(int), column.astype(int)
        down, right = row - top, column - left
        rows = slice(top.min(), top.max() + 2)
        # The column past the last is the first again. Off a global grid it has no weight.
        width = len(self.x)
        cells = self.window(rows, slice(left.min(), left.max() + 2))
        if left.max() + 2 > width:
            cells = np.hstack([cells, self.window(rows, slice(0, left.max() + 2 - width))])
        top, left = top - rows.start, left - left.min()
        bottom = np.minimum(top + 1, len(cells) - 1)
        total, weight = np.zeros(len(row)), np.zeros(len(row))
        for at_row, row_share in ((top, 1 - down), (bottom, down)):
            for at_column, share in ((left, 1 - right), (left + 1, right)):
                corner = cells[at_row, at_column]
                known = np.isfinite(corner)
                share = share * row_share * known
                total += share * np.where(known, corner, 0)
                weight += share
        return total / np.where(weight > 1e-6, weight, np.nan)


def group_by_tile(row: Array, column: Array, tile_cells: int) -> list[Indices]:
    """The points in each tile that has any."""
    if not len(row):
        return []
    across = (column // tile_cells).astype(int)
    tile = (row // tile_cells).astype(int) * (across.max() + 1) + across
    order = np.argsort(tile.astype(np.min_scalar_type(tile.max())), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(tile[order])) + 1)


def sample_mosaic(
    grids: Sequence[Grid], lon: Array, lat: Array, nearest: bool = False
) -> tuple[Array, Indices]:
    """The value of the finest grid that has one, and which grid that is; NaN and -1 if none."""
    values, source = np.full(len(lon), np.nan), np.full(len(lon), -1)
    for index in np.argsort([grid.cell_km for grid in grids], kind="stable"):
        open_points = np.flatnonzero(source < 0)
        found = grids[index].sample(lon[open_points], lat[open_points], nearest)
        values[open_points] = found
        source[open_points[np.isfinite(found)]] = index
    return values, source


def _fractional_index(positions: Array, centres: Array) -> Array:
    """The outer half of each edge cell counts as its centre."""
    last = len(centres) - 1
    knots = np.r_[
        1.5 * centres[0] - 0.5 * centres[1], centres, 1.5 * centres[-1] - 0.5 * centres[-2]
    ]
    index = np.r_[0, np.arange(last + 1), last]
    order = 1 if knots[-1] > knots[0] else -1
    return np.interp(positions, knots[::order], index[::order], left=np.nan, right=np.nan)
