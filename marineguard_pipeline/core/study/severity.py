"""The study's `[severity]` section."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from marineguard_pipeline.core.schemas.severity import (
    FLOW_TYPES,
    LABELS,
    QUANTITIES,
    TARGETS,
    Quantity,
)
from marineguard_pipeline.core.study.ranges import Positive
from marineguard_pipeline.core.study.respell import plain_key
from marineguard_pipeline.core.study.section import AnyCase, Files, Section, Source

_Threshold = Annotated[float, Field(gt=0, lt=1)]


def _or_just(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str | list) else value)


def _within(quantity: Quantity, default: Any = ...) -> Any:
    return Field(default, ge=quantity.column.low, le=quantity.column.high)


class MappedColumn(Section):
    name: str
    """The column's header in your table."""
    unit: str = ""
    """The unit of its numbers. Ratios and text have none."""


class EvidenceSource(Source):
    columns: dict[str, Annotated[MappedColumn, _or_just("name")]] = {}  # noqa: RUF012
    """Your own headers, such as `velocity = { name = "U", unit = "cm/s" }`."""
    flow_types: dict[str, Annotated[str, AnyCase]] = {}  # noqa: RUF012
    """Your own names for flows, such as `DF = "debris flow"`."""

    @field_validator("columns")
    @classmethod
    def _known(cls, columns: dict[str, MappedColumn]) -> dict[str, MappedColumn]:
        columns = {plain_key(key): column for key, column in columns.items()}
        known = (*LABELS, *QUANTITIES, "test_length", *TARGETS)
        for key in sorted(set(columns) - set(known)):
            raise ValueError(f"{key} is not a quantity. Choose from {', '.join(known)}")
        return columns

    @field_validator("flow_types")
    @classmethod
    def _flows(cls, names: dict[str, str]) -> dict[str, str]:
        for name in names.values():
            _check_flow_type(name)
        return names


def _check_flow_type(name: str) -> str:
    if name not in FLOW_TYPES:
        raise ValueError(f"{name!r} is not a flow type. Choose from {', '.join(FLOW_TYPES)}")
    return name


class AssumedFlow(Section):
    flow_type: Annotated[str, AnyCase]
    """`debris flow`, `mud flow`, `turbidity current` or `block sliding`."""
    velocity_m_s: float = _within(QUANTITIES["velocity"])
    """Its speed where it meets the cable."""
    density_kg_m3: float = _within(QUANTITIES["density"])
    """Its bulk density."""
    yield_stress_pa: float = _within(QUANTITIES["yield_stress"], 0)
    """Its yield stress."""

    _known = field_validator("flow_type")(_check_flow_type)


class DragLaw(Section):
    """`C_D = inertial + viscous / Re^exponent`."""

    inertial: Positive
    """The coefficient of a fast flow."""
    viscous: Positive
    """What the flow's strength adds at Re = 1."""
    exponent: float = Field(gt=1, le=3)
    """How fast that fades as Re rises."""


class DragLaws(Section):
    suspended: DragLaw = DragLaw(inertial=1.4, viscous=17.5, exponent=1.25)
    """For a cable clear of the bed (Zakeri). Not verified in the original."""
    on_bed: DragLaw = DragLaw(inertial=1.25, viscous=11.4, exponent=1.15)
    """For a cable on the bed (Zakeri). Not verified in the original."""


class IndexSettings(Section):
    drag_weight: float = Field(0.5, ge=0, le=1)
    """The weight of drag's rank in the index. Lift has the rest."""
    thresholds: tuple[_Threshold, _Threshold, _Threshold] = (0.5, 0.75, 0.9)
    """The index from which a case is Moderate, High and Extreme."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if sorted(set(self.thresholds)) != list(self.thresholds):
            raise ValueError("the three thresholds must rise. Put them in order")
        return self


def _flow(kind: str, velocity_m_s: float, density_kg_m3: float, stress_pa: float) -> AssumedFlow:
    return AssumedFlow(
        flow_type=kind,
        velocity_m_s=velocity_m_s,
        density_kg_m3=density_kg_m3,
        yield_stress_pa=stress_pa,
    )


class SeveritySettings(Section):
    evidence: Annotated[EvidenceSource, _or_just("path")] | None = None
    """One table of measured or computed loads. Without it: drag by the published law alone."""
    scenarios: Files | None = None
    """Conditions for `severity/scenarios.csv`. Without them: `flows` on both kinds of cable."""
    paper_cases: bool | None = None
    """Whether to build the paper's cases C1-C9. Without it: yes under `method = "paper"` and in a
    study of severity alone."""
    law: DragLaws = DragLaws()
    """The published drag law."""
    index: IndexSettings = IndexSettings()
    """How ranks become a category."""
    flows: tuple[AssumedFlow, ...] = Field(
        (
            _flow("mud flow", 2, 1350, 50),
            _flow("debris flow", 5, 1500, 200),
            _flow("turbidity current", 5, 1100, 0),
        ),
        min_length=1,
        max_length=20,
    )
    """The flows tried on each segment that a runout path reaches. Assumed, not forecast."""
    telecom_diameter_mm: float = _within(QUANTITIES["diameter"], 35)
    """Of a telecom cable. Assumed."""
    power_diameter_mm: float = _within(QUANTITIES["diameter"], 150)
    """Of a power cable. Assumed."""
    span_ratio: float = _within(QUANTITIES["span_ratio"], 0)
    """The gap under those cables, in diameters. Burial gets no credit: a slide can strip it."""
    least_flows_per_year: Positive = 1e-5
    """A runout path counts as reaching a segment from this rate of flows."""

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if self.evidence and len(self.evidence.path) > 1:
            raise ValueError("evidence names several files. Join them into one table")
        return self
