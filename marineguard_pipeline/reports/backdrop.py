"""What lies under every map: the study's own seabed, shaded, and its coastlines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import contourpy
import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import ImageColor

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, wrap_lon
from marineguard_pipeline.reports.palette import ABYSS, SHOAL, UNCHARTED
from marineguard_pipeline.sources.grid import Grid, sample_mosaic
from marineguard_pipeline.sources.relief import STEP_DEG, STEP_KM, Relief, nearest_node

# Mercator's projection cannot show the poles.
_FURTHEST_LAT = 85
_WHOLE_WORLD_DEG = 270
_MOST_SAMPLES = 600_000
_LEAST_CELLS = 15
_DEEPEST_M = 7000


@dataclass(frozen=True)
class Extent:
    """In degrees. Across 180°, longitudes run on past it."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> "Extent":
        """The narrowest that holds the points."""
        along = np.unique(wrap_lon(lon))
        gaps = np.diff(along, append=along[0] + 360)
        west, width = along[(gaps.argmax() + 1) % len(along)], 360 - gaps.max()
        south, north = np.clip(np.quantile(np.asarray(lat), [0, 1]), -_FURTHEST_LAT, _FURTHEST_LAT)
        return cls(west, west + width, south, north).widened(0)

    def widened(self, share: float, km: float = 0, aspect: float = 0) -> "Extent":
        """To `aspect` times its height; then all round, by a share of its longer side and `km`."""
        narrowing = np.cos(np.radians((self.south + self.north) / 2))
        width, height = self.east - self.west, self.north - self.south
        across = max(width * narrowing, aspect * height)
        margin = share * max(across, height) + km / KM_PER_DEGREE
        middle, half = (self.west + self.east) / 2, min(180, (across / 2 + margin) / narrowing)
        west, east = (-180, 180) if width > _WHOLE_WORLD_DEG else (middle - half, middle + half)
        south, north = self.south - margin, self.north + margin
        return Extent(west, east, max(south, -_FURTHEST_LAT), min(north, _FURTHEST_LAT))

    def surroundings(self) -> "Extent":
        """What fills a page's wide map around this view, with some room to pan."""
        return self.widened(0.3, aspect=2.3)

    def holding(self, lon: ArrayLike) -> Array:
        """Longitudes as this extent counts them."""
        middle = (self.west + self.east) / 2
        return middle + wrap_lon(np.asarray(lon) - middle)

    def holds(self, lon: ArrayLike, lat: ArrayLike) -> Mask:
        lon, lat = self.holding(lon), np.asarray(lat)
        return (lon >= self.west) & (lon <= self.east) & (lat >= self.south) & (lat <= self.north)

    def nodes(self, step_deg: float) -> tuple[Array, Array]:
        """Whole multiples of the step that cover it: west to east, and north to south."""
        lon, lat = (
            step_deg * np.arange(np.floor(low / step_deg), np.ceil(high / step_deg) + 1)
            for low, high in ((self.west, self.east), (self.south, self.north))
        )
        return lon, lat[::-1]

    def step_deg(self, nodes: int) -> float:
        return float(np.sqrt((self.east - self.west) * (self.north - self.south) / nodes))


@dataclass(frozen=True)
class Raster:
    pixels: np.ndarray
    """[rows from the north, columns, RGB or RGBA]"""
    extent: Extent
    """To the outer edges of the pixels."""

    @classmethod
    def on_nodes(cls, pixels: np.ndarray, lon: Array, lat: Array) -> "Raster":
        half = (lon[1] - lon[0]) / 2
        return cls(pixels, Extent(lon[0] - half, lon[-1] + half, lat[-1] - half, lat[0] + half))


@dataclass(frozen=True)
class Backdrop:
    seabed: Raster
    coasts: np.ndarray
    """Closed lines, with the land on their left. Too coarse a grid gives none."""
    cell_km: float


@dataclass(frozen=True)
class Seabed:
    """What a study knows of the ground. Nothing is read until a map needs it."""

    relief: Callable[[], Relief]
    grids: Callable[[], Sequence[Grid]]

    def backdrop(self, extent: Extent) -> Backdrop:
        """From the relief; for a small extent, from the bathymetry itself, which may be finer."""
        step_deg = extent.step_deg(_MOST_SAMPLES)
        if step_deg <= STEP_DEG / 2:
            grids = self.grids()
            finest_deg = min(grid.cell_km for grid in grids) / KM_PER_DEGREE
            lon, lat = extent.nodes(max(step_deg, min(finest_deg, 8 * step_deg)))
            at_lon, at_lat = np.meshgrid(wrap_lon(lon), lat)
            coarse = [grid.thinned(step_deg * KM_PER_DEGREE) for grid in grids]
            found_m, source = sample_mosaic(coarse, at_lon.ravel(), at_lat.ravel())
            elevation_m = found_m.reshape(at_lon.shape)
            usual = coarse[np.bincount(source[source >= 0], minlength=1).argmax()]
            cell_km = max(usual.cell_km, step_deg * KM_PER_DEGREE)
        else:
            relief, (lon, lat) = self.relief(), extent.nodes(STEP_DEG)
            nodes, cell_km = np.ix_(*nearest_node(lon, lat)), STEP_KM
            # Lakes and dry basins below sea level are land.
            elevation_m = relief.elevation_m[nodes]
            elevation_m = np.where(relief.sea[nodes], elevation_m, np.maximum(elevation_m, 1))
        # A coast from a few cells would put a harbour's ships on land.
        resolved = (extent.north - extent.south) * KM_PER_DEGREE >= _LEAST_CELLS * cell_km
        return Backdrop(
            Raster.on_nodes(_shaded(elevation_m, lat[0] - lat[1]), lon, lat),
            _coasts(elevation_m, lon, lat) if resolved else np.array([], object),
            cell_km,
        )


def _shaded(elevation_m: Array, step_deg: float) -> np.ndarray:
    """Darker with depth, and lit from the north-west."""
    depth_m = np.clip(-np.nan_to_num(elevation_m), 0, _DEEPEST_M).astype(np.float32)
    southward, eastward = np.gradient(depth_m)
    slope = (southward + eastward) / np.float32(1000 * KM_PER_DEGREE * step_deg)
    tone = np.sqrt(depth_m / _DEEPEST_M) + np.clip(3 * slope, -0.2, 0.2)
    shoal, abyss = (np.array(ImageColor.getrgb(colour)) for colour in (SHOAL, ABYSS))
    tones = np.vstack([np.linspace(shoal, abyss, 255), ImageColor.getrgb(UNCHARTED)])
    index = (254 * np.clip(tone, 0, 1)).astype(np.uint8)
    index[np.isnan(elevation_m)] = 255
    return tones.astype(np.uint8)[index]


def _coasts(elevation_m: Array, lon: Array, lat: Array) -> np.ndarray:
    # The root keeps an island that rises from deep water from shrinking to a point.
    height = np.nan_to_num(np.sign(elevation_m) * np.sqrt(np.abs(elevation_m)), nan=-1e3)
    # A rim of water closes the coasts that run off the edge.
    contours = contourpy.contour_generator(
        np.pad(lon, 1, "edge"),
        np.pad(lat[::-1], 1, "edge"),
        np.pad(height[::-1], 1, constant_values=-1),
        line_type="Separate",
    )
    lines = cast(list[Array], contours.lines(-1e-3))
    if not lines:
        return np.array([], object)
    ring = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    rings = shapely.linestrings(np.vstack(lines), indices=ring)
    rings = shapely.simplify(rings, (lon[1] - lon[0]) / 8, preserve_topology=False)
    return rings[shapely.get_num_points(rings) > 3]
