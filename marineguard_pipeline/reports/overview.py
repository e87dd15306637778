"""What the study's report and an assessment both say of a register."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from marineguard_pipeline.core.schemas.features import COVERAGE
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES, CAUSES
from marineguard_pipeline.reports.atlas import Cables
from marineguard_pipeline.reports.backdrop import Extent
from marineguard_pipeline.reports.layers import SHALLOW_M, register_layers
from marineguard_pipeline.reports.words import percent
from marineguard_pipeline.risk.register import Register


def view_of(segments: pd.DataFrame) -> Extent:
    """Holds every segment's middle, with room for the halves at the ends."""
    return Extent.around(segments.lon, segments.lat).widened(0.02, segments.length_km.max() / 2)


def main_gap(segments: pd.DataFrame) -> str:
    """Ships cause most faults, so what is not known of them matters most."""
    shallow = segments[segments.depth_m < SHALLOW_M]
    if shallow.empty:
        return f"No known depth is under {SHALLOW_M:,} m, where ships matter most."
    unheard = 1 - shallow.length_km @ shallow.coverage_ais / shallow.length_km.sum()
    if unheard < 1e-9:
        return f"AIS covers all the cable in water under {SHALLOW_M:,} m."
    return f"No AIS on {percent(unheard)} of the cable in water under {SHALLOW_M:,} m."


@dataclass(frozen=True)
class Overview:
    register: Register
    names: Mapping[str, str] = field(default_factory=dict)
    """What people call a cable, where that is not its id."""

    def name(self, cable: str) -> str:
        return self.names.get(cable, cable)

    @cached_property
    def branch_count(self) -> int:
        return self.register.segments.groupby(["cable", "branch"]).ngroups

    @property
    def causes(self) -> pd.Series:
        """Each cause's share of the faults, largest first."""
        rates = self.register.cables[CAUSE_RATES].sum().set_axis(CAUSES)
        return (rates / rates.sum()).sort_values(ascending=False, kind="stable")

    @property
    def coverage(self) -> pd.Series:
        """The share of the length that each source covers, least first."""
        segments = self.register.segments
        covered = segments[[f"coverage_{source}" for source in COVERAGE]]
        shares = segments.length_km @ covered / segments.length_km.sum()
        return shares.set_axis(list(COVERAGE)).sort_values(kind="stable")

    @property
    def main_gap(self) -> str:
        return main_gap(self.register.segments)

    @property
    def repairs(self) -> pd.DataFrame:
        """The `days` and `gbp` that one fault is taken to cost, by kind of cable."""
        summed = self.register.cables.groupby("kind").sum(numeric_only=True)
        costs = {"days": summed.downtime_days_per_year, "gbp": summed.repair_gbp_per_year}
        return pd.DataFrame(costs).div(summed.faults_per_year, axis=0)

    @property
    def unfamiliar_share(self) -> float:
        """Of the length, where a learned rate is an extrapolation."""
        segments = self.register.segments
        return segments.length_km[segments.ood_score > 1].sum() / segments.length_km.sum()

    def cables(self, faults: Sequence[int] = ()) -> Cables:
        """For the map, which opens on the branch with the worst range."""
        register = self.register
        worst = register.inspection.iloc[0]
        layers = register_layers(register.segments)
        first = worst.cable, worst.branch
        return Cables(register.segments, register.cables, layers, first, self.names, faults)
