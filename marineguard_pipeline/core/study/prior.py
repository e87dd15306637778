"""The constants of the physical prior.

Each says where it comes from. "Published, unverified" was taken second-hand from the source named;
"Assumed" is engineering judgement; "Fitted" was set once, on the world's cables and with no fault
position, to give the published rate of that cause (`scripts/fit_prior_scales.py`).
"""

from marineguard_pipeline.core.study.ranges import Amount, Positive, RangeFactor, Share
from marineguard_pipeline.core.study.section import Section

BySoil = tuple[Amount, Amount, Amount, Amount, Amount]


class FishingSettings(Section):
    scale_per_1000km_year: Amount = 0.462
    """Faults of a bare cable on an ordinary shallow fishing ground. Fitted."""
    range_factor: RangeFactor = 2.5
    """The rate is within this factor either way, nine times in ten. Assumed."""
    half_depth_m: Positive = 300
    """The water depth at which bottom fishing has fallen by half. Assumed."""
    gear_reach_m: Positive = 0.3
    """How deep gear cuts into sand. Published, unverified (Carbon Trust)."""
    typical_trawling_h_per_km2_year: Positive = 2
    """Trawling seen by AIS on an ordinary fishing ground. Assumed."""
    unseen_share: Share = 0.3
    """The share of ordinary fishing that neither AIS nor an effort raster sees. Assumed."""
    most_effort: Positive = 50
    """Effort levels off at this multiple of the ordinary: hot cells are often ports. Assumed."""


class AnchorSettings(Section):
    scale: Amount = 4.64
    """The traffic modifier of the Carbon Trust's formula. Fitted."""
    range_factor: RangeFactor = 3
    """The rate is within this factor either way, nine times in ten. Assumed."""
    incidents_per_ship_year: Amount = 0.175
    """How often a ship lets go an anchor under way. Published, unverified (Carbon Trust)."""
    drag_speed_kn: Positive = 4
    """Its speed when it does. Published, unverified (Carbon Trust)."""
    half_depth_m: Positive = 60
    """The water depth at which half as many anchors reach the bed. Assumed."""
    deadweight_t_per_m3: Positive = 0.005
    """Deadweight over the cube of a ship's length: 78,000 t at 250 m. Assumed."""
    displacement_per_deadweight: Positive = 1.25
    """A laden ship's mass over its deadweight. Assumed."""
    anchor_t_at_80000_dwt: Positive = 10
    """Anchor mass; ships of that size carry 8.3-11.7 t. Published, unverified (Deltares)."""
    anchor_mass_exponent: Positive = 0.55
    """How anchor mass grows with deadweight. Assumed."""
    holding_per_weight: Positive = 4
    """An anchor's holding capacity over its weight. Assumed."""
    fluke_m_at_1_t: Positive = 0.55
    """Fluke length, which goes as the cube root of mass. Set so that 11.7 t reaches the deepest
    0.88 m measured in sand. Published, unverified (Deltares)."""
    drags_per_anchoring: Share = 0.002
    """The share of stays at anchor in which the anchor drags. Assumed."""
    anchored_drag_km: Amount = 0.5
    """How far it then drags. Assumed."""
    lane_crossings_per_km_year: Amount = 500
    """Without AIS: ships that cross a km of cable in the middle of a lane. Assumed."""
    lane_width_km: Positive = 20
    """Without AIS: the standard deviation of a lane's traffic about its line. Assumed."""
    coastal_crossings_per_km_year: Amount = 200
    """Without AIS: coasters that cross a km of cable at the shore. Assumed."""
    open_sea_share: Share = 0.1
    """Without AIS: traffic outside every lane, as a share of a lane's. Assumed."""
    anchorings_per_km2_year: Amount = 0.5
    """Without AIS: stays at anchor at a listed anchorage. Assumed."""
    anchorage_reach_km: Positive = 15
    """Without AIS: anchoring falls by a factor of e over this distance from it. Assumed."""


class OtherHumanSettings(Section):
    scale_per_1000km_year: Amount = 0.174
    """Faults of a bare cable at the shore from dredging, drilling and other works. Fitted."""
    range_factor: RangeFactor = 3
    """The rate is within this factor either way, nine times in ten. Assumed."""
    half_depth_m: Positive = 100
    """The water depth at which such works have fallen by half. Assumed."""
    offshore_share: Share = 0.2
    """Works far from the coast, as a share of those at the shore. Assumed."""
    reach_m: Positive = 1.5
    """How deep they cut into the bed. Assumed."""


