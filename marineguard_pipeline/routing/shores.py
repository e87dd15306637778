"""Where a corridor's ends meet open water, or what keeps them from it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, Polyline
from marineguard_pipeline.core.positions import Position
from marineguard_pipeline.core.study.routing import Corridor
from marineguard_pipeline.routing.frame import Frame, end_points
from marineguard_pipeline.routing.limits import (
    BEYOND,
    EXCLUDED,
    LAND,
    OPEN,
    STEEP,
    UNCHARTED,
    Limits,
)
from marineguard_pipeline.routing.search import Cell
from marineguard_pipeline.sources.relief import Relief


def check_ends(corridor: Corridor, limits: Limits, relief: Relief, reach_km: float) -> None:
    lon, lat = end_points(corridor)
    height_m, inland_km = limits.height_m(lon, lat), relief.sea_km(lon, lat)
    for at, exclusion in enumerate(limits.exclusion_near(lon, lat, 1e-3)):
        if inland_km[at] > reach_km:
            far = f"{'over ' * int(inland_km[at] >= 1000)}{inland_km[at]:,.0f} km"
            problem = f"is {far} inland; the limit is {reach_km:g} km (routing.landing_reach_km)"
        elif exclusion >= 0:
            problem = f"lies in the exclusion {limits.exclusions.index[exclusion]}"
        elif np.isnan(height_m[at]) and _none_charted(limits, lon[at], lat[at], reach_km):
            problem = "lies outside the study's bathymetry"
        else:
            continue
        raise InputError(
            f"{corridor.name}: {_end_in_words(corridor, at)} {problem}. Move it, or check its "
            "signs and that latitude comes first."
        )


@dataclass(frozen=True)
class Shores:
    corridor: Corridor
    frame: Frame
    limits: Limits
    away_km: list[Array]
    """From each end to every cell."""
    reach_km: float

    def entries(self, passable: Mask, heed_exclusions: bool = True) -> tuple[Cell, Cell] | None:
        """The cells nearest the ends in one body of water, which need not be the nearest pond."""
        bodies = ndimage.label(passable)[0]
        first, second = (self._nearest_of_each(bodies, at, heed_exclusions) for at in (0, 1))
        return min(
            ((first[body], second[body]) for body in sorted(first.keys() & second.keys())),
            key=lambda pair: self.away_km[0][pair[0]] + self.away_km[1][pair[1]],
            default=None,
        )

    def obstacle(self, kinds: Indices) -> str:
        """Lifts one kind of limit after another, to find the one that parts the ends."""
        bodies = ndimage.label(np.isin(kinds, (OPEN, BEYOND)))[0]
        waters = [np.isin(bodies, list(self._nearest_of_each(bodies, at, True))) for at in (0, 1)]
        at = int(np.argmin([water.sum() for water in waters]))
        near = self.away_km[at] <= self.reach_km
        rim = kinds[ndimage.binary_dilation(waters[at]) if waters[at].any() else near]
        names = self.limits.exclusions.index[np.unique(rim[rim >= EXCLUDED]) - EXCLUDED].unique()
        remedies = {
            STEEP: f"ground steeper than {self.limits.steepest_deg:g}°. Raise routing.steepest_deg",
            EXCLUDED: f"the exclusion {', '.join(names[:5])}. Leave a gap of three cells",
            UNCHARTED: "water that the bathymetry does not cover. Add bathymetry for it",
        }
        passable, cause = np.isin(kinds, (OPEN, BEYOND)), None
        for kind in remedies if not self.entries(passable) else ():
            passable |= np.minimum(kinds, EXCLUDED) == kind
            found = kind in np.minimum(rim, EXCLUDED) or LAND not in rim
            if found and self.entries(passable, heed_exclusions=kind == STEEP):
                cause = remedies[kind]
                break
        cause = cause or "land. Move that end, or give finer bathymetry or a finer spacing"
        return (
            f"T{_end_in_words(self.corridor, at)[1:]} is cut off by {cause}. Cells are "
            f"{figure(self.frame.spacing_km, 2)} km wide; water under two cells wide may be closed."
        )

    def _nearest_of_each(self, bodies: Indices, at: int, heed_exclusions: bool) -> dict[int, Cell]:
        near = (self.away_km[at] <= self.reach_km + self.frame.spacing_km) & (bodies > 0)
        cells = np.argwhere(near)[np.argsort(self.away_km[at][near], kind="stable")]
        found, firsts = np.unique(bodies[tuple(cells.T)], return_index=True)
        return {
            int(body): (int(row), int(column))
            for body, (row, column) in zip(found, cells[firsts], strict=True)
            if not (heed_exclusions and self._crosses_exclusion(at, row, column))
        }

    def _crosses_exclusion(self, at: int, row: int, column: int) -> bool:
        if self.limits.exclusions.empty:
            return False
        landing = np.transpose(end_points(self.corridor))[at]
        leg = Polyline.through(*np.transpose([landing, self.frame.lon_lat(row, column)]))
        lon, lat = leg.points(0.02)
        return bool((self.limits.exclusion_near(lon, lat, 0.011) >= 0).any())


def _none_charted(limits: Limits, lon: float, lat: float, reach_km: float) -> bool:
    """Grids of depth alone have no value on land, so an end counts as charted if water is near."""
    east, north = np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1) * reach_km / KM_PER_DEGREE
    return bool(np.isnan(limits.height_m(lon + east / np.cos(np.radians(lat)), lat + north)).all())


def _end_in_words(corridor: Corridor, at: int) -> str:
    end: Position = (corridor.start, corridor.end)[at]
    return f"the {('start', 'end')[at]} ({end.lat:g}, {end.lon:g})"
