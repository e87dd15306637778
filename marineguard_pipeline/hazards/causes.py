"""The rate of each cause in faults per km-year, and how little may be known of it."""

import numpy as np

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.draws import Z95
from marineguard_pipeline.hazards.anchors import anchor_rate
from marineguard_pipeline.hazards.site import Site

_ABRASION_REFERENCE_M_S = 0.3
# What a stand-in source leaves of the variance that a missing main source adds.
_STAND_IN_SHARE = 0.5


def fishing_effort(site: Site) -> Array:
    """As a multiple of an ordinary fishing ground's."""
    settings = site.settings.fishing
    trawled = site["trawling_h_per_km2_year"] / settings.typical_trawling_h_per_km2_year
    seen = site.with_ais(trawled, site.known_or("fishing_effort", 1))
    seen = seen / (1 + seen / settings.most_effort)
    return settings.unseen_share + (1 - settings.unseen_share) * seen


def fishing_rate(site: Site) -> Array:
    settings = site.settings.fishing
    on_the_bed = fishing_effort(site) * site.shallowness(settings.half_depth_m)
    harmful = site.reached_share(settings.gear_reach_m) * site.armour_factor
    return settings.scale_per_1000km_year / 1000 * on_the_bed * harmful


def other_human_rate(site: Site) -> Array:
    settings = site.settings.other_human
    works = settings.offshore_share + (1 - settings.offshore_share) * site.near_coast
    harmful = site.shallowness(settings.half_depth_m) * site.reached_share(settings.reach_m)
    return settings.scale_per_1000km_year / 1000 * works * harmful


def geohazard_rate(site: Site) -> Array:
    """Burial is no help: a slide takes the seabed with it."""
    failures = site.known_or("failures_per_year", site.settings.slope.other_triggers_per_year)
    events_per_year = failures + site.known_or("flows_per_year", 0)
    return site.settings.geohazard.scale_per_1000km / 1000 * events_per_year


def abrasion_rate(site: Site) -> Array:
    settings = site.settings.abrasion
    tide_m_s = settings.tide_m_s / (1 + site.depth_m / settings.tide_half_depth_m)
    speed_m_s = np.hypot(tide_m_s, site.known_or("current_m_s", settings.unknown_current_m_s))
    wear = (speed_m_s / _ABRASION_REFERENCE_M_S) ** 2 * np.take(settings.seabed_factor, site.soil)
    return settings.scale_per_1000km_year / 1000 * wear * site.bare_share * site.armour_factor


def cause_rates(site: Site, at_sea: Mask | Array) -> Array:
    """[stations, CAUSES]. On land, the background alone is left."""
    external = (fishing_rate, anchor_rate, other_human_rate, geohazard_rate, abrasion_rate)
    factor = site.by_kind("external_factor") * at_sea
    own = site.by_kind("component_per_1000km_year") + site.by_kind("installation_per_1000km_year")
    return np.column_stack([*(factor * rate(site) for rate in external), own / 1000])


def cause_spreads(site: Site) -> Array:
    """[stations, CAUSES] The standard deviation of each rate's logarithm."""
    settings = site.settings

    def lacking(*stand_ins: str) -> Array:
        found = np.mean([site[f"covered_{source}"] for source in stand_ins], axis=0)
        return 1 - (1 - _STAND_IN_SHARE) * found

    unheard, no_depth = 1 - site.ais_weight, ~site["covered_bathymetry"]
    ranges_and_gaps = (
        (settings.fishing.range_factor, unheard * lacking("fishing_effort") + no_depth),
        (
            settings.anchor.range_factor,
            unheard * lacking("anchorages", "shipping_lanes") + no_depth,
        ),
        (settings.other_human.range_factor, 1.0 * no_depth),
        (settings.geohazard.range_factor, 1.0 * ~site["covered_earthquakes"] + no_depth),
        (settings.abrasion.range_factor, 1.0 * ~site["covered_currents"] + no_depth),
        (settings.background_range_factor, 0.0 * no_depth),
    )
    missing = np.log(settings.missing_range_factor) ** 2
    variances = [np.log(factor) ** 2 + missing * gaps for factor, gaps in ranges_and_gaps]
    return np.sqrt(np.column_stack(variances)) / Z95
