"""A corridor's routes: found, scored as cables, named and audited."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from marineguard_pipeline.cables.geometry import map_lines
from marineguard_pipeline.cables.network import STATION_KM
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES
from marineguard_pipeline.core.schemas.routing import (
    DIVERSE,
    RECOMMENDED,
    ROUTE_AUDIT,
    ROUTES,
    SHORTEST,
)
from marineguard_pipeline.core.study.routing import Corridor
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.features.surroundings import Surroundings
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.routing.audit import Auditor
from marineguard_pipeline.routing.choice import named_routes, new_lines, prices_gbp, whole_life_gbp
from marineguard_pipeline.routing.diversity import shared_rate
from marineguard_pipeline.routing.field import Field, Sampling, risk_field
from marineguard_pipeline.routing.frame import end_points
from marineguard_pipeline.routing.front import candidates, diverse_candidates, shortest_line
from marineguard_pipeline.routing.learned import Learned
from marineguard_pipeline.routing.limits import Limits
from marineguard_pipeline.routing.passage import find_passage
from marineguard_pipeline.routing.router import Router
from marineguard_pipeline.routing.scoring import Scored, as_cables, score
from marineguard_pipeline.routing.screening import screen
from marineguard_pipeline.routing.shores import check_ends
from marineguard_pipeline.routing.turns import LEAST_TURN_DEG, turns_deg
from marineguard_pipeline.sources.relief import Relief


@dataclass(frozen=True)
class Sea:
    """All that the router needs of a built study."""

    study: Study
    limits: Limits
    relief: Relief
    cables: pd.DataFrame
    """The stations of the study's cables, with `cable` and `in_service`."""
    model: RiskModel
    level: float
    """The register's faults over the prior's."""
    surround: Callable[[gpd.GeoDataFrame, pd.DataFrame], Surroundings]
    """The sources, for lines and for the points that will be asked about."""


@dataclass(frozen=True)
class Plan:
    corridor: Corridor
    routes: gpd.GeoDataFrame
    audit: pd.DataFrame
    scored: dict[str, Scored]
    """By the route's name."""
    sea: Sea
    field: Field | None = None
    screening: pd.DataFrame | None = None


def plan_corridor(corridor: Corridor, sea: Sea) -> Plan:
    study, settings, kind = sea.study, sea.study.routing, _kind(corridor, sea.study)
    named_cable = _named_cable(corridor, sea.cables)
    check_ends(corridor, sea.limits, sea.relief, settings.landing_reach_km)
    passage = find_passage(corridor, sea.limits, settings)
    router = Router(passage, sea.limits, settings.rules.turn_deg)
    shortest, sampling = shortest_line(router), Sampling.of(passage)
    direct = as_cables([Polyline.through(*end_points(corridor))], kind)
    around = sea.surround(direct, sampling.points)
    laid = sea.cables[sea.cables.in_service]
    learned = Learned(sea.model, sea.level)
    field = risk_field(passage, sampling, around, learned, laid, study, kind == "power")
    budget_km, farthest_km = (
        shortest.length_km * (1 + pct / 100) for pct in (settings.detour_pct, settings.farthest_pct)
    )
    build_gbp, repairs_gbp = prices_gbp(study, kind)
    lines = candidates(router, field, shortest, budget_km, repairs_gbp / build_gbp)
    lines = new_lines([shortest, *(line for line in lines if line.length_km <= farthest_km)], [])
    found = score(lines, kind, around, sea.model, study)
    other = _kept_from(named_routes(found, study, kind), named_cable)
    shared = shared_rate(sampling.points, field.rates, other, settings)
    lines = new_lines(diverse_candidates(router, field, shared, shortest, farthest_km), found)
    found += score(lines, kind, around, sea.model, study) if lines else []
    # A line that was sought for its diversity may also turn out the safer one.
    scored = named_routes(found, study, kind)
    other = _kept_from(scored, named_cable)
    scored[DIVERSE] = min(found, key=lambda route: _shared_faults(route, other, study))
    return Plan(corridor, *_tables(corridor, scored, other, sea), scored, sea, field=field)


