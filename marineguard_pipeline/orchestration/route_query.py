"""Plans a corridor from a built store. It writes nothing there, and trains nothing."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import BRANCHES, STATIONS
from marineguard_pipeline.core.schemas.risk import PRIOR
from marineguard_pipeline.core.store import Store, read_json
from marineguard_pipeline.core.study.load import explain
from marineguard_pipeline.core.study.routing import Corridor, RoutingSettings
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.graph.format import load_graph
from marineguard_pipeline.orchestration.pipeline import open_ledger, require_fresh
from marineguard_pipeline.orchestration.step import Reader
from marineguard_pipeline.orchestration.surroundings import along_cables, along_route
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.routing.exclusions import read_exclusions
from marineguard_pipeline.routing.limits import Limits
from marineguard_pipeline.routing.passage import check_size
from marineguard_pipeline.routing.plan import Plan, Sea, plan_corridor, screen_corridor
from marineguard_pipeline.routing.screening import scored_nodes
from marineguard_pipeline.sources.rasters import open_elevation


def query(
    study: Study,
    store: Store,
    written: dict[str, Any],
    detour_pct: float | None,
    exclude: list[Path],
) -> Plan:
    """`written` holds a corridor's keys, as a study file would."""
    exclusions = [*(study.routing.exclusions or ()), *map(str, exclude)] or None
    changes = {"detour_pct": detour_pct, "exclusions": exclusions}
    try:
        corridor = Corridor.model_validate(written)
        settings = RoutingSettings.model_validate(
            dict(study.routing) | {key: v for key, v in changes.items() if v is not None}
        )
    except ValidationError as error:
        raise InputError(" ".join(map(explain, error.errors()))) from None
    check_size(corridor, settings)
    ledger = open_ledger(study, store)
    require_fresh(ledger, ["as_of", "register"])
    changed = study.model_copy(update={"routing": settings})
    return plan(replace(ledger.reader, study=changed), corridor)


def plan(reader: Reader, corridor: Corridor) -> Plan:
    if reader.study.follows_paper:
        sea = open_sea(reader)
        return screen_corridor(corridor, sea, _nodes(reader, sea.model))
    check_size(corridor, reader.study.routing)
    return plan_corridor(corridor, open_sea(reader))


def open_sea(reader: Reader) -> Sea:
    study, stored = reader.study, along_cables(reader)
    bathymetry, branches = study.sources.bathymetry, reader.read(BRANCHES, "cables")
    limits = Limits(
        [open_elevation(path, bathymetry) for path in reader.local(bathymetry.path)],
        read_exclusions(reader.local(study.routing.exclusions)),
        study.routing.steepest_deg,
    )
    stations = reader.read(STATIONS, "cables")
    stations["cable"] = branches.cable.astype("category").array[stations.branch_id]
    stations["in_service"] = in_service(reader, branches)[stations.branch_id]
    registered = read_json(reader.folder("register") / "total.json")["faults_per_year"]
    return Sea(
        study=study,
        limits=limits,
        relief=stored.relief,
        cables=stations,
        model=RiskModel.load(reader.folder("risk_model")),
        level=registered / reader.read(PRIOR, "prior").faults_per_year.sum(),
        surround=partial(along_route, reader, stored),
    )


def in_service(reader: Reader, branches: pd.DataFrame) -> Mask:
    retired = (branches.retired_year < reader.as_of.year).fillna(False)
    return np.asarray(~branches.is_planned & ~retired, bool)


def _nodes(reader: Reader, model: RiskModel) -> pd.DataFrame:
    segments = Network.load(reader.folder("cables")).segments
    prior_rate = reader.read(PRIOR, "prior").faults_per_year / segments.length_km
    factors = model.factors(prior_rate, lambda: load_graph(reader.folder("graph")))
    rates = factors * prior_rate.to_numpy()
    return scored_nodes(segments, rates, model, reader.study.risk.design_life_years)
