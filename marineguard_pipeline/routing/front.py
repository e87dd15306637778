"""Candidate lines, from the shortest to the safest, by giving risk more and more weight."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import ndimage

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.routing.field import Field
from marineguard_pipeline.routing.frame import Frame
from marineguard_pipeline.routing.passage import length_costs
from marineguard_pipeline.routing.router import Router
from marineguard_pipeline.routing.search import REACH, Costs

# What all the shortest route's faults are worth, in lengths of that route.
_WORTHS = (0.02, 0.08, 0.3, 1.2, 5.0, 25.0)
_DIVERSE_WORTHS = (0.3, 3.0)
_OWN_RISK_SHARE = 0.1
_REFINEMENTS = 3
_THREADS = 4
# Such moves overstate a length by 0.13% at most, so the right side of an island is chosen.
_SHORTEST_REACH = 10
# With more of the detour budget left over than this, there is a gap in the front.
_UNUSED_SHARE = 0.1
_LEAST_HEED = 0.5
# What a change of course must save, in cells.
_TAUT, _SURVEYABLE = 0.005, 0.2


def shortest_line(router: Router) -> Polyline:
    """Under the hard limits alone."""
    passage = router.passage
    frame = passage.frame
    costs = length_costs(frame, passage.water)
    if line := router.route(costs, _TAUT, _SHORTEST_REACH):
        return line
    raise InputError(
        f"{passage.corridor.name}: there is no passage. Land narrower than the grid's cells of "
        f"{figure(frame.spacing_km, 2)} km lies across the way. Set a finer spacing."
    )


def candidates(
    router: Router, field: Field, shortest: Polyline, budget_km: float, economic_weight: float
) -> list[Polyline]:
    """Lines that minimise length × (1 + weight × rate), for a ladder of weights.

    At `economic_weight`, that is the cost of building and repairing, in kilometres of cable.
    """
    rate = field.rates.sum(axis=1)
    weights = [*np.divide(_WORTHS, _mean_along(field, rate, shortest)), economic_weight]
    costs = partial(_weighted_costs, field, rate)
    found = _ladder(router, costs, weights, budget_km, _REFINEMENTS)
    lines = [shortest, *found.values()]
    within = max((line for line in lines if line.length_km <= budget_km), key=lambda x: x.length_km)
    beyond = [weight for weight, line in found.items() if line.length_km > budget_km]
    if beyond and budget_km - within.length_km > _UNUSED_SHARE * (budget_km - shortest.length_km):
        # At some weight the line jumps to the far side of a hazard, and past the budget. Held to
        # that side and given less weight, it may fit; no weight alone would find that line.
        frame, weight = field.passage.frame, min(beyond)
        barred = _cells_from(frame, found[weight]) > _cells_from(frame, within) + REACH
        costs = partial(_held_costs, field, rate, barred, weight)
        held = _ladder(router, costs, [0.2 * weight, 0.6 * weight], budget_km, _REFINEMENTS)
        lines += [line for line in held.values() if line.length_km <= budget_km]
    return lines[1:]


def diverse_candidates(
    router: Router, field: Field, shared: Array, shortest: Polyline, budget_km: float
) -> list[Polyline]:
    """Lines within the budget that avoid the shared rate, and still heed the rest of the risk."""
    rate = shared + _OWN_RISK_SHARE * field.rates.sum(axis=1)
    weights = np.divide(_DIVERSE_WORTHS, _mean_along(field, rate, shortest)).tolist()
    found = _ladder(router, partial(_weighted_costs, field, rate), weights, budget_km, 1)
    return [line for line in found.values() if line.length_km <= budget_km]


def _weighted_costs(field: Field, rate: Array, weight: float) -> Costs:
    return field.ruled._replace(per_km=field.on_grid(1 + weight * rate))


def _held_costs(
    field: Field, rate: Array, barred: Mask, full_weight: float, weight: float
) -> Costs:
    """The rules give way a little with the risk, so that the line can be drawn more taut."""
    costs = _weighted_costs(field, rate, weight)
    costs.per_km[barred] = np.inf
    heeded = np.float32(np.clip(weight / full_weight, _LEAST_HEED, 1))
    return costs._replace(surcharge=costs.surcharge * heeded)


def _cells_from(frame: Frame, line: Polyline) -> Array:
    away = np.ones(frame.shape, bool)
    away[frame.cell(*line.points(frame.spacing_km))] = False
    return ndimage.distance_transform_edt(away)


def _mean_along(field: Field, rate: Array, line: Polyline) -> float:
    frame = field.passage.frame
    along = field.on_grid(rate, np.nan)[frame.cell(*line.points(frame.spacing_km))]
    return max(float(np.nanmean(along)), 1e-12)


def _ladder(
    router: Router,
    costs: Callable[[float], Costs],
    weights: list[float],
    budget_km: float,
    rounds: int,
) -> dict[float, Polyline]:
    """Each further round closes in on the weight whose line just keeps within the budget."""
    found: dict[float, Polyline] = {}
    with ThreadPoolExecutor(_THREADS) as pool:
        for _ in range(1 + rounds):
            lines = pool.map(lambda weight: router.route(costs(weight), _SURVEYABLE), weights)
            found |= {weight: line for weight, line in zip(weights, lines, strict=True) if line}
            tried = sorted(weight for weight in found if weight > 0)
            fits = [weight for weight in tried if found[weight].length_km <= budget_km]
            if not tried or fits[-1:] == tried[-1:]:
                break
            low = fits[-1] if fits else tried[0] / 30
            weights = np.geomspace(low, min(w for w in tried if w > low), 4)[1:-1].tolist()
    return found
