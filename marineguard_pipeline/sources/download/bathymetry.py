"""GEBCO or ETOPO as two files: the world at 0.1°, and every cell where the study needs them."""

from pathlib import Path

import netCDF4
import numpy as np

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.study.sources import BathymetrySource
from marineguard_pipeline.sources.download.area import Area
from marineguard_pipeline.sources.download.fetch import Fetcher
from marineguard_pipeline.sources.download.opendap import CELL_BYTES, RemoteGrid, Window
from marineguard_pipeline.sources.download.publishers import PUBLISHERS
from marineguard_pipeline.sources.relief import STEP_DEG

OVERVIEW, DETAIL = "overview.nc", "detail.nc"
# Tiles are the same for every study, so that the cache serves them all.
_TILE_CELLS = 240
# A server reads each row whole to take every 24th cell, so it is asked for few at a time.
_STRIP_ROWS = 60
# ETOPO marks no value with -99999, and GEBCO with -32768.
_FARTHEST_M = 20_000


def download_bathymetry(
    fetcher: Fetcher, source: BathymetrySource, area: Area, folder: Path
) -> int:
    """Returns the number of cells in the detail."""
    assert source.service
    publisher = PUBLISHERS[source.service]
    grid = RemoteGrid.open(fetcher, source.url or publisher.url)
    cell_deg = float(np.ptp(grid.lat)) / (len(grid.lat) - 1)
    step = max(1, round(STEP_DEG / cell_deg))
    rows, columns = (range(step // 2, len(axis), step) for axis in (grid.lat, grid.lon))
    strips = [(rows[at : at + _STRIP_ROWS], columns) for at in range(0, len(rows), _STRIP_ROWS)]
    tiles = _tiles(grid, area, cell_deg) if step > 1 else []
    new = [window for window in strips + tiles if not grid.is_cached(window)]
    publisher.announce("bathymetry", _cells(new) * CELL_BYTES)
    folder.mkdir(exist_ok=True)
    _write(grid, strips, source, folder / OVERVIEW)
    if tiles:
        _write(grid, tiles, source, folder / DETAIL)
    return _cells(tiles)


def _cells(windows: list[Window]) -> int:
    return sum(len(rows) * len(columns) for rows, columns in windows)


def _tiles(grid: RemoteGrid, area: Area, cell_deg: float) -> list[Window]:
    def cut(axis: Array) -> tuple[list[range], Array]:
        cells = range(len(axis))
        pieces = [cells[at : at + _TILE_CELLS] for at in cells[::_TILE_CELLS]]
        return pieces, np.array([axis[piece].mean() for piece in pieces])

    (rows, lat), (columns, lon) = cut(grid.lat), cut(grid.lon)
    wanted = area.touches(lon, lat, _TILE_CELLS * cell_deg)
    return [(rows[row], columns[column]) for row, column in np.argwhere(wanted)]


def _write(grid: RemoteGrid, windows: list[Window], source: BathymetrySource, path: Path) -> None:
    """One grid around all the windows. What lies between them is NaN, and takes no space."""
    rows, columns = (
        range(min(at[0] for at in axis), max(at[-1] for at in axis) + 1, axis[0].step)
        for axis in zip(*windows, strict=True)
    )
    with netCDF4.Dataset(path, "w") as file:
        for name, centres in (("lat", grid.lat[rows]), ("lon", grid.lon[columns])):
            file.createDimension(name, len(centres))
            file.createVariable(name, "f8", (name,))[:] = centres
        # The source's `variable` and `positive` hold for all its files, so these follow them.
        stored = file.createVariable(
            source.variable or "elevation",
            "f4",
            ("lat", "lon"),
            compression="zlib",
            complevel=1,
            chunksizes=(len(windows[0][0]), min(len(columns), _TILE_CELLS)),
            fill_value=np.nan,
        )
        for window in track(windows, "bathymetry windows"):
            cells = grid.read(window) * (-1 if source.positive == "down" else 1)
            cells[np.abs(cells) > _FARTHEST_M] = np.nan
            top, left = rows.index(window[0][0]), columns.index(window[1][0])
            stored[top : top + cells.shape[0], left : left + cells.shape[1]] = cells
