"""Where a study needs a grid: around its cables, between its corridors' ends, and in its boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, Polyline, distance_km, wrap_lon
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.study.routing import Corridor

_POINT_SPACING_KM = 10
# Land makes many routes a good deal longer than the great circle.
_LONGEST_ROUTE = 1.3


@dataclass(frozen=True)
class Area:
    cables: Places
    margin_km: float
    corridors: Sequence[Corridor] = ()
    boxes: Sequence[Sequence[float]] = ()

    def touches(self, lon: Array, lat: Array, side_deg: float) -> Mask:
        """[lat, lon] Whether each square, given by its centre, reaches into the area."""
        x, y = (axis.ravel() for axis in np.meshgrid(wrap_lon(lon), lat))
        half_deg = side_deg / 2
        widest = np.cos(np.radians(np.maximum(np.abs(y) - half_deg, 0)))
        reach_km = self.margin_km + half_deg * KM_PER_DEGREE * np.hypot(1, widest)
        reach_km += _POINT_SPACING_KM / 2
        inside = self.cables.nearest(x, y, reach_km.max())[0] <= reach_km
        for corridor in self.corridors:
            start, end = corridor.start[::-1], corridor.end[::-1]
            by_way_km = distance_km(*start, x, y) + distance_km(*end, x, y)
            inside |= by_way_km <= _LONGEST_ROUTE * distance_km(*start, *end) + 2 * reach_km
        for west, south, east, north in self.boxes:
            width_deg = east - west + 360 * (east < west)
            across = (x - west + half_deg) % 360 <= width_deg + side_deg
            inside |= across & (south - half_deg <= y) & (y <= north + half_deg)
        return inside.reshape(len(lat), len(lon))


def points_along(lines: gpd.GeoDataFrame) -> Places:
    routes = [Polyline.through(*shapely.get_coordinates(line).T) for line in lines.geometry]
    return Places(*np.hstack([route.at(route.cuts_km(_POINT_SPACING_KM))[:2] for route in routes]))


def span(wanted: Mask) -> tuple[slice, slice]:
    """The rows and the columns that hold all that is wanted."""
    rows, columns = np.nonzero(wanted)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
