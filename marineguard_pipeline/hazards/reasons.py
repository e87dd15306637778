"""Why a segment's main cause is what it is, in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Mask
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES, CAUSES
from marineguard_pipeline.core.schemas.sources import SOILS
from marineguard_pipeline.hazards.causes import fishing_effort
from marineguard_pipeline.hazards.site import Site

# With less weight than this, AIS has not been heard for long enough to be the reason.
_TRUSTED_AIS = 0.5
_NEAR_KM = 30


def reasons(network: Network, site: Site, prior: pd.DataFrame, at_sea: Mask) -> list[str]:
    stations = {
        "at_sea": at_sea,
        "soil": site.soil,
        "effort": fishing_effort(site),
        "ais_weight": site.ais_weight,
        "burial_given": np.isfinite(site.protection.burial_m),
        **{
            name: site.known_or(name, 0)
            for name in ("flows_per_year", "failures_per_year", "slope_deg", "transits_per_km_year")
        },
        **{name: site[name] for name in ("lane_km", "anchorage_km", "coast_km")},
    }
    segments = prior.assign(**{name: network.mean_per_segment(v) for name, v in stations.items()})
    # The shallowest water is where nearly every cause acts.
    overlap = network.overlap_km
    segments["depth_m"] = np.minimum.reduceat(site.depth_m[overlap.indices], overlap.indptr[:-1])
    main = np.take(CAUSES, prior[CAUSE_RATES].to_numpy().argmax(axis=1))
    return [_reason(cause, row) for cause, row in zip(main, segments.itertuples(), strict=True)]


def _reason(cause: str, here: Any) -> str:
    if here.at_sea < 0.5:
        return "Drawn mostly over land, where only faults of the cable itself are counted."
    if here.coverage_bathymetry < 0.5:
        return f"Outside the bathymetry: {here.depth_m:,.0f} m of water is assumed."
    water = f"water as shallow as {here.depth_m:,.0f} m"
    cover = f"buried {here.burial_m:.1f} m" if here.burial_m >= 0.05 else "not buried"
    cover += "" if here.burial_given > 0.5 else " (assumed)"
    heard = here.ais_weight >= _TRUSTED_AIS
    unheard = "" if heard else " Too little AIS here." if here.coverage_ais else " No AIS here."
    if cause == "fishing":
        known = heard or here.coverage_fishing_effort >= 0.5
        effort = f"{here.effort:.1f} times the usual effort" if known else "effort unknown"
        return f"Fishing in {water}; {effort}; {cover}.{unheard}"
    if cause == "anchor":
        return f"Anchors in {water}; {_traffic(here, heard)}; {cover}.{unheard}"
    if cause == "other_human":
        return f"Dredging and works in {water}, {here.coast_km:,.0f} km from the coast; {cover}."
    if cause == "geohazard":
        unknown = "" if here.coverage_earthquakes >= 0.5 else " No earthquake record here."
        if here.flows_per_year > here.failures_per_year:
            return f"In the path of sediment flows from the slopes above.{unknown}"
        return f"A slope of {here.slope_deg:.1f}° that can fail.{unknown}"
    if cause == "abrasion":
        unknown = "" if here.coverage_currents >= 0.5 else " No current data here."
        return f"Tide and current over {SOILS[round(here.soil)]}, in {water}; {cover}.{unknown}"
    return "No outside hazard outweighs faults of components and installation."


def _traffic(here: Any, heard: bool) -> str:
    if heard:
        return f"{here.transits_per_km_year:,.0f} ships cross each km a year"
    near = [
        f"{away_km:.0f} km from {what}"
        for away_km, what in (
            (here.anchorage_km, "an anchorage"),
            (here.lane_km, "a shipping lane"),
        )
        if away_km < _NEAR_KM
    ]
    return " and ".join(near) or "traffic estimated"
