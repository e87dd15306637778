"""A route that the study has never seen, through the same features, prior and model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network, respace
from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.features.points import point_features
from marineguard_pipeline.features.surroundings import Surroundings
from marineguard_pipeline.graph.build import build_graph
from marineguard_pipeline.graph.format import Graph
from marineguard_pipeline.hazards.causes import cause_rates
from marineguard_pipeline.hazards.prior import at_sea, segment_prior, site_of
from marineguard_pipeline.hazards.protection import protect
from marineguard_pipeline.hazards.site import Site
from marineguard_pipeline.risk.burial import BurialPlan, BurialStudy, study_burial
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.risk.register import Register, build_register
from marineguard_pipeline.sources.kp_ranges import KpRange

# A route may clip the edge of the bathymetry by this share of its length.
_MOST_OUTSIDE_SHARE = 0.02
# Further inland than any shore end.
_FAR_INLAND_KM = 100
# A hundredth of familiar ground scores as strange, and it comes in stretches.
_MOST_STRANGE_SHARE = 0.1


@dataclass(frozen=True)
class Assessment:
    name: str
    simulated: bool
    register: Register
    burial: BurialStudy
    plan: BurialPlan | None
    warnings: list[str]


def assess_network(
    network: Network,
    file: Path,
    ranges: list[list[KpRange]],
    around: Surroundings,
    model: RiskModel,
    study: Study,
    spacing_km: float,
    target_years: float | None,
) -> Assessment:
    """`network` has the study's spacing, which its model learnt on; the result has `spacing_km`."""
    accuracy_km = study.sources.cables.accuracy_km
    at_stations = point_features(around, network.stations)
    warnings = _check_on_seabed(network.stations, at_stations, around, file, accuracy_km)
    features, assumed, graph = _as_models_see(network, at_stations, around, study)
    factors = model.factors(assumed.faults_per_year / network.segments.length_km, graph)
    ood = model.ood_scores(len(features), graph)
    warnings += _check_familiar(network.segments.length_km, ood)
    if spacing_km != study.segments.spacing_km:
        rated, network = network, respace(network, spacing_km, str(file))
        site = site_of(rated, at_stations, study.prior)
        carried = _carried_over(np.vstack([factors, ood]), rated, network, site, accuracy_km)
        factors, ood = carried[:-1], carried[-1]
        features = point_features(around, network.segments)
    cut, of_station, protection = protect(network, *ranges)
    site = site_of(cut, at_stations.iloc[of_station], study.prior, protection)
    prior = segment_prior(cut, site, accuracy_km)
    register = build_register(network, features.depth_m, prior, factors, model, study.risk, ood)
    burial = study_burial(cut, site, factors.mean(axis=0), accuracy_km, study.risk)
    plan = burial.plan(target_years) if target_years else None
    return Assessment(file.stem, study.simulated, register, burial, plan, warnings)


def rate_network(
    network: Network,
    at_stations: pd.DataFrame,
    around: Surroundings,
    model: RiskModel,
    study: Study,
) -> tuple[pd.DataFrame, pd.DataFrame, Array]:
    """The segments' features, their prior at the assumed burial, and the model's factors on it."""
    features, assumed, graph = _as_models_see(network, at_stations, around, study)
    factors = model.factors(assumed.faults_per_year / network.segments.length_km, graph)
    return features, assumed, factors


def _as_models_see(
    network: Network, at_stations: pd.DataFrame, around: Surroundings, study: Study
) -> tuple[pd.DataFrame, pd.DataFrame, Callable[[], Graph]]:
    """The graph is built only if a learned model asks for it."""
    features = point_features(around, network.segments)
    # The network learnt from cables of assumed burial, so that is what it is shown.
    site = site_of(network, at_stations, study.prior)
    assumed = segment_prior(network, site, study.sources.cables.accuracy_km)
    return features, assumed, cache(lambda: build_graph(network, features, assumed, around, study))


def _carried_over(
    factors: Array, rated: Network, other: Network, site: Site, accuracy_km: float
) -> Array:
    """The factors on other segments of the same stations, so that the total stays what it was."""
    rate = cause_rates(site, 1.0 * at_sea(site.features, accuracy_km)).sum(axis=1)
    shared = other.overlap_km * (rate / rated.stations.length_km.to_numpy()) @ rated.overlap_km.T
    return factors @ shared.T / shared.sum(axis=1)


def _check_familiar(length_km: pd.Series, ood_scores: Array) -> list[str]:
    strange_km = length_km[ood_scores > 1].sum()
    if strange_km <= _MOST_STRANGE_SHARE * length_km.sum():
        return []
    return [
        f"{strange_km:,.0f} km lie on ground unlike any that the model was trained on (ood_score "
        "above 1), where its rate is an extrapolation."
    ]


def _check_on_seabed(
    stations: pd.DataFrame,
    features: pd.DataFrame,
    around: Surroundings,
    file: Path,
    accuracy_km: float,
) -> list[str]:
    """Refuses a route that cannot be what was meant, and warns of what is merely odd."""
    outside = stations[~features.covered_bathymetry]
    outside_km = outside.length_km.sum()
    if outside_km > _MOST_OUTSIDE_SHARE * stations.length_km.sum():
        first = outside.iloc[0]
        raise InputError(
            f"{file}: {outside_km:,.0f} km of the route lie outside the study's bathymetry, from "
            f"KP {first.kp_km:,.0f} (latitude {first.lat:.2f}, longitude {first.lon:.2f}). Add "
            "bathymetry that covers it, or check that latitude and longitude are not swapped."
        )
    ends = stations.groupby("branch_id").nth([0, -1])
    lon, lat = ends.lon.to_numpy(), ends.lat.to_numpy()
    sea_km = around.relief.sea_km
    swapped_km = sea_km(lat, lon).max() if np.abs(lon).max() <= 90 else np.inf
    if sea_km(lon, lat).max() > _FAR_INLAND_KM >= swapped_km:
        raise InputError(
            f"{file}: the route ends far inland, and would not if read the other way round: "
            "latitude and longitude look swapped."
        )
    overland_km = stations.length_km[~at_sea(features, accuracy_km)].sum()
    if overland_km == stations.length_km.sum():
        raise InputError(f"{file}: the whole route is on land. Are latitude and longitude swapped?")
    findings = {
        f"{outside_km:,.1f} km lie outside the bathymetry, and are rated as shelf.": outside_km,
        f"{overland_km:,.1f} km run over land, where no hazard of the sea is counted.": overland_km,
    }
    return [finding for finding, length_km in findings.items() if length_km]
