"""The study's `[risk]` section: what a fault costs, and what is worth a look."""

from pydantic import Field

from marineguard_pipeline.core.study.ranges import Amount, Positive, RangeFactor
from marineguard_pipeline.core.study.section import Section


class RegisterSettings(Section):
    design_life_years: Positive = 25
    """Over which the chance of a fault is given. Assumed."""
    telecom_repair_gbp: Amount = 750_000
    """The cost of one repair; £0.5-1 million (ICPC)."""
    power_repair_gbp: Amount = 30_000_000
    """The cost of one repair; £10-100 million (ICPC)."""
    telecom_repair_days: Amount = 20
    """Downtime for each fault. Assumed."""
    power_repair_days: Amount = 90
    """Downtime for each fault. Assumed."""
    pattern_range_factor: RangeFactor = 1.8
    """A further 90% range on every rate, for what no model sees of one place. Set on simulated
    studies."""
    inspect_share: float = Field(0.05, gt=0, le=1)
    """The share of kilometres, highest rate first, that makes the inspection list."""
    uncertain_ratio: float = Field(15, gt=1)
    """A listed range is flagged as uncertain when its p95 is this many times its p05."""
    burial_options_m: tuple[Amount, ...] = Field(
        (0, 0.5, 1, 1.5, 2, 3), min_length=1, max_length=20
    )
    """The burial depths that the what-if tries."""
    burial_start_gbp_per_km: Amount = 10_000
    """The cost of burying at all. Assumed."""
    burial_gbp_per_km_m2: Amount = 10_000
    """The further cost, which goes as the square of the burial depth. Assumed."""
