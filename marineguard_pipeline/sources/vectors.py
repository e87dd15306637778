"""Vector files in any format and coordinate system, as WGS 84."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError

# A leg that is straight on a projected map is no geodesic, so long ones get vertices first.
_PROJECTED_LEG_M = 20_000
# No format holds a vertex in less, as in "1,2 ": a smaller file need not be counted.
_LEAST_BYTES = 4
_BATCH_FEATURES = 1000


def read_vectors(
    path: Path, layer: str | None = None, every_layer: bool = False
) -> gpd.GeoDataFrame:
    """Every feature that has a geometry, indexed by its number in the file, from 1."""
    size = limits.VECTOR_MB.check_unpacked(path)
    try:
        # GDAL warns of attributes that it cannot type; none of them is used.
        with warnings.catch_warnings(action="ignore"), _plainly_named(path) as plain:
            names = _layers(path, gpd.list_layers(plain), layer, every_layer)
            if path.is_dir() or size > _LEAST_BYTES * min(
                limits.FEATURES.most, limits.VERTICES.most
            ):
                _refuse_too_many(path, plain, names)
            layers = [
                gpd.read_file(plain, layer=name, force_2d=True, on_invalid="fix") for name in names
            ]
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{path} cannot be read as a vector file: {error}") from None
    features = pd.concat([_on_wgs84(found, path) for found in layers], ignore_index=True)
    features.index += 1
    return features[features.geometry.notna() & ~features.is_empty]


@contextmanager
def _plainly_named(path: Path) -> Iterator[Path]:
    """pyogrio reads a path as a URL, in which `!` ends an archive and `;` ends the name."""
    if not re.search("[!;]", str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        # A shapefile is several files.
        for file in path.absolute().parent.iterdir():
            if file.stem == path.stem:
                Path(folder, re.sub("[!;]", "_", file.name)).symlink_to(file)
        yield Path(folder, re.sub("[!;]", "_", path.name))


def _refuse_too_many(path: Path, plain: Path, layers: list[str]) -> None:
    """Counts as the file streams by, and stops at the limit."""
    features = vertices = 0
    for name in layers:
        with pyogrio.open_arrow(
            plain, layer=name, columns=[], batch_size=_BATCH_FEATURES, use_pyarrow=True
        ) as (about, batches):
            for batch in batches:
                features += len(batch)
                limits.FEATURES.check(features, path)
                vertices += _vertices_in(
                    batch[about["geometry_name"] or "wkb_geometry"].to_pylist()
                )
                limits.VERTICES.check(vertices, path)


def _vertices_in(wkb: list[bytes | None]) -> int:
    try:
        return int(shapely.get_num_coordinates(shapely.from_wkb(wkb, on_invalid="ignore")).sum())
    except NotImplementedError:
        # Arcs, which GDAL turns into lines only as it reads. A vertex takes 16 bytes.
        return sum(map(len, filter(None, wkb))) // 16


def _layers(path: Path, listed: pd.DataFrame, chosen: str | None, every: bool) -> list[str]:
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
