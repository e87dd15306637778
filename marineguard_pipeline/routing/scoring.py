"""Lines scored as cables, just as `assess` would score each of them."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from marineguard_pipeline.cables.network import lay_out
from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.core.schemas.cables import CABLE_LINES
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.features.points import point_features
from marineguard_pipeline.features.surroundings import Surroundings
from marineguard_pipeline.hazards.causes import cause_rates
from marineguard_pipeline.hazards.prior import site_of
from marineguard_pipeline.risk.assessment import rate_network
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.risk.register import build_register
from marineguard_pipeline.routing.chance import Worlds


@dataclass(frozen=True)
class Scored:
    line: Polyline
    total: pd.Series
    """Its row of `CABLE_RISK`."""
    stations: pd.DataFrame
    """`STATIONS`, with their depth and slopes, `can_be_buried`, and `CAUSE_RATES` per km."""
    draws: Array
    """Faults a year. A draw is the same possible world for every route."""
    segments: gpd.GeoDataFrame
    """Its rows of `RISK`."""

    @property
    def faults_per_year(self) -> float:
        return float(self.total.faults_per_year)


def as_cables(lines: list[Polyline], kind: str) -> gpd.GeoDataFrame:
    cables = gpd.GeoDataFrame(
        {"cable": list(map(str, range(len(lines)))), "kind": kind, "is_planned": True},
        geometry=[shapely.linestrings(line.lon, line.lat) for line in lines],
        crs=4326,
    )
    return CABLE_LINES.conform(cables.reindex(columns=CABLE_LINES.names))


def score(
    lines: list[Polyline], kind: str, around: Surroundings, model: RiskModel, study: Study
) -> list[Scored]:
    spacing_km, accuracy_km = study.segments.spacing_km, study.sources.cables.accuracy_km
    network, _ = lay_out(as_cables(lines, kind), around.relief, spacing_km, accuracy_km, "A route")
    at_stations = point_features(around, network.stations)
    features, prior, factors = rate_network(network, at_stations, around, model, study)
    register = build_register(network, features.depth_m, prior, factors, model, study.risk)
    site = site_of(network, at_stations, study.prior)
    factor = factors.mean(axis=0)[network.stations.segment_id, None]
    stations = network.stations.join(
        at_stations[["depth_m", "slope_deg", "slope_along_deg", "slope_across_deg"]]
    ).assign(can_be_buried=site.can_be_buried)
    stations[CAUSE_RATES] = cause_rates(site, np.ones(len(stations))) * factor
    totals, worlds, scored = register.cables.set_index("cable"), Worlds(study.seed), []
    for at, line in enumerate(lines):
        own = (network.segments.branch_id == at).to_numpy()
        along = stations[stations.branch_id == at].reset_index(drop=True)
        draws = worlds.faults_per_year(along, prior[own], factors[:, own])
        scored.append(Scored(line, totals.loc[str(at)], along, draws, register.segments[own]))
    return scored
