"""Reads the shapes that no route may touch, wherever on the globe they lie."""

from itertools import product
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from shapely.affinity import translate

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.sources.vectors import read_vectors

# An edge whose longitudes differ by this much is a short one across 180°.
_CLEAR_JUMP_DEG = 270


def read_exclusions(paths: list[Path]) -> gpd.GeoSeries:
    """Single shapes, indexed by their names. One across 180° runs on to 181° and beyond."""
    found = [gpd.GeoSeries([], crs=4326)]
    for path in paths:
        features = read_vectors(path, every_layer=True)
        if features.empty:
            raise InputError(f"{path} holds no shape. Draw the exclusions, or leave the file out.")
        names = pd.Series([f"feature {number}" for number in features.index], features.index)
        for column in features.columns[features.columns.str.lower() == "name"]:
            names = features[column].replace("", None).fillna(names).astype(str)
        found.append(features.geometry.set_axis(names + f" in {path.name}").explode().explode())
    shapes = pd.concat(found)
    whole = [_short_way_round(shape, name) for name, shape in shapes.items()]
    return gpd.GeoSeries(whole, shapes.index, crs=4326)


def _short_way_round(shape: shapely.Geometry, name: str) -> shapely.Geometry:
    jumps_deg = np.abs(np.diff(shapely.get_coordinates(shape)[:, 0]))
    jumps_deg = jumps_deg[(jumps_deg > 180) & (jumps_deg < 360)]
    if not len(jumps_deg):
        return shapely.make_valid(shape)
    if jumps_deg.min() < _CLEAR_JUMP_DEG:
        raise InputError(
            f"The exclusion {name} has an edge that spans {jumps_deg.min():.0f}° of longitude, "
            "and could go either way round the globe. Add a point along it."
        )
    if not isinstance(shape, shapely.Polygon):
        return shapely.linestrings(_unwrapped(shape))
    area, *holes = map(_enclosed, shapely.get_rings(shape))
    for hole, turn_deg in product(holes, (-360, 0, 360)):
        area = area.difference(translate(hole, turn_deg))
    return area


def _unwrapped(line: shapely.Geometry) -> Array:
    lon, lat = shapely.get_coordinates(line).T
    return np.column_stack([np.unwrap(lon, period=360), lat])


def _enclosed(ring: shapely.Geometry) -> shapely.Geometry:
    """A ring that goes right round the globe holds the nearer pole."""
    points = _unwrapped(ring)
    if abs(points[-1, 0] - points[0, 0]) > 180:
        pole = np.copysign(90, points[:, 1].mean())
        points = np.vstack([points, (points[-1, 0], pole), (points[0, 0], pole)])
    return shapely.make_valid(shapely.polygons(points))
