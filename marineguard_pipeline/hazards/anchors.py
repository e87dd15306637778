"""Anchor strikes, after the Carbon Trust's cable burial risk method."""

import numpy as np

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.traffic import SHIP_CLASSES
from marineguard_pipeline.core.study.prior import AnchorSettings
from marineguard_pipeline.hazards.site import Site

_M_PER_NAUTICAL_MILE = 1852
_GRAVITY_M_S2 = 9.81
# Which ships use a lane, and which keep to the coast, where AIS does not say.
_LANE_SHARES = {"medium": 0.4, "large": 0.4, "huge": 0.2}
_COASTAL_SHARES = {"coastal": 0.6, "medium": 0.4}
_ANCHORED_CLASS = "medium"
# With no map of lanes or anchorages, a place gets this share of what it would have on one.
_UNMAPPED_SHARE = 0.3


def deadweight_t(length_m: float, settings: AnchorSettings) -> float:
    return settings.deadweight_t_per_m3 * length_m**3


def anchor_mass_t(ship_dwt: float, settings: AnchorSettings) -> float:
    return settings.anchor_t_at_80000_dwt * (ship_dwt / 80_000) ** settings.anchor_mass_exponent


def penetration_in_sand_m(anchor_t: float, settings: AnchorSettings) -> float:
    return settings.fluke_m_at_1_t * anchor_t ** (1 / 3) * np.sin(np.radians(45))


def drag_distance_m(ship_t: float, speed_kn: float, holding_kilonewtons: float) -> float:
    """How far an anchor is dragged before it stops the ship."""
    return ship_t * (speed_kn * _M_PER_NAUTICAL_MILE / 3600) ** 2 / (4 * holding_kilonewtons)


def strikes_per_crossing(length_m: float, settings: AnchorSettings) -> float:
    """The years that a ship spends within a drag of the cable, times its incidents a year."""
    dwt = deadweight_t(length_m, settings)
    holding_kilonewtons = settings.holding_per_weight * anchor_mass_t(dwt, settings) * _GRAVITY_M_S2
    ship_t = settings.displacement_per_deadweight * dwt
    drag_m = drag_distance_m(ship_t, settings.drag_speed_kn, holding_kilonewtons)
    speed_m_h = settings.drag_speed_kn * _M_PER_NAUTICAL_MILE
    return drag_m / (speed_m_h * 8760) * settings.incidents_per_ship_year


def anchor_rate(site: Site) -> Array:
    """Faults per km-year, from ships under way and ships at anchor."""
    settings = site.settings.anchor
    in_lane = np.nan_to_num(
        np.exp(-0.5 * (site["lane_km"] / settings.lane_width_km) ** 2), nan=_UNMAPPED_SHARE
    )
    lane_ships = settings.lane_crossings_per_km_year * (in_lane + settings.open_sea_share)
    coasters = settings.coastal_crossings_per_km_year * site.near_coast
    strikes = np.zeros(len(site.features))
    for size, length_m in SHIP_CLASSES.items():
        estimated = lane_ships * _LANE_SHARES.get(size, 0) + coasters * _COASTAL_SHARES.get(size, 0)
        crossings = site.with_ais(site[f"crossings_{size}_per_km_year"], estimated)
        passes = crossings * strikes_per_crossing(length_m, settings)
        if size == _ANCHORED_CLASS:
            passes += _drags_at_anchor(site)
        anchor_t = anchor_mass_t(deadweight_t(length_m, settings), settings)
        strikes += passes * site.reached_share(penetration_in_sand_m(anchor_t, settings))
    return settings.scale * site.shallowness(settings.half_depth_m) * strikes


def _drags_at_anchor(site: Site) -> Array:
    settings = site.settings.anchor
    listed = np.exp(-site["anchorage_km"] / settings.anchorage_reach_km)
    nearness = np.where(np.isnan(listed), _UNMAPPED_SHARE * site.near_coast, listed)
    stays = site.with_ais(
        site["anchoring_per_km2_year"], settings.anchorings_per_km2_year * nearness
    )
    # Buffon's needle: a km of track in each km² crosses a km of cable 2/π times.
    return stays * settings.drags_per_anchoring * settings.anchored_drag_km * 2 / np.pi
