"""Every source of a study, ready to be asked about any point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.nearby import Extent, Places
from marineguard_pipeline.core.study.prior import SlopeSettings
from marineguard_pipeline.features.tracks import TrackSample
from marineguard_pipeline.hazards.shaking import Catalogue
from marineguard_pipeline.sources.grid import Grid
from marineguard_pipeline.sources.outlines import Outline
from marineguard_pipeline.sources.relief import Relief
from marineguard_pipeline.traffic.field import TrafficField


@dataclass(frozen=True)
class Mapped:
    """Points, lines and areas, asked how far away they are."""

    outline: Outline
    margin_km: float = 300
    """How far beyond its outermost place the map is taken to have been looked at."""

    def distance_km(self, lon: Array, lat: Array, most_km: float) -> Array:
        """0 inside an area, `most_km` at most, and NaN where the map does not reach."""
        distance_km = np.minimum(self._places.nearest(lon, lat, most_km)[0], most_km)
        known = self._extent.holds(lon, lat, self.margin_km)
        if len(self.outline.areas):
            for turn in (0, 360):
                points = shapely.points(lon + turn, lat)
                distance_km[self.outline.areas.sindex.query(points, "intersects")[0]] = 0
        return np.where(known, distance_km, np.nan)

    @cached_property
    def _places(self) -> Places:
        return Places(self.outline.points.lon, self.outline.points.lat)

    @cached_property
    def _extent(self) -> Extent:
        return Extent.around(self.outline.points.lon, self.outline.points.lat)


@dataclass(frozen=True)
class Rasters:
    """The fields that patches are cut from, whole: not only along the study's cables."""

    elevation: list[Grid]
    ocean_near: Callable[[Array, Array], pd.DataFrame]
    """The `OCEAN_CELLS` around these longitudes and latitudes."""


@dataclass(frozen=True)
class Surroundings:
    """A source that the study lacks is empty, and so covers nothing."""

    relief: Relief
    elevation: list[Grid]
    flows: Grid
    slope: SlopeSettings
    catalogue: Catalogue
    sediment: pd.DataFrame
    ocean: pd.DataFrame
    traffic: TrafficField
    fishing_effort: list[Grid]
    maps: dict[str, Mapped]
    """Those of `landings`, `tectonic_faults`, `anchorages` and `shipping_lanes` that there are."""
    layers: dict[str, list[Grid] | Mapped]
    rasters: Rasters | None = None
    tracks: TrackSample | None = None
    """With `rasters`, what a graph's tokens are made from. Without them it has none."""

    def distance_km(self, source: str, lon: Array, lat: Array, most_km: float) -> Array:
        if source not in self.maps:
            return np.full(len(lon), np.nan)
        return self.maps[source].distance_km(lon, lat, most_km)
