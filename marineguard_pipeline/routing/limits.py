"""The hard limits: land, unknown depth, steep ground and the study's exclusions."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE
from marineguard_pipeline.features.terrain import terrain
from marineguard_pipeline.routing.frame import Frame
from marineguard_pipeline.sources.grid import Grid, sample_mosaic

OPEN, BEYOND, LAND, UNCHARTED, STEEP, EXCLUDED = range(6)
"""What a cell is. Exclusion number `n` is `EXCLUDED + n`."""

# Half a cell's diagonal, and some to spare.
CELL_RADIUS = 0.75
_POINTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Limits:
    elevation: list[Grid]
    exclusions: gpd.GeoSeries
    steepest_deg: float

    def height_m(self, lon: Array, lat: Array) -> Array:
        """The higher of the raster's own cell and its interpolation; NaN where it has no value.

        Interpolation alone shrinks an island that rises from deep water to a fraction of its size.
        """
        own_m = sample_mosaic(self.elevation, lon, lat, nearest=True)[0]
        return np.fmax(own_m, sample_mosaic(self.elevation, lon, lat)[0])

    def exclusion_near(self, lon: Array, lat: Array, within_km: float) -> Indices:
        """The number of an exclusion that may be that near each point, or -1."""
        found = np.full(len(lon), -1)
        if self.exclusions.empty:
            return found
        tall = within_km / KM_PER_DEGREE
        wide = tall / np.cos(np.radians(np.minimum(np.abs(lat) + tall, 90)))
        west, south, east, north = self.exclusions.total_bounds
        for x in (lon - 360, lon, lon + 360):
            near = (x + wide >= west) & (x - wide <= east)
            near &= (lat + tall >= south) & (lat - tall <= north)
            for at in np.array_split(np.flatnonzero(near), 1 + near.sum() // _POINTS_AT_ONCE):
                boxes = shapely.box(
                    x[at] - wide[at], lat[at] - tall, x[at] + wide[at], lat[at] + tall
                )
                shape, box = shapely.STRtree(boxes).query(self.exclusions.to_numpy(), "intersects")
                found[at[box]] = shape
        return found

    def chart(self, frame: Frame, wanted: Mask) -> Indices:
        """[rows, columns] What each cell is. An open one is wet at its middle and its corners."""
        kinds = np.full(frame.shape, BEYOND)
        rows, columns = np.nonzero(wanted)
        corners = np.pad(wanted, (0, 1)) | np.pad(wanted, (1, 0))
        corners |= np.pad(wanted, ((0, 1), (1, 0))) | np.pad(wanted, ((1, 0), (0, 1)))
        corner_m = np.zeros(corners.shape)
        corner_m[corners] = self.height_m(*frame.lon_lat(*(np.array(np.nonzero(corners)) - 0.5)))
        for first in range(0, len(rows), _POINTS_AT_ONCE):
            row, column = (index[first : first + _POINTS_AT_ONCE] for index in (rows, columns))
            highest_m = np.max([corner_m[row + r, column + c] for r in (0, 1) for c in (0, 1)], 0)
            kinds[row, column] = np.where(np.isnan(highest_m), UNCHARTED, LAND)
            wet = row[highest_m < 0], column[highest_m < 0]
            kinds[wet] = self._kinds(*frame.lon_lat(*wet), CELL_RADIUS * frame.spacing_km)
        return kinds

    def _kinds(self, lon: Array, lat: Array, radius_km: float) -> Indices:
        ground = terrain(self.elevation, lon, lat, np.zeros(len(lon)))
        depth_m, exclusion = ground["depth_m"], self.exclusion_near(lon, lat, radius_km)
        steep = ground["slope_deg"] > self.steepest_deg
        return np.select(
            [np.isnan(depth_m), depth_m == 0, exclusion >= 0, steep],
            [UNCHARTED, LAND, EXCLUDED + exclusion, STEEP],
            OPEN,
        )