class SlopeSettings(Section):
    layer_depth_m: Positive = 5
    """The depth of the slip plane. Assumed."""
    submerged_weight_kn_m3: Positive = 7
    """Of the sediment. Assumed."""
    cohesion_kpa: BySoil = (500, 0, 0, 2, 5)
    """Drained cohesion of rock, gravel, sand, mud and clay. Assumed."""
    friction_deg: BySoil = (45, 38, 33, 27, 22)
    """Their drained friction angles. Assumed."""
    undrained_ratio: BySoil = (5, 0.6, 0.35, 0.25, 0.22)
    """Their undrained strength over the effective overburden. Assumed."""
    vs30_m_s: tuple[Positive, Positive, Positive, Positive, Positive] = (760, 450, 300, 220, 180)
    """Their shear-wave speeds, for ground motion. Assumed."""
    seismic_coefficient: Positive = 0.5
    """The share of peak ground acceleration that acts on the sliding layer. Assumed."""
    transition_kpa: Positive = 1
    """How softly the physics term turns from stable to unstable (Eq. 12). Assumed."""
    full_slope_deg: Positive = 3
    """From this slope on, every failure moves; below it, as the square of the slope. Assumed."""
    other_triggers_per_year: Amount = 0.002
    """Failures of such a slope from storms, floods and loading. Assumed."""
    oversteep_per_year: Amount = 0.02
    """Failures of a slope that is unstable even when drained. Assumed."""
    unknown_shaking_per_year: Amount = 0.003
    """Failures from earthquakes, where no catalogue reaches. Assumed."""
    runout_km: Positive = 200
    """On a slope, flows die out by a factor of e over this distance. Assumed."""
    flat_runout_km: Positive = 40
    """The same on flat ground. Assumed."""
    flat_deg: Positive = 0.1
    """Ground is flat below this slope. Assumed."""
    most_flows_per_year: Positive = 0.2
    """Flows level off at this rate, as one earthquake's many failures make one flow. Assumed."""


class GeohazardSettings(Section):
    scale_per_1000km: Amount = 1.05
    """Faults on 1,000 km, for each failure or flow that reaches every km of it. Fitted."""
    range_factor: RangeFactor = 4
    """The rate is within this factor either way, nine times in ten. Assumed."""


class AbrasionSettings(Section):
    scale_per_1000km_year: Amount = 0.313
    """Faults of a bare cable on sand in 0.3 m/s; they go as the square of the speed. Fitted."""
    range_factor: RangeFactor = 3
    """The rate is within this factor either way, nine times in ten. Assumed."""
    seabed_factor: BySoil = (5, 2, 1, 0.4, 0.3)
    """For rock, gravel, sand, mud and clay. Assumed."""
    tide_m_s: Amount = 0.3
    """Tides and waves at the shore, which monthly means leave out. Assumed."""
    tide_half_depth_m: Positive = 150
    """The water depth at which they have fallen by half. Assumed."""
    unknown_current_m_s: Amount = 0.03
    """The mean near-bed current, where no source gives one. Assumed."""


class BurialSettings(Section):
    soil_factor: BySoil = (0.5, 0.8, 1, 3, 4)
    """How much deeper than in sand things cut into rock, gravel, sand, mud and clay. About 1 in
    sand and 3-5 in soft clay: published, unverified (Carbon Trust); the rest assumed."""
    reach_scatter: Positive = 0.5
    """The log standard deviation of a cut's depth; nine in ten stay above the nominal. Assumed."""
    exposure_depth_m: Positive = 0.3
    """The share of a buried cable that lies bare falls by e with each such depth. Assumed."""
    deepest_water_m: Amount = 1500
    """Cables are buried down to this water depth, and never in rock. Assumed."""
    armour_factor: tuple[Amount, Amount, Amount, Amount] = (2, 1, 0.6, 0.4)
    """Fishing and abrasion with no, single, double and rock armour; unknown is single. Assumed."""


class TelecomSettings(Section):
    burial_m: Amount = 0.6
    """The burial assumed where none is given. Assumed."""
    external_factor: Amount = 1
    """Multiplies every cause but the background. The scales are fitted for telecom cables."""
    component_per_1000km_year: Positive = 0.006
    """6% of 0.1 faults per 1,000 km-year. Published, unverified (ICPC)."""
    installation_per_1000km_year: Amount = 0.006
    """The 6% of faults of other causes. Published, unverified (ICPC)."""


class PowerSettings(Section):
    burial_m: Amount = 1.0
    """The burial assumed where none is given. Assumed."""
    external_factor: Amount = 1.97
    """Fitted to the 0.21 external failures per 1,000 km-year of HVDC cables, on the shelf."""
    component_per_1000km_year: Positive = 0.27
    """Internal failures of HVDC cables. Published, unverified."""
    installation_per_1000km_year: Amount = 0.05
    """Installation error. Assumed."""


class PriorSettings(Section):
    background_range_factor: RangeFactor = 2
    """The background rate is within this factor either way, nine times in ten. Assumed."""
    missing_range_factor: RangeFactor = 4
    """A further range for a cause whose main source does not cover the place. Assumed."""
    ais_half_weight_h: Positive = 168
    """After this long, what AIS saw counts as much as the estimate without it. Assumed."""
    coast_reach_km: Positive = 30
    """Coastal traffic and works fall by a factor of e over this distance. Assumed."""
    shallowest_m: Positive = 5
    """Shore ends that a grid puts on land are taken to be this deep. Assumed."""
    unknown_depth_m: Positive = 100
    """The depth taken where the bathymetry has none, so that unknown is not low. Assumed."""
    shelf_edge_m: Positive = 200
    """Unsampled seabed is taken to be sand above this depth, and mud below. Assumed."""
    worth_faults: Positive = 2
    """Against a few recorded faults, the prior's level counts as this many. Assumed."""
    fishing: FishingSettings = FishingSettings()
    anchor: AnchorSettings = AnchorSettings()
    other_human: OtherHumanSettings = OtherHumanSettings()
    geohazard: GeohazardSettings = GeohazardSettings()
    slope: SlopeSettings = SlopeSettings()
    abrasion: AbrasionSettings = AbrasionSettings()
    burial: BurialSettings = BurialSettings()
    telecom: TelecomSettings = TelecomSettings()
    power: PowerSettings = PowerSettings()
