"""The raster tiles around any points.

Tiles belong to a lattice that is fixed to the globe: rows of equal height, each cut into tiles that
are square at its middle. So cables that run together share their tiles, and a new route sees at
each place just what a cable of the study would.
"""

import numpy as np

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, wrap_lon
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.features.points import ocean_fields
from marineguard_pipeline.features.surroundings import Rasters
from marineguard_pipeline.graph.modalities import (
    PATCH_PIXELS,
    PATCHES_ACROSS,
    RASTER_FIELDS,
    TILE_PATCHES,
    TILE_PIXELS,
    Tiles,
)
from marineguard_pipeline.sources.grid import sample_mosaic

_MOST_NEAR = 5
"""No more patches than this have their middles within one patch's side of a point."""
_PROBES_PATCHES = np.array([-0.6, 0, 0.6])
"""A patch's middle is half a patch inside its tile, so these steps find every tile in reach."""
_OCEAN_PIXELS = 4
"""Ocean models are far coarser than bathymetry, so one value serves this many pixels each way."""
_TILES_AT_ONCE = 1024


def cut_tiles(rasters: Rasters, lon: Array, lat: Array, pixel_km: float) -> Tiles:
    patch_km, height_deg = pixel_km * PATCH_PIXELS, pixel_km * TILE_PIXELS / KM_PER_DEGREE
    cells = _cells_around(lon, lat, height_deg)
    middles = Places(*_points(cells, height_deg, PATCHES_ACROSS))
    away_km, token = middles.several_nearest(lon, lat, _MOST_NEAR, patch_km)
    found = token >= 0
    used, tile = np.unique(token[found] // TILE_PATCHES, return_inverse=True)
    token[found] = tile * TILE_PATCHES + token[found] % TILE_PATCHES
    return Tiles(
        near=token.astype(np.int32),
        near_km=np.where(found, away_km, 0).astype(np.float32),
        reach_km=patch_km,
        pixels=_pixels(rasters, cells[used], height_deg),
    )


def _pixels(rasters: Rasters, cells: Indices, height_deg: float) -> Array:
    pixels = np.empty((len(cells), len(RASTER_FIELDS), TILE_PIXELS, TILE_PIXELS), np.float16)
    for start in track(range(0, len(cells), _TILES_AT_ONCE), "raster tiles"):
        part = slice(start, start + _TILES_AT_ONCE)
        found, _ = sample_mosaic(rasters.elevation, *_points(cells[part], height_deg, TILE_PIXELS))
        pixels[part, 0] = found.reshape(-1, TILE_PIXELS, TILE_PIXELS)
    across = TILE_PIXELS // _OCEAN_PIXELS
    lon, lat = _points(cells, height_deg, across)
    ocean = ocean_fields(rasters.ocean_near(lon, lat), lon, lat)
    for channel, name in enumerate(RASTER_FIELDS[1:], 1):
        coarse = ocean[name].astype(np.float16).reshape(-1, across, across)
        pixels[:, channel] = coarse.repeat(_OCEAN_PIXELS, 1).repeat(_OCEAN_PIXELS, 2)
    return pixels


def _cells_around(lon: Array, lat: Array, height_deg: float) -> Indices:
    """[tiles, 2] The row and column of each tile that may have a patch within reach."""
    steps = _PROBES_PATCHES / PATCHES_ACROSS
    row = np.floor((lat[:, None] + 90) / height_deg + steps).clip(0).astype(np.int64)[..., None]
    columns = _columns(row, height_deg)
    column = np.floor((lon[:, None, None] + 180) / 360 * columns + steps).astype(np.int64) % columns
    most = columns.max()
    return np.column_stack(np.divmod(np.unique(row * most + column), most))


def _columns(row: Indices, height_deg: float) -> Indices:
    middle_rad = np.radians((row + 0.5) * height_deg - 90)
    return np.rint(360 * np.cos(middle_rad) / height_deg).clip(1).astype(np.int64)


def _points(cells: Indices, height_deg: float, across: int) -> tuple[Array, Array]:
    """The middles of the squares into which each tile is cut, row by row from its south-west."""
    row, column = cells.T[..., None, None]
    within = (np.arange(across) + 0.5) / across
    lon, lat = np.broadcast_arrays(
        (column + within) * 360 / _columns(row, height_deg) - 180,
        (row + within[:, None]) * height_deg - 90,
    )
    return wrap_lon(lon.ravel()), lat.ravel().clip(max=90)
