"""One cost field in, one line out: searched, straightened, and checked against the bathymetry."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.geodesy import (
    EARTH_RADIUS_KM,
    WGS84,
    Polyline,
    distance_km,
    to_lon_lat,
    to_xyz_km,
)
from marineguard_pipeline.routing.frame import end_points
from marineguard_pipeline.routing.legs import leg_cost, straighten
from marineguard_pipeline.routing.limits import CELL_RADIUS, Limits
from marineguard_pipeline.routing.passage import Passage
from marineguard_pipeline.routing.search import OVERSTATED, REACH, Costs, cheapest_path
from marineguard_pipeline.routing.turns import eased

_CHECK_KM = 0.2
# Over this length, the ellipsoid's geodesic keeps within 20 m of the great circle that was priced.
_LONGEST_LEG_KM = 250
_LEAST_TURN_KM = 0.5


@dataclass(frozen=True)
class Router:
    passage: Passage
    limits: Limits
    turn_deg: float

    def route(self, costs: Costs, course_cells: float, reach: int = REACH) -> Polyline | None:
        """The cheapest line. A change of course must save the cost of `course_cells` cells.

        An islet can hide within a cell. A line that meets one closes the cell, and starts again.
        """
        passage = self.passage
        costs = costs._replace(per_km=costs.per_km.copy())
        least_ahead = passage.ahead_km * costs.per_km.min() / (1 if reach == REACH else OVERSTATED)
        while True:
            total, path = cheapest_path(costs, *passage.entries, least_ahead, reach)
            if np.isinf(total):
                return None
            mean_per_km = max(total / passage.length_km, 1)
            line = self._line(costs, path, course_cells * costs.spacing_km * mean_per_km)
            aground = self._aground(line)
            if not len(aground[0]):
                return line
            if np.isinf(costs.per_km[aground]).all():
                return None
            costs.per_km[aground] = np.inf

    def _line(self, costs: Costs, path: Indices, course_cost: float) -> Polyline:
        frame, ends = self.passage.frame, np.transpose(end_points(self.passage.corridor))
        afloat = self._shore_km() == 0
        points = path.astype(float)
        for at in np.array([0, -1])[afloat]:
            # By way of its cell's middle, from where the path is known to be clear.
            end = [frame.locate(*ends[at])]
            points = np.r_[points, end] if at else np.r_[end, points]
        places = np.transpose(frame.lon_lat(*straighten(costs, points, course_cost).T))
        places = np.r_[ends[:1], places[int(afloat[0]) : len(places) - int(afloat[1])], ends[1:]]

        def is_clear(arc: Array) -> bool:
            located = zip(*frame.locate(*arc.T), strict=True)
            return all(np.isfinite(leg_cost(costs, *leg)) for leg in pairwise(located))

        # A wider turn would stray from the cells that were priced, and flatten a crossing.
        widest_km = max(CELL_RADIUS * frame.spacing_km, _LEAST_TURN_KM)
        return eased(_with_waypoints(*places.T), self.turn_deg, widest_km, is_clear)

    def _shore_km(self) -> Array:
        """From each end to its entry; 0 for an end that is in that very cell."""
        frame, entries = self.passage.frame, np.transpose(self.passage.entries)
        ends = end_points(self.passage.corridor)
        return distance_km(*ends, *frame.lon_lat(*entries)) * (entries != frame.cell(*ends)).any(0)

    def _aground(self, line: Polyline) -> tuple[Indices, Indices]:
        """The cells where the line, shore ends apart, is on land or within a step of it."""
        frame = self.passage.frame
        step_km = min(_CHECK_KM, frame.spacing_km / 4)
        first_km, last_km = self._shore_km() + CELL_RADIUS * frame.spacing_km
        lon, lat, heading_deg = line.at(np.arange(first_km, line.length_km - last_km, step_km))
        aside_m = np.full(len(lon), 1000 * step_km)
        sides = [WGS84.fwd(lon, lat, heading_deg + turn, aside_m)[:2] for turn in (-90, 90)]
        height_m = self.limits.height_m(*np.hstack([(lon, lat), *sides])).reshape(3, -1)
        dry = ~(height_m < 0).all(axis=0)
        return frame.cell(lon[dry], lat[dry])


def _with_waypoints(lon: Array, lat: Array) -> Polyline:
    """With points added along the great circle of each long leg, and none repeated."""
    xyz, legs_km = to_xyz_km(lon, lat), distance_km(lon[:-1], lat[:-1], lon[1:], lat[1:])
    places = [np.array([[lon[0], lat[0]]])]
    for at in np.flatnonzero(legs_km > 1e-6):
        pieces = int(np.ceil(legs_km[at] / _LONGEST_LEG_KM))
        turned = np.arange(1, pieces)[:, None] / pieces * legs_km[at] / EARTH_RADIUS_KM
        between = np.sin(legs_km[at] / EARTH_RADIUS_KM - turned) * xyz[at]
        places += [np.transpose(to_lon_lat(between + np.sin(turned) * xyz[at + 1]))]
        places += [np.array([[lon[at + 1], lat[at + 1]]])]
    return Polyline.through(*np.concatenate(places).T)
