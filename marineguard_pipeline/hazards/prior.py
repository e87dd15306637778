"""The label-free model: each segment's rate by cause, integrated over its stations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.schemas.features import COVERAGE
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES, CAUSES, PRIOR
from marineguard_pipeline.core.study.prior import PriorSettings
from marineguard_pipeline.hazards.causes import cause_rates, cause_spreads
from marineguard_pipeline.hazards.reasons import reasons
from marineguard_pipeline.hazards.site import Protection, Site


def at_sea(features: pd.DataFrame, accuracy_km: float) -> Mask:
    """Where the true route may be in water, however the line is drawn."""
    return features.inland_km.to_numpy() <= 2 * accuracy_km


def site_of(
    network: Network,
    station_features: pd.DataFrame,
    settings: PriorSettings,
    protection: Protection | None = None,
) -> Site:
    is_power = (network.branches.kind == "power").to_numpy()[network.stations.branch_id]
    return Site(
        station_features, protection or Protection.unknown(len(is_power)), is_power, settings
    )


def faults_per_year(network: Network, site: Site, accuracy_km: float) -> Array:
    """[segments, CAUSES]"""
    return network.overlap_km @ cause_rates(site, at_sea(site.features, accuracy_km))


def segment_prior(network: Network, site: Site, accuracy_km: float) -> pd.DataFrame:
    rates, spreads = _integrated(network, site, accuracy_km)
    spread = _spread_of_sum(rates, spreads)
    if site["covered_ais"].any():
        # AIS can shift weight to a cause with a wider range, but it never makes us know less.
        unheard = replace(site, features=site.features.assign(covered_ais=False))
        spread = np.minimum(spread, _spread_of_sum(*_integrated(network, unheard, accuracy_km)))
    coverage = {
        f"coverage_{source}": network.mean_per_segment(site[f"covered_{source}"]).round(6)
        for source in COVERAGE
    }
    prior = pd.DataFrame(
        {
            "segment_id": network.segments.segment_id,
            "faults_per_year": rates.sum(axis=1),
            "spread": spread,
            **dict(zip(CAUSE_RATES, rates.T, strict=True)),
            **{f"{cause}_spread": spreads[:, at] for at, cause in enumerate(CAUSES)},
            "burial_m": network.mean_per_segment(site.burial_m).round(3),
            **coverage,
        }
    )
    return PRIOR.conform(
        prior.assign(reasons=reasons(network, site, prior, at_sea(site.features, accuracy_km)))
    )


def _integrated(network: Network, site: Site, accuracy_km: float) -> tuple[Array, Array]:
    """Rates and spreads by cause. One cause's errors are the same all along a segment."""
    rates = cause_rates(site, at_sea(site.features, accuracy_km))
    totals = network.overlap_km @ rates
    weighted = network.overlap_km @ (rates * cause_spreads(site))
    return totals, np.divide(weighted, totals, out=np.zeros_like(totals), where=totals > 0)


def _spread_of_sum(rates: Array, spreads: Array) -> Array:
    """Of the log-normal with the mean and variance of the sum of independent log-normal causes."""
    variance = (rates**2 * np.expm1(spreads**2)).sum(axis=1)
    return np.sqrt(np.log1p(variance / rates.sum(axis=1) ** 2))
