"""The water that joins a corridor's ends, on a grid that is widened until it holds them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import distance_km
from marineguard_pipeline.core.study.routing import Corridor, RoutingSettings
from marineguard_pipeline.routing.frame import MAX_CELLS, Frame, direct_km, end_points, spacing_for
from marineguard_pipeline.routing.limits import BEYOND, OPEN, Limits
from marineguard_pipeline.routing.search import Cell, Costs, cost_from
from marineguard_pipeline.routing.shores import Shores

_USUAL_CELLS, _MORE_CELLS, _MOST_CELLS = 600_000, 2_000_000, 0.99 * MAX_CELLS
_LONGEST_KM = 35_000
# The first grid allows for a shortest route this much longer than the great circle.
_FIRST_GUESS = 1.05


@dataclass(frozen=True)
class Passage:
    corridor: Corridor
    frame: Frame
    water: Mask
    """[rows, columns] The open cells that a route within the farthest detour could use."""
    entries: tuple[Cell, Cell]
    """Where each end meets that water."""
    ahead_km: Array
    """[rows, columns] By sea to the second entry."""
    length_km: float
    """Of the shortest path over the grid, with the shore ends."""


def check_size(corridor: Corridor, settings: RoutingSettings) -> None:
    """Refuses, before any work, ends that are too near or far and a grid that is too large."""
    reach_km = _first_reach_km(corridor, settings)
    if corridor.spacing_km:
        Frame.around(corridor, reach_km, corridor.spacing_km)


def _first_reach_km(corridor: Corridor, settings: RoutingSettings) -> float:
    return _FIRST_GUESS * (1 + settings.farthest_pct / 100) * direct_km(corridor)


def find_passage(corridor: Corridor, limits: Limits, settings: RoutingSettings) -> Passage:
    """Widens the grid until it holds the shortest way by sea, and the detours from it."""
    direct, stretch = direct_km(corridor), 1 + settings.farthest_pct / 100
    reach_km, cells, passage = _first_reach_km(corridor, settings), float(_USUAL_CELLS), None
    finest_km = max(0.01, min(grid.cell_km for grid in limits.elevation) / 20)
    while True:
        spacing_km = corridor.spacing_km or max(finest_km, spacing_for(corridor, reach_km, cells))
        frame = Frame.around(corridor, reach_km, spacing_km)
        lon, lat = frame.lon_lat(*np.indices(frame.shape))
        away_km = [distance_km(lon, lat, *end) for end in np.transpose(end_points(corridor))]
        inside = np.pad((away_km[0] + away_km[1] <= reach_km)[1:-1, 1:-1], 1)
        kinds = limits.chart(frame, inside)
        shores = Shores(corridor, frame, limits, away_km, settings.landing_reach_km)
        if entries := shores.entries(kinds == OPEN):
            passage = _measured(corridor, frame, kinds == OPEN, entries, away_km, stretch)
            if passage.length_km * stretch <= reach_km or reach_km >= _LONGEST_KM:
                return passage
            reach_km = min(1.02 * stretch * passage.length_km, _LONGEST_KM)
            at_this_spacing = (spacing_for(corridor, reach_km, 1) / spacing_km) ** 2
            cells = max(cells, min(_MORE_CELLS, at_this_spacing))
        elif passage:
            # The wider grid is coarser, and has closed a strait.
            return passage
        elif reach_km < _LONGEST_KM and shores.entries(np.isin(kinds, (OPEN, BEYOND))):
            reach_km = min(direct + 4 * (reach_km - direct), _LONGEST_KM)
            cells = max(cells, _MORE_CELLS)
        elif cells < _MOST_CELLS and spacing_km > finest_km and not corridor.spacing_km:
            cells = _MOST_CELLS
        else:
            raise InputError(f"{corridor.name}: there is no passage. {shores.obstacle(kinds)}")


def length_costs(frame: Frame, is_open: Mask) -> Costs:
    """Length alone, over the open cells."""
    return Costs.plain(np.where(is_open, 1, np.inf), frame.widths, frame.spacing_km)


def _measured(
    corridor: Corridor,
    frame: Frame,
    is_open: Mask,
    entries: tuple[Cell, Cell],
    away_km: list[Array],
    stretch: float,
) -> Passage:
    costs = length_costs(frame, is_open)
    with ThreadPoolExecutor() as pool:
        behind_km, ahead_km = pool.map(partial(cost_from, costs), entries)
    shores_km = away_km[0][entries[0]] + away_km[1][entries[1]]
    length_km = float(ahead_km[entries[0]] + shores_km)
    # The cells beside a path belong to it too, since its moves touch their corners.
    water = behind_km + ahead_km + shores_km <= stretch * length_km + 4 * frame.spacing_km
    return Passage(corridor, frame, water, entries, ahead_km, length_km)
