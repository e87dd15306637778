"""Opens netCDF, GeoTIFF, Esri ASCII and Zarr rasters, without reading their cells."""

from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr
from pyproj import CRS

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.sources import BathymetrySource, EffortSource
from marineguard_pipeline.sources.cluster import readers_of
from marineguard_pipeline.sources.grid import TILE_CELLS, Grid

_CF_SUFFIXES = (".nc", ".nc4", ".cdf", ".grd", ".zarr")
_RASTER_SUFFIXES = (*_CF_SUFFIXES, ".tif", ".tiff", ".asc", ".vrt", ".bag")

# The names and units by which each axis is known; Levitus calls its longitude XAXLEVITR.
_AXES = {
    "x": ("lon", "longitude", "x", "degrees_east", "degree_east"),
    "y": ("lat", "latitude", "y", "degrees_north", "degree_north"),
    "z": ("depth", "lev", "level", "z", "down"),
    "time": ("time", "t"),
}
_ELEVATION_NAMES = ("elevation", "z")


def is_raster(path: Path) -> bool:
    return path.suffix.lower() in _RASTER_SUFFIXES


def open_cf(path: Path) -> xr.Dataset:
    """A netCDF or Zarr file, with its axes named `x`, `y`, `z` and `time`; times undecoded."""
    engine = "zarr" if path.is_dir() else "netcdf4"
    try:
        data = xr.open_dataset(path, engine=engine, decode_times=False, cache=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as netCDF: {error}. Is it whole?") from None
    renamed: dict[str, str] = {}
    for name in map(str, data.coords):
        attrs = data[name].attrs
        clues = {
            str(clue).lower() for clue in (name, *map(attrs.get, ("units", "axis", "positive")))
        }
        for axis, known in _AXES.items():
            if clues & set(known) and data[name].ndim <= 1 and axis not in renamed.values():
                renamed[name] = axis
    if not {"x", "y"} <= {axis for name, axis in renamed.items() if name in data.dims}:
        raise InputError(f"{path} has no longitude and latitude axes. Regrid it to have them.")
    clashes = {name: f"{name}_values" for name in data.data_vars if name in renamed.values()}
    return data.rename(clashes).rename(renamed)


def open_grid(path: Path, variable: str | None = None) -> Grid:
    cf = path.suffix.lower() in _CF_SUFFIXES
    values, crs = _open_cf_variable(path, variable) if cf else _open_image(path)
    if min(values.shape) < 2:
        raise InputError(f"{path} is a single row or column. A raster needs 2 × 2 cells or more.")
    if crs and crs.is_projected:
        return Grid(values, crs, path=path)
    if abs(values.y).max() > 91 or abs(values.x).max() > 720:
        raise InputError(f"{path} is not in degrees, and names no coordinate system. Assign one.")
    # A regional subset across 180° can run 179, -180, -179.
    values = values.assign_coords(x=np.unwrap(values.x.to_numpy().astype(float), period=360))
    eastward = values if values.x[1] > values.x[0] else values.isel(x=slice(None, None, -1))
    return Grid(eastward, path=path)


def open_elevation(path: Path, source: BathymetrySource) -> Grid:
    """Metres above sea level, whichever way the file counts."""
    grid = open_grid(path, source.variable)
    attrs = grid.values.attrs
    says_down = attrs.get("positive") == "down" or "depth" in attrs.get("standard_name", "")
    return replace(grid, scale=-1.0) if (source.positive or says_down) in ("down", True) else grid


def open_effort(path: Path, source: EffortSource, typical: float) -> Grid:
    return replace(open_grid(path, source.variable), scale=1 / typical)


def typical_effort(paths: list[Path], source: EffortSource) -> float:
    """The value of an ordinary fishing ground. It belongs to the raster, not to the cables."""
    if source.typical:
        return source.typical
    cells, total = 0, 0.0
    with readers_of(paths) as readers:
        for grid in (open_grid(path, source.variable) for path in paths):
            corners = list(product(*(range(0, size, TILE_CELLS) for size in grid.values.shape)))
            for count, effort in readers.map(partial(_fished, grid), corners):
                cells, total = cells + count, total + effort
    if not cells:
        raise InputError(f"{paths[0]} has no cell with effort above zero. Is it the right file?")
    return total / cells


def _fished(grid: Grid, corner: tuple[int, ...]) -> tuple[int, float]:
    """How many cells of a tile have effort, and its sum."""
    effort = grid.window(*(slice(at, at + TILE_CELLS) for at in corner))
    fished = effort[effort > 0]
    return len(fished), float(fished.sum(dtype=float))


def _open_cf_variable(path: Path, variable: str | None) -> tuple[xr.DataArray, CRS | None]:
    data = open_cf(path)
    grids = {
        str(name): values.squeeze(
            [d for d in values.dims if values.sizes[d] == 1 and d not in ("x", "y")]
        )
        for name, values in data.data_vars.items()
    }
    grids = {name: values for name, values in grids.items() if set(values.dims) == {"x", "y"}}
    usual = [name for name in _ELEVATION_NAMES if name in grids]
    name = variable or next(iter(grids if len(grids) == 1 else usual), None)
    if name not in grids:
        raise InputError(
            f"{path} has the grids {', '.join(grids) or '(none with two dimensions)'}. Choose one "
            "with `variable`."
        )
    values = grids[name].transpose("y", "x")
    # GEBCO names a grid mapping that it does not hold.
    mapping = data.get(values.attrs.get("grid_mapping"))
    wkt = (
        mapping.attrs.get("crs_wkt", mapping.attrs.get("spatial_ref"))
        if mapping is not None
        else None
    )
    return values, CRS(wkt) if wkt else None


def _open_image(path: Path) -> tuple[xr.DataArray, CRS | None]:
    import rioxarray
    from rasterio.errors import RasterioError

    try:
        bands = rioxarray.open_rasterio(path, mask_and_scale=True, cache=False)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster: {error}") from None
    if not isinstance(bands, xr.DataArray) or not bands.rio.transform().is_rectilinear:
        raise InputError(f"{path} is not one north-up raster. Warp it to one.")
    if bands.rio.transform().is_identity:
        raise InputError(f"{path} does not say where it lies. Save it as a GeoTIFF.")
    return bands.isel(band=0, drop=True), CRS(bands.rio.crs) if bands.rio.crs else None