def screen_corridor(corridor: Corridor, sea: Sea, nodes: pd.DataFrame) -> Plan:
    """By the paper's method, which knows no detour budget and steers by no hard limit."""
    study, kind = sea.study, _kind(corridor, sea.study)
    named_cable = _named_cable(corridor, sea.cables)
    shortest, screened, table = screen(corridor, nodes, study.routing.screening)
    lines = new_lines([shortest, screened], [])
    points = np.hstack([line.points(1) for line in lines])
    around = sea.surround(as_cables(lines, kind), pd.DataFrame(points.T, columns=["lon", "lat"]))
    found = score(lines, kind, around, sea.model, study)
    stations = found[-1].stations
    near = sea.limits.exclusion_near(
        stations.lon.to_numpy(), stations.lat.to_numpy(), STATION_KM / 2
    )
    if near.max() >= 0:
        raise InputError(
            f"{corridor.name}: the screened route meets the exclusion "
            f"{sea.limits.exclusions.index[near.max()]}, and the paper's screening cannot go round "
            "it. Use the default method, or leave the exclusion out."
        )
    scored = {SHORTEST: found[0], RECOMMENDED: found[-1]}
    other = _kept_from(scored, named_cable)
    return Plan(corridor, *_tables(corridor, scored, other, sea), scored, sea, screening=table)


def _kind(corridor: Corridor, study: Study) -> str:
    return corridor.kind or study.sources.cables.kind


def _named_cable(corridor: Corridor, cables: pd.DataFrame) -> pd.DataFrame | None:
    if corridor.diverse_from is None:
        return None
    names = {name.casefold(): name for name in cables.cable.unique()}
    wanted = corridor.diverse_from.strip().casefold()
    if wanted in names:
        return cables[cables.cable == names[wanted]]
    near = difflib.get_close_matches(wanted, names, n=1)
    remedy = f"Did you mean {names[near[0]]}?" if near else "Use a name from cable_risk.csv."
    raise InputError(f"{corridor.name}: the study has no cable {corridor.diverse_from!r}. {remedy}")


def _kept_from(scored: dict[str, Scored], named_cable: pd.DataFrame | None) -> Places:
    """What the diverse route keeps away from."""
    stations = scored[RECOMMENDED].stations if named_cable is None else named_cable
    return Places(stations.lon, stations.lat)


def _shared_faults(route: Scored, other: Places, study: Study) -> float:
    stations = route.stations
    rate = shared_rate(stations, stations[CAUSE_RATES].to_numpy(), other, study.routing)
    return float(rate @ stations.length_km)


def _tables(
    corridor: Corridor, scored: dict[str, Scored], other: Places, sea: Sea
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    study, shortest = sea.study, scored[SHORTEST]
    auditor = Auditor(sea.cables[sea.cables.in_service], study.routing)
    rows, audits = [], []
    for name, route in scored.items():
        audit = auditor.audit(route.line, route.stations)
        breaches = audit[audit.breach.astype(bool)]
        audits.append(audit.assign(corridor=corridor.name, route=name))
        rows.append(
            route.total.to_dict()
            | {
                "route": name,
                "detour_pct": 100 * (route.line.length_km / shortest.line.length_km - 1),
                "risk_cut_pct": 100 * (1 - route.faults_per_year / shortest.faults_per_year),
                "chance_beats_shortest": (route.draws < shortest.draws).mean(),
                "whole_life_gbp": round(whole_life_gbp(route, study, _kind(corridor, study))),
                "shared_faults_per_year": _shared_faults(route, other, study),
                "alter_courses": (np.abs(turns_deg(route.line)) >= LEAST_TURN_DEG).sum(),
                "crossings": (audit.rule == "crossing").sum(),
                "breaches": len(breaches),
                "breach_km": (breaches.to_kp_km - breaches.from_kp_km).sum(),
            }
        )
    table = pd.DataFrame(rows).assign(
        corridor=corridor.name,
        model=sea.model.name,
        shared_with=corridor.diverse_from or RECOMMENDED,
    )
    lines = map_lines([route.line for route in scored.values()])
    routes = gpd.GeoDataFrame(ROUTES.conform(table), geometry=lines, crs=4326)
    return routes, ROUTE_AUDIT.conform(pd.concat(audits))
