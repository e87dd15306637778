"""The store's copy of a raster: its own cells, but only in windows along the cables."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import xarray as xr
import zarr
from pyproj import CRS
from scipy.ndimage import maximum_filter

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.sources.cluster import Readers, readers_of
from marineguard_pipeline.sources.grid import Grid

_BLOCK_CELLS = 32
_CHUNK_BLOCKS = 16
_CHUNK_CELLS = _BLOCK_CELLS * _CHUNK_BLOCKS
_WRITTEN_AT_ONCE = 64


def save_windows(grids: Sequence[Grid], lon: Array, lat: Array, folder: Path) -> int:
    """Writes each grid's cells near the points to Zarr, and returns how many cells that is."""
    cells = 0
    with readers_of(grid.path for grid in grids if grid.path) as readers:
        for index, grid in enumerate(grids):
            blocks = _blocks_near(grid, lon, lat)
            if blocks.any():
                _copy_blocks(grid, blocks, folder / f"{index:05}.zarr", readers)
                cells += min(int(blocks.sum()) * _BLOCK_CELLS**2, grid.values.size)
    return cells


def load_windows(folder: Path) -> list[Grid]:
    stored = [
        xr.open_dataset(path, engine="zarr", consolidated=False, cache=False)
        for path in sorted(folder.glob("*.zarr"))
    ]
    return [Grid(data["value"], CRS(data.crs) if data.crs else None) for data in stored]


def _blocks_near(grid: Grid, lon: Array, lat: Array) -> Mask:
    """The blocks that hold a point, and those around them, which slopes reach into."""
    row, column = grid.locate(lon, lat)
    inside = np.isfinite(row + column)
    blocks = np.zeros([-(-size // _BLOCK_CELLS) for size in grid.values.shape], bool)
    across = (column[inside] // _BLOCK_CELLS).astype(int) % blocks.shape[1]
    blocks[(row[inside] // _BLOCK_CELLS).astype(int), across] = True
    return maximum_filter(blocks, 3, mode=("nearest", "wrap" if grid.wraps else "nearest"))


def _copy_blocks(grid: Grid, blocks: Mask, path: Path, readers: Readers) -> None:
    group = zarr.create_group(path, attributes={"crs": grid.crs.to_wkt() if grid.crs else ""})
    for axis, centres in (("x", grid.x), ("y", grid.y)):
        group.create_array(axis, data=centres, dimension_names=[axis])
    stored = group.create_array(
        "value",
        shape=grid.values.shape,
        chunks=(_CHUNK_CELLS, _CHUNK_CELLS),
        dtype="float32",
        fill_value=np.nan,
        dimension_names=["y", "x"],
    )

    def write(found: tuple[Sequence[int], Array]) -> None:
        stored[_span(found[0], _CHUNK_CELLS)] = found[1]

    chunks = np.unique(np.argwhere(blocks) // _CHUNK_BLOCKS, axis=0).tolist()
    read = zip(chunks, readers.map(partial(_near_cells, grid, blocks), chunks), strict=True)
    while batch := list(islice(read, _WRITTEN_AT_ONCE)):
        list(Readers().map(write, batch))


def _near_cells(grid: Grid, blocks: Mask, chunk: Sequence[int]) -> Array:
    cells = grid.window(*_span(chunk, _CHUNK_CELLS))
    near = blocks[_span(chunk, _CHUNK_BLOCKS)].repeat(_BLOCK_CELLS, 0).repeat(_BLOCK_CELLS, 1)
    return np.where(near[: len(cells), : cells.shape[1]], cells, np.nan)


def _span(chunk: Sequence[int], size: int) -> tuple[slice, ...]:
    return tuple(slice(at * size, (at + 1) * size) for at in chunk)
