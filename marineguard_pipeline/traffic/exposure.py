"""Traffic over each segment: the rates of the water around it, and its own crossings."""

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.schemas.traffic import SEGMENT_TRAFFIC, SHIP_CLASSES, SHIP_TYPES
from marineguard_pipeline.traffic.field import HOURS_PER_YEAR, TrafficField
from marineguard_pipeline.traffic.tracks import ship_class

_RATES = (
    "anchoring_per_km2_year",
    "transits_per_km_year",
    "trawling_h_per_km2_year",
    "draught_m",
    "speed_kn",
)
# Longer than any branch, so that a branch and a kilometre point make one number that sorts.
_BRANCH_KM = 1e6
CROSSED_BY = [*SHIP_TYPES, *SHIP_CLASSES]


def crossing_counts(stations: pd.DataFrame, crossings: pd.DataFrame) -> pd.DataFrame:
    """The ships of each type and class that crossed, by row of the stations."""
    begins = stations["branch_id"] * _BRANCH_KM + stations["kp_km"] - stations["length_km"] / 2
    order = np.argsort(begins.to_numpy())
    passed = crossings[crossings["kind"].isin(["transit", "slowdown", "trawling"])]
    along = passed["branch_id"] * _BRANCH_KM + passed["kp_km"]
    row, crossed = pd.factorize(order[np.searchsorted(begins - 1e-4, along, "right", order) - 1])
    ship_type = pd.Index(SHIP_TYPES).get_indexer(passed["ship_type"])
    size = ship_class(passed["length_m"].to_numpy(), ship_type)
    counts = np.zeros((len(crossed), len(CROSSED_BY)))
    for column in (ship_type, len(SHIP_TYPES) + size):
        np.add.at(counts, (row, column), 1)
    return pd.DataFrame(counts, crossed, CROSSED_BY)


def segment_traffic(
    stations: pd.DataFrame, field: TrafficField, crossed: pd.DataFrame
) -> pd.DataFrame:
    """`SEGMENT_TRAFFIC`. `crossed` is the sum of some `crossing_counts`."""
    here = field.at(stations["lon"], stations["lat"])
    segment_ids, segment = np.unique(stations["segment_id"], return_inverse=True)
    length_km, covered = stations["length_km"].to_numpy(), here["ais_covered"].to_numpy()

    def total(rows: Indices, weights: Array) -> np.ndarray:
        return np.bincount(rows, weights, len(segment_ids))

    def mean(name: str) -> Array:
        values = here[name].to_numpy(float)
        known_km = length_km * np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return total(segment, np.nan_to_num(values) * known_km) / total(segment, known_km)

    table = {
        "segment_id": segment_ids,
        "ais_coverage": mean("ais_covered"),
        **{name: mean(name) for name in ("ais_observed_h", *_RATES)},
    }
    per_year = covered * HOURS_PER_YEAR / here["ais_observed_h"].where(covered, 1).to_numpy()
    unknown, station = np.where(table["ais_coverage"] > 0, 0.0, np.nan), crossed.index.to_numpy()
    counts = {
        name: unknown + total(segment[station], per_year[station] * crossed[name].to_numpy())
        for name in CROSSED_BY
    }
    table["crossings_per_year"] = np.sum([counts[name] for name in SHIP_TYPES], axis=0)
    table |= {f"crossings_{name}_per_year": rate for name, rate in counts.items()}
    return SEGMENT_TRAFFIC.conform(pd.DataFrame(table))
