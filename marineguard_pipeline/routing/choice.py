"""Which of the scored lines are kept, and under which names."""

import numpy as np

from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.core.schemas.routing import RECOMMENDED, SHORTEST
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.routing.scoring import Scored

# An alternative is listed when it has this much fewer faults than the last one listed.
_WORTH_LISTING = 0.02


def named_routes(found: list[Scored], study: Study, kind: str) -> dict[str, Scored]:
    """A line that is longer than another and no safer gets no name."""
    front: list[Scored] = []
    for route in sorted(found, key=lambda route: route.line.length_km):
        if not front or route.faults_per_year < front[-1].faults_per_year:
            front.append(route)
    budget_km = front[0].line.length_km * (1 + study.routing.detour_pct / 100)
    named = {
        SHORTEST: front[0],
        RECOMMENDED: [route for route in front if route.line.length_km <= budget_km][-1],
        "cheapest": min(front, key=lambda route: whole_life_gbp(route, study, kind)),
        "safest": front[-1],
    }
    rest: list[Scored] = []
    for route in front:
        listed = [other.faults_per_year for other in (*named.values(), *rest)]
        if np.abs(np.array(listed) / route.faults_per_year - 1).min() > _WORTH_LISTING:
            rest.append(route)
    return named | {f"alternative_{number}": route for number, route in enumerate(rest, 1)}


def new_lines(lines: list[Polyline], found: list[Scored]) -> list[Polyline]:
    """Those not yet found, each once, so that no line is scored twice or set against itself."""
    kept = [route.line for route in found]
    for line in lines:
        if not any(_same(line, other) for other in kept):
            kept.append(line)
    return kept[len(found) :]


def _same(one: Polyline, other: Polyline) -> bool:
    places = (one.lon, one.lat), (other.lon, other.lat)
    return len(one.lon) == len(other.lon) and np.allclose(*places, rtol=0, atol=1e-6)


def prices_gbp(study: Study, kind: str) -> tuple[float, float]:
    """In pounds: of a kilometre of cable, and of one fault a year over the design life."""
    repair_gbp = getattr(study.risk, f"{kind}_repair_gbp")
    build_gbp = getattr(study.routing, f"{kind}_build_gbp_per_km")
    return build_gbp, repair_gbp * study.risk.design_life_years


def whole_life_gbp(route: Scored, study: Study, kind: str) -> float:
    return float(np.dot(prices_gbp(study, kind), (route.line.length_km, route.faults_per_year)))
