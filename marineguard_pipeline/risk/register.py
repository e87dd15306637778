"""The register of a network's segments, and the tables that are drawn from it."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from marineguard_pipeline.cables.geometry import segment_lines
from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.draws import Z95, even_normals, lognormal
from marineguard_pipeline.core.schemas.risk import (
    CABLE_RISK,
    CAUSE_RATES,
    CAUSES,
    INSPECTION,
    RISK,
    SENSITIVITY,
    Total,
)
from marineguard_pipeline.core.study.register import RegisterSettings
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.risk.ranges import kp_ranges, run_numbers, with_kp_ends

_DRAWS = 100
# Published rates of anchor incidents differ by orders of magnitude.
_INCIDENT_FACTOR = 10


@dataclass(frozen=True)
class Register:
    segments: gpd.GeoDataFrame
    cables: pd.DataFrame
    inspection: pd.DataFrame
    sensitivity: pd.DataFrame
    total: Total


def build_register(
    network: Network,
    depth_m: pd.Series,
    prior: pd.DataFrame,
    factors: Array,
    model: RiskModel,
    settings: RegisterSettings,
    ood_scores: Array | float = np.nan,
) -> Register:
    """`factors` is [draws, segments]: the model's rate over the prior's."""
    unseen = np.log(settings.pattern_range_factor) / Z95
    prior = prior.assign(**np.hypot(prior.filter(like="spread"), unseen))
    # The prior's constants err alike on every cable, unless records have fixed their level.
    errs_alike = network.segments.cable.factorize()[0] * model.level_is_recorded
    draws = _draws(prior, factors, errs_alike)
    factor, log_variance = factors.mean(axis=0), np.log(factors).var(axis=0)
    columns = {"faults_per_year": prior.faults_per_year * factor, **_interval(draws)}
    for cause, name in zip(CAUSES, CAUSE_RATES, strict=True):
        spread = np.sqrt(prior[f"{cause}_spread"] ** 2 + log_variance)
        columns[name] = prior[name] * factor
        columns[f"{name}_p05"] = columns[name] * lognormal(spread, -Z95)
        columns[f"{name}_p95"] = columns[name] * lognormal(spread, Z95)
    rows = network.segments.join(prior.drop(columns="segment_id"))
    rows = _described(
        rows.assign(**columns, depth_m=depth_m, model=model.name, ood_score=ood_scores)
    )
    segments = RISK.conform(gpd.GeoDataFrame(rows, geometry=segment_lines(network), crs=4326))
    low, high = _interval(draws.sum(axis=1, keepdims=True)).values()
    return Register(
        segments,
        _by_cable(network, segments, draws, settings),
        _inspection(segments, draws, settings),
        _sensitivity(segments),
        Total(
            model.name, segments.length_km.sum(), segments.faults_per_year.sum(), low[0], high[0]
        ),
    )


def _draws(prior: pd.DataFrame, factors: Array, group: Indices) -> Array:
    """[draws, segments] Faults a year. Each draw is one possible world, so that sums are too."""
    count = max(_DRAWS, len(factors))
    quantiles = np.tile(even_normals(count), (group.max() + 1, 1))
    normal = np.random.default_rng(0).permuted(quantiles, axis=1)
    mean, spread = prior.faults_per_year.to_numpy(), prior.spread.to_numpy()
    draws = np.empty((count, len(prior)))
    for k in range(count):
        draws[k] = mean * factors[k % len(factors)] * lognormal(spread, normal[group, k])
    return draws


def _interval(draws: Array) -> dict[str, Array]:
    low, high = np.quantile(draws, [0.05, 0.95], axis=0, method="hazen")
    return {"faults_per_year_p05": low, "faults_per_year_p95": high}


def _summed(segments: pd.DataFrame, draws: Array, group: Indices) -> tuple[pd.DataFrame, Array]:
    """Totals and their draws, for groups numbered from 0."""
    totals = segments[["length_km", "faults_per_year", *CAUSE_RATES]].groupby(group).sum()
    summed = draws @ csr_array((np.ones(len(group)), (np.arange(len(group)), group)))
    return _described(totals.assign(**_interval(summed))), summed


def _described(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        faults_per_1000km_year=1000 * rows.faults_per_year / rows.length_km,
        main_cause=np.take(CAUSES, rows[CAUSE_RATES].to_numpy().argmax(axis=1)),
    )


def _by_cable(
    network: Network, segments: pd.DataFrame, draws: Array, settings: RegisterSettings
) -> pd.DataFrame:
    totals, summed = _summed(segments, draws, segments.cable.factorize()[0])
    about = network.branches.drop_duplicates("cable")[["cable", "kind", "is_planned"]]
    cables = about.reset_index(drop=True).join(totals)
    rate, power = cables.faults_per_year, cables.kind == "power"
    days = np.where(power, settings.power_repair_days, settings.telecom_repair_days)
    cost_gbp = np.where(power, settings.power_repair_gbp, settings.telecom_repair_gbp)
    return CABLE_RISK.conform(
        cables.assign(
            return_period_years=1 / rate,
            design_life_probability=-np.expm1(-summed * settings.design_life_years).mean(axis=0),
            downtime_days_per_year=rate * days,
            repair_gbp_per_year=rate * cost_gbp,
        ).sort_values("faults_per_year", ascending=False, kind="stable")
    )


def _inspection(segments: pd.DataFrame, draws: Array, settings: RegisterSettings) -> pd.DataFrame:
    worst_first = segments.sort_values("faults_per_1000km_year", ascending=False, kind="stable")
    km_before = worst_first.length_km.cumsum() - worst_first.length_km
    listed = worst_first[km_before < settings.inspect_share * segments.length_km.sum()].sort_index()
    run = run_numbers(listed)
    totals, _ = _summed(listed, draws[:, listed.segment_id], run)
    ranges = kp_ranges(with_kp_ends(listed), run).join(totals)
    # A segment's reason speaks of its own main cause, so one that shares the range's comes first.
    listed = listed.assign(run=run, agrees=listed.main_cause == ranges.main_cause.to_numpy()[run])
    ranges = ranges.assign(
        uncertain=ranges.faults_per_year_p95
        >= settings.uncertain_ratio * ranges.faults_per_year_p05,
        reasons=listed.sort_values(["agrees", "faults_per_year"]).groupby("run").reasons.last(),
    )
    return INSPECTION.conform(ranges.sort_values("faults_per_year", ascending=False, kind="stable"))


def _sensitivity(segments: pd.DataFrame) -> pd.DataFrame:
    total = segments.select_dtypes(float).sum()
    ends = {
        cause: (total[name], total[f"{name}_p05"], total[f"{name}_p95"])
        for cause, name in zip(CAUSES, CAUSE_RATES, strict=True)
    }
    anchors = total.anchor_per_year
    incidents = f"anchor incidents ÷ and × {_INCIDENT_FACTOR}"
    ends[incidents] = (anchors, anchors / _INCIDENT_FACTOR, anchors * _INCIDENT_FACTOR)
    rows = [
        (varied, total.faults_per_year - own + low, total.faults_per_year - own + high)
        for varied, (own, low, high) in ends.items()
    ]
    return SENSITIVITY.conform(pd.DataFrame(rows, columns=SENSITIVITY.names))
