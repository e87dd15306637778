"""What moved each segment's rate, found by going from the old inputs to the new a kind at a time.

A rate is the prior times the model's factor. Today's model and settings on the old data give the
model's part. Then the coverage becomes today's, and last the hazards' own values.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.schemas.features import COVERAGE, FEATURES
from marineguard_pipeline.core.schemas.traffic import SHIP_CLASSES

_SHAKEN = ("failures_per_year", "flows_per_year", "instability")
_SLOPE_FAILURES = (*_SHAKEN, "drained_instability")
_HEARD = (
    *("anchoring_per_km2_year", "transits_per_km_year", "trawling_h_per_km2_year"),
    *(f"crossings_{size}_per_km_year" for size in SHIP_CLASSES),
    *("draught_m", "speed_kn"),
)
# Features that hold a number even where their source does not reach, or are worked out from it.
_RESTING_ON = {
    "bathymetry": ("coast_km", "inland_km", *_SLOPE_FAILURES),
    "sediment": _SLOPE_FAILURES,
    "currents": ("drained_instability", "instability"),
    "earthquakes": _SHAKEN,
}
_COVERAGE = ("ais_observed_h", *(f"covered_{source}" for source in COVERAGE))
_SHAPED_BY = {
    "prior.slope.": _SLOPE_FAILURES,
    "traffic.": (*_HEARD, "covered_ais"),
}
_METRES = {"kp_km": 3, "length_km": 3, "lon": 5, "lat": 5}


@dataclass(frozen=True)
class Edition:
    """One register, and what it was worked out from."""

    segments: pd.DataFrame
    """With `faults_per_year`, and the prior's own `prior_per_year`."""
    stations: pd.DataFrame
    """Each one's cable, branch and place, and its features."""

    @property
    def factor(self) -> Array:
        rate, prior = self.segments[["faults_per_year", "prior_per_year"]].to_numpy().T
        return np.divide(rate, prior, out=np.ones_like(rate), where=prior > 0)


PLACE = ["cable", "branch", *_METRES]


def edition_of(
    network: Network, register: pd.DataFrame, prior: pd.DataFrame, station_features: pd.DataFrame
) -> Edition:
    segments = register[["segment_id", *PLACE, "faults_per_year"]]
    stations = network.stations.join(network.branches[["cable", "branch"]], on="branch_id")
    return Edition(
        pd.DataFrame(segments).assign(prior_per_year=prior.faults_per_year),
        stations[PLACE].join(station_features),
    )


def rows_among(places: pd.DataFrame, others: pd.DataFrame) -> Indices:
    """For each segment or station, the row of the other table that is the same one, or -1."""
    here, there = (table[PLACE].round(_METRES) for table in (places, others))
    found = here.merge(there.assign(row=np.arange(len(there))), "left", PLACE)
    return found["row"].fillna(-1).to_numpy(int)


def shaped_by(settings: Collection[str]) -> set[str]:
    """The features that these settings change, whatever the data."""
    return {
        feature
        for section, features in _SHAPED_BY.items()
        if any(setting.startswith(section) for setting in settings)
        for feature in features
    }


def data_drivers(
    before: Edition,
    after: Edition,
    network: Network,
    prior_of: Callable[[pd.DataFrame], Array],
    held_factor: Array,
    remade: Collection[str] = (),
) -> pd.DataFrame:
    """`hazard_per_year` and `coverage_per_year` of each of today's segments.

    `prior_of` is today's prior, from stations' features. `held_factor` is what today's model makes
    of each old segment on the old data, or NaN. A change in a `remade` feature is the model's.
    """
    now = after.stations[FEATURES.names]
    then = _features_then(before, after, remade)
    covered = _with_coverage_of(then, now)
    old_data, new_coverage, new_data = (prior_of(features) for features in (then, covered, now))
    row = rows_among(after.segments, before.segments)
    factor = np.append(held_factor, np.nan)[row]
    factor = np.where(np.isnan(factor), after.factor, factor)
    old_prior = np.where(row < 0, old_data, before.segments.prior_per_year.to_numpy()[row])
    moves = np.array([new_data - new_coverage, new_coverage - old_data, old_data - old_prior])
    moves[abs(moves) <= 1e-12 * new_data] = 0

    # A learned model answers to the data as well. That is shared out as the prior's moves are.
    answer = (after.factor - factor) * after.segments.prior_per_year.to_numpy()
    weights = abs(moves)
    recovered = network.mean_per_segment(_differs(then, covered)) > 0
    still = weights.sum(axis=0) == 0
    weights[0, still], weights[1, still] = ~recovered[still], recovered[still]
    hazard, coverage, _ = factor * moves + answer * weights / weights.sum(axis=0)
    return pd.DataFrame({"hazard_per_year": hazard, "coverage_per_year": coverage})


def _features_then(before: Edition, after: Edition, remade: Collection[str]) -> pd.DataFrame:
    """At today's stations. What has no earlier value to compare keeps today's."""
    row = rows_among(after.stations, before.stations)
    then = after.stations[FEATURES.names].copy()
    for name in set(then) & set(before.stations) - set(remade):
        then[name] = np.where(row < 0, then[name], before.stations[name].to_numpy()[row])
    return then


def _with_coverage_of(then: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """The old values wherever both are known, and today's where a source came or went."""
    taken = then.isna() != now.isna()
    taken[list(_COVERAGE)] = True
    for source, features in _RESTING_ON.items():
        flipped = then[f"covered_{source}"] != now[f"covered_{source}"]
        for name in features:
            taken[name] |= flipped
    return pd.DataFrame({name: np.where(taken[name], now[name], then[name]) for name in now})


def _differs(first: pd.DataFrame, second: pd.DataFrame) -> Array:
    return (first[list(_COVERAGE)] != second[list(_COVERAGE)]).any(axis=1).to_numpy(float)
