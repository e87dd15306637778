"""The prior, the register, and what is drawn from the register."""

from dataclasses import dataclass

from marineguard_pipeline.core.schemas.cables import (
    BASIN,
    BRANCH,
    CABLE,
    KIND,
    KP,
    LENGTH,
    SEGMENT_ID,
)
from marineguard_pipeline.core.schemas.evaluation import BLEND, BLENDED, OOD_SCORE, PRIOR_MODEL
from marineguard_pipeline.core.schemas.features import COVERAGE
from marineguard_pipeline.core.schemas.table import LAT, LON, Column, Table, amount

CAUSES = ("fishing", "anchor", "other_human", "geohazard", "abrasion", "background")
CAUSE_RATES = [f"{cause}_per_year" for cause in CAUSES]
ARMOURS = ("none", "single", "double", "rock")


@dataclass(frozen=True)
class Total:
    """A whole register in one line."""

    model: str
    length_km: float
    faults_per_year: float
    faults_per_year_p05: float
    faults_per_year_p95: float


def _with_interval(name: str, description: str) -> tuple[Column, ...]:
    return (
        amount(name, description),
        amount(f"{name}_p05", "The lower end of its 90% interval."),
        amount(f"{name}_p95", "The upper end."),
    )


_RATE = _with_interval("faults_per_year", "Expected faults a year, over the whole length.")
_DENSITY = amount("faults_per_1000km_year", "The same per 1,000 km; the world's mean is 0.1.")
_MAIN_CAUSE = Column("main_cause", "text", "The cause with the highest rate.", values=CAUSES)
_REASONS = Column("reasons", "text", "What drives that cause here, and what is not known.")
_BURIAL = amount("burial_m", "Mean burial depth, as given or as assumed.")
_COVERAGE = tuple(
    Column(f"coverage_{name}", "float", f"The share of the length where {how}.", low=0, high=1)
    for name, how in COVERAGE.items()
)
_KP_RANGE = (
    CABLE,
    BRANCH,
    amount("from_kp_km", "Where the range starts."),
    amount("to_kp_km", "Where it ends."),
)

PRIOR = Table(
    "prior",
    "The physical prior of each segment, integrated over its stations.",
    (
        SEGMENT_ID,
        _RATE[0],
        amount("spread", "The standard deviation of its logarithm."),
        *(amount(name, "That cause's part.") for name in CAUSE_RATES),
        *(amount(f"{cause}_spread", "That part's spread.") for cause in CAUSES),
        _BURIAL,
        _REASONS,
        *_COVERAGE,
    ),
    key=("segment_id",),
)

RISK = Table(
    "risk",
    "The register: one row for each segment. Positions and depths are of its middle.",
    (
        SEGMENT_ID,
        CABLE,
        BRANCH,
        KP,
        LENGTH,
        LON,
        LAT,
        BASIN,
        Column("depth_m", "float", "Water depth, positive down; 0 on land.", nullable=True, low=0),
        *_RATE,
        _MAIN_CAUSE,
        Column(
            "model", "text", "The model that gave the rate.", values=(BLEND, *BLENDED, PRIOR_MODEL)
        ),
        _DENSITY,
        OOD_SCORE,
        _REASONS,
        _BURIAL,
        *(
            column
            for cause in CAUSES
            for column in _with_interval(f"{cause}_per_year", f"The part that is {cause}.")
        ),
        *_COVERAGE,
        Column("geometry", "geometry", "The segment's line on WGS 84; not in CSV or xlsx."),
    ),
    key=("segment_id",),
)

CABLE_RISK = Table(
    "cable_risk",
    "One row for each cable, all its branches together.",
    (
        CABLE,
        KIND,
        Column("is_planned", "bool", "Whether it is yet to be laid."),
        LENGTH,
        *_RATE,
        _DENSITY,
        _MAIN_CAUSE,
        amount("return_period_years", "The mean time between faults."),
        Column("design_life_probability", "float", "Of a fault in the design life.", low=0, high=1),
        amount("downtime_days_per_year", "Expected faults × days for a repair."),
        amount("repair_gbp_per_year", "Expected faults × the cost of a repair."),
        *(amount(name, "That cause's part.") for name in CAUSE_RATES),
    ),
    key=("cable",),
)

INSPECTION = Table(
    "inspection",
    "The kilometres with the highest rates, merged into ranges; most expected faults first.",
    (
        *_KP_RANGE,
        *_RATE,
        _DENSITY,
        _MAIN_CAUSE,
        Column("uncertain", "bool", "High risk with high uncertainty: survey before deciding."),
        _REASONS,
    ),
)

SENSITIVITY = Table(
    "sensitivity",
    "The total when one cause is at an end of its range, and the others as estimated.",
    (
        Column("varied", "text", "What is varied."),
        amount("low_per_year", "The total at its low end."),
        amount("high_per_year", "The total at its high end."),
    ),
)

_BURIAL_COST = amount("burial_gbp", "What that burial costs.")
BURIAL_OPTIONS = Table(
    "burial_options",
    "The residual rate of each segment that can be buried, at each burial depth.",
    (SEGMENT_ID, *_KP_RANGE, amount("burial_m", "The depth tried."), _RATE[0], _BURIAL_COST),
)
BURIAL_PLAN = Table(
    "burial_plan",
    "The cheapest burial that meets the target return period, as ranges.",
    (*_KP_RANGE, amount("burial_m", "The depth to bury to."), _RATE[0], _BURIAL_COST),
)
