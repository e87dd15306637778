"""Vector files in any format and coordinate system, as WGS 84."""

import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError

# A leg that is straight on a projected map is no geodesic, so long ones get vertices first.
_PROJECTED_LEG_M = 20_000


def read_vectors(
    path: Path, layer: str | None = None, every_layer: bool = False
) -> gpd.GeoDataFrame:
    """Every feature that has a geometry, indexed by its number in the file, from 1."""
    limits.VECTOR_MB.check_unpacked(path)
    reading = {"force_2d": True, "on_invalid": "fix", "rows": limits.FEATURES.most + 1}
    try:
        # GDAL warns of attributes that it cannot type; none of them is used.
        with warnings.catch_warnings(action="ignore"):
            layers = [
                gpd.read_file(path, layer=name, **reading)
                for name in _layers(path, layer, every_layer)
            ]
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{path} cannot be read as a vector file: {error}") from None
    limits.FEATURES.check(sum(map(len, layers)), path)
    limits.VERTICES.check(sum(found.count_coordinates().sum() for found in layers), path)
    features = pd.concat([_on_wgs84(found, path) for found in layers], ignore_index=True)
    features.index += 1
    return features[features.geometry.notna() & ~features.is_empty]


def _layers(path: Path, chosen: str | None, every: bool) -> list[str]:
    listed = gpd.list_layers(path)
    names = list(listed.name[listed.geometry_type.notna()])
    if not names:
        raise InputError(f"{path} holds no geometry.")
    # Each folder of a KML file is a layer, and they all belong together.
    if not chosen and (every or len(names) == 1 or path.suffix.lower() in (".kml", ".kmz")):
        return names
    if not chosen or chosen not in names:
        raise InputError(f"{path} has the layers {', '.join(names)}. Choose one with `layer`.")
    return [chosen]


def _on_wgs84(features: gpd.GeoDataFrame, path: Path) -> gpd.GeoDataFrame:
    crs = features.crs
    if crs and crs.is_projected:
        leg = _PROJECTED_LEG_M / crs.axis_info[0].unit_conversion_factor
        limits.VERTICES.check(features.length.sum() / leg, path, "Check its coordinate system")
        features = features.set_geometry(features.segmentize(leg))
    features = features.to_crs(4326) if crs else features.set_crs(4326)
    lon, lat = np.abs(shapely.get_coordinates(features.geometry.array)).T
    if not np.all((lon <= 360) & (lat <= 90)):
        if np.all((lon <= 90) & (lat <= 180)):
            raise InputError(
                f"{path} has latitudes beyond 90°: latitude and longitude are swapped."
            )
        raise InputError(
            f"{path} has coordinates that are not degrees, and names no coordinate system that "
            "fits them. Save it with its coordinate system (for a shapefile, the .prj)."
        )
    return features
