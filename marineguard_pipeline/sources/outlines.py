"""Points, lines and areas whose use is their distance: landings, anchorages, lanes and faults."""

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import WGS84, wrap_lon
from marineguard_pipeline.core.schemas.sources import AREAS, OUTLINE
from marineguard_pipeline.sources.angle_columns import every_column, positions
from marineguard_pipeline.sources.header import LAT_NAMES, LON_NAMES, find_named
from marineguard_pipeline.sources.sheet import is_table
from marineguard_pipeline.sources.vectors import read_vectors

_STEP_M = 1000
_MOST_BAD_SHARE = 0.02


@dataclass(frozen=True)
class Outline:
    points: pd.DataFrame
    areas: gpd.GeoDataFrame

    def save(self, folder: Path) -> None:
        OUTLINE.write(self.points, folder)
        AREAS.write(self.areas, folder)

    @classmethod
    def load(cls, folder: Path) -> "Outline":
        return cls(OUTLINE.read(folder), AREAS.read(folder))


def read_outline(paths: list[Path], layer: str | None = None) -> tuple[Outline, list[str]]:
    """The outline, and the rows that were set aside for a position that cannot be."""
    shapes, set_aside = [], []
    for path in paths:
        if is_table(path):
            points, bad_rows = _listed_points(path)
            shapes.append(points)
            set_aside += bad_rows
        else:
            shapes.append(read_vectors(path, layer).geometry.to_numpy())
    # Twice, since a collection can hold multi-part geometries.
    parts = shapely.get_parts(shapely.get_parts(np.concatenate(shapes)))
    dimensions = shapely.get_dimensions(parts)
    areas = shapely.segmentize(parts[dimensions == 2], 1.0)
    lines = np.concatenate([parts[dimensions == 1], shapely.get_rings(areas)])
    lon, lat = np.concatenate(
        [shapely.get_coordinates(parts), _between_vertices(lines, paths[0])]
    ).T
    points = pd.DataFrame({"lon": wrap_lon(lon), "lat": lat}).drop_duplicates()
    return Outline(points, gpd.GeoDataFrame(geometry=areas, crs=4326)), set_aside


def _listed_points(path: Path) -> tuple[np.ndarray, list[str]]:
    header = find_named(path, {"lat": LAT_NAMES, "lon": LON_NAMES}, ("lat", "lon")).header
    lat, lon = positions(every_column(header, limits.PLACES), header, skip_bad=True)
    bad = lat.isna() | lon.isna()
    if bad.mean() > _MOST_BAD_SHARE:
        raise InputError(
            f"{path}: {bad.sum():,} of {len(bad):,} rows, the first on line {bad.idxmax()}, have "
            "no valid position. Are latitude and longitude swapped?"
        )
    return shapely.points(lon[~bad], lat[~bad]), [
        f"{path.name} line {line}" for line in bad.index[bad]
    ]


def _between_vertices(lines: np.ndarray, path: Path) -> Array:
    """Points along the geodesic of every leg, [points, 2]."""
    vertices, line = shapely.get_coordinates(lines, return_index=True)
    is_leg = line[1:] == line[:-1]
    start, end = vertices[:-1][is_leg], vertices[1:][is_leg]
    azimuth_deg, _, leg_m = WGS84.inv(*start.T, *end.T)
    limits.OUTLINE_KM.check(leg_m.sum() / 1000, path)
    added = (leg_m // _STEP_M).astype(int)
    leg = np.repeat(np.arange(len(added)), added)
    step = np.arange(len(leg)) - np.repeat(np.cumsum(added) - added, added) + 1
    along_m = leg_m[leg] * step / (added[leg] + 1)
    lon, lat, _ = WGS84.fwd(start[leg, 0], start[leg, 1], azimuth_deg[leg], along_m)
    return np.column_stack([lon, lat])
