"""The study's `[routing]` section and its `[[corridors]]`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from marineguard_pipeline.core.positions import Position, parse_position
from marineguard_pipeline.core.study.ranges import Amount, Positive, Share
from marineguard_pipeline.core.study.section import Files, Section
from marineguard_pipeline.core.study.sources import CableKind


def _position(written: Any) -> Position:
    pair = isinstance(written, list | tuple)
    return parse_position(",".join(map(str, written)) if pair else str(written))


WrittenPosition = Annotated[Position, BeforeValidator(_position)]
Angle = Annotated[float, Field(gt=0, le=90)]


class Corridor(Section):
    name: str = Field(min_length=1, max_length=100)
    """What the corridor is called. No two may share a name."""
    start: WrittenPosition = Field(alias="from")
    """One end, as `LAT,LON` or with hemisphere letters."""
    end: WrittenPosition = Field(alias="to")
    """The other end."""
    kind: CableKind | None = None
    """The kind of cable to lay. Without it: `sources.cables.kind`."""
    diverse_from: str | None = None
    """The cable that the `diverse` route keeps away from. Without it: the recommended route."""
    spacing_km: float | None = Field(None, ge=0.01, le=100)
    """The side of the grid's cells. Without it: what gives about 600,000 cells."""


class RouteRules(Section):
    """The usual figures of the trade, not checked against any standard."""

    crossing_deg: Angle = 45
    """The least angle at which to cross a cable. Anything flatter counts as running beside it."""
    separation_depths: Amount = Field(3, le=20)
    """How many water depths to keep from a cable that runs alongside."""
    turn_deg: float = Field(25, ge=5, le=180)
    """The sharpest change of course."""
    plough_along_deg: Angle = 15
    """The steepest slope along the route, where the cable is buried."""
    plough_across_deg: Angle = 6
    """The steepest slope across it."""
    breach_cost: Amount = Field(1, le=100)
    """What a kilometre in breach of a rule costs the search extra, in kilometres. Assumed."""


class ScreeningSettings(Section):
    alpha: Share = 0.5
    """Eq. 21's weight on distance. Assumed: the paper gives no value."""
    radius_km: Positive = Field(50, le=500)
    """Cable nodes this near each other are joined."""
    threshold: Share = 0.5
    """The score above which a node is high-risk, for the recommended route."""
    sweep: tuple[Share, ...] = Field((0.45, 0.5, 0.55, 0.6), max_length=20)
    """The other thresholds to report."""
    uncertain_sd: Amount = 0.15
    """A high-risk node is left out when its standard deviation is above this. Assumed."""


class RoutingSettings(Section):
    detour_pct: float = Field(3.0, ge=0, le=100)
    """How much longer than the shortest route the recommended one may be."""
    front_detour_pct: float = Field(10.0, ge=0, le=100)
    """The same for the safest and the diverse route; never less than `detour_pct`."""
    quantile: float = Field(0.9, ge=0.5, lt=1)
    """The search takes each cause's rate at this quantile, so it is wary of what is unknown."""
    telecom_build_gbp_per_km: Positive = 22_000
    """The cost of making and laying a telecom cable; about $28,000."""
    power_build_gbp_per_km: Positive = 1_500_000
    """The same for a power cable. Assumed."""
    exclusions: Files | None = None
    """Vector files of what no route may touch: every area, line and point of every layer."""
    steepest_deg: Angle = 25
    """No route enters a cell whose middle is steeper than this. Assumed."""
    landing_reach_km: Positive = Field(30, le=200)
    """How far an end may lie from open water."""
    drag_km: Positive = Field(10, le=100)
    """How far apart two cables can be and still be cut by one anchor or trawl. Assumed."""
    runout_km: Positive = Field(100, le=300)
    """The same for one slide and its runout. Assumed."""
    rules: RouteRules = RouteRules()
    """What the router avoids where it can, and the audit reports."""
    screening: ScreeningSettings = ScreeningSettings()
    """The paper's screening, under `method = "paper"`."""

    @property
    def farthest_pct(self) -> float:
        return max(self.detour_pct, self.front_detour_pct)
