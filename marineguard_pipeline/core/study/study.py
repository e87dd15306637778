"""A study: its sources and every setting."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.study.network import PAPER_NETWORK, NetworkSettings
from marineguard_pipeline.core.study.prior import PriorSettings
from marineguard_pipeline.core.study.refresh import RefreshSettings
from marineguard_pipeline.core.study.register import RegisterSettings
from marineguard_pipeline.core.study.routing import Corridor, RoutingSettings
from marineguard_pipeline.core.study.section import AnyCase, Section
from marineguard_pipeline.core.study.severity import SeveritySettings
from marineguard_pipeline.core.study.sources import FirstDay, LastDay, LayerSource, Sources
from marineguard_pipeline.core.study.tokenizer import PAPER_TOKENIZER, TokenizerSettings
from marineguard_pipeline.core.study.traffic import PAPER_TRAFFIC, TrafficSettings

# Names become folder and column names.
Name = Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=100)]


class SegmentSettings(Section):
    spacing_km: float = Field(5.0, ge=0.05, le=1000)
    """The longest that a segment may be. Each branch is cut into equal segments."""


class GraphSettings(Section):
    vessel_km: float = Field(15.0, gt=0)
    """How far from a segment's middle a traffic cell may lie and still send it messages."""
    ocean_km: float = Field(100.0, gt=0)
    """The same for an ocean cell."""
    seismic_km: float = Field(100.0, gt=0)
    """The same for an earthquake."""
    edges_per_relation: int = Field(3, ge=1, le=32)
    """The most edges of each of those relations that end at one segment."""


class FoldSettings(Section):
    block_km: float = Field(500.0, ge=10)
    """The side of the spatial blocks that are set aside for stopping and calibration."""
    validation_share: float = Field(0.25, gt=0, lt=1)
    """The share of the training basins' faults, and of their other blocks, that is set aside."""
    min_faults: int = Field(30, ge=4)
    """With fewer located faults than this to learn from, nothing is trained."""
    temporal: bool = True
    """Also hold out the later years, where `sources.faults.from` and `to` lie on either side."""
    temporal_from: FirstDay = date(2022, 1, 1)
    """The first day held out; the first of a month, since AIS is summed by month."""
    development_subset: bool = False
    """Train and score the basin folds on the paper's positive-enriched 2,000 segments."""

    @field_validator("temporal_from")
    @classmethod
    def _starts_a_month(cls, day: date) -> date:
        if day.day != 1:
            raise ValueError(f"{day} is in the middle of a month. Give the first of one")
        return day


class EvaluationSettings(Section):
    resamples: int = Field(10_000, ge=100, le=1_000_000)
    """Of the paired bootstrap."""
    ablations: bool = False
    """Also train the network without each of its parts in turn, on the same seeds."""
    graph_baselines: bool = False
    """Also train GCN, GAT, GraphSAGE and a vanilla HGT, on the network's budget."""


_PAPER_DEFAULTS: dict[str, dict[str, Any]] = {
    "network": PAPER_NETWORK,
    "tokenizer": PAPER_TOKENIZER,
    "traffic": PAPER_TRAFFIC,
    "graph": {"vessel_km": 1.0, "ocean_km": 1.0, "seismic_km": 1.0, "edges_per_relation": 32},
}


class Study(Section):
    name: Name
    """Names the store. Without it: the study file's own name."""
    as_of: LastDay | None = None
    """Nothing dated later reaches any feature."""
    method: Annotated[Literal["corrected", "paper"], AnyCase] = "corrected"
    """`"paper"` takes the papers' choices where it can; docs/method.md lists each."""
    seed: int = Field(0, ge=0)
    """Seeds every random choice."""
    simulated: bool = False
    """Whether the sources are simulated. Every result then says so."""
    fault_sources: Sources | None = Field(None, alias="sources")
    layers: dict[Name, LayerSource] = {}  # noqa: RUF012
    """Further rasters or vector files. Each becomes a feature under its own name."""
    segments: SegmentSettings = SegmentSettings()
    traffic: TrafficSettings = TrafficSettings()
    prior: PriorSettings = PriorSettings()
    risk: RegisterSettings = RegisterSettings()
    graph: GraphSettings = GraphSettings()
    folds: FoldSettings = FoldSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    network: NetworkSettings = NetworkSettings()
    tokenizer: TokenizerSettings = TokenizerSettings()
    refresh: RefreshSettings = RefreshSettings()
    corridors: tuple[Corridor, ...] = ()
    """Pairs of landings to plan routes between."""
    routing: RoutingSettings = RoutingSettings()
    severity: SeveritySettings | None = None

    _folder: Path = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._folder = (context or {}).get("folder", Path.cwd())

    @property
    def folder(self) -> Path:
        """What the study's paths are relative to."""
        return self._folder

    @property
    def sources(self) -> Sources:
        if not self.fault_sources:
            raise InputError(
                f"The study {self.name} holds only [severity]. Add [sources.cables] and "
                "[sources.bathymetry] to it."
            )
        return self.fault_sources

    @property
    def follows_paper(self) -> bool:
        return self.method == "paper"

    @property
    def uses_tokenizer(self) -> bool:
        """Without faults there is no network to read tokens."""
        return self.tokenizer.enabled and self.sources.faults is not None

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, written: Any) -> Any:
        if "severity" not in written or written.get("corridors") or written.get("layers"):
            # So that the message names each source that is required.
            written = {"sources": {}} | written
        if str(written.get("method", "")).strip().lower() != "paper":
            return written
        return written | {
            section: defaults | own
            for section, defaults in _PAPER_DEFAULTS.items()
            if isinstance(own := written.get(section, {}), dict)
        }

    @field_validator("layers")
    @classmethod
    def _own_names(cls, layers: dict[str, LayerSource]) -> dict[str, LayerSource]:
        for name in layers:
            if {name.lower(), f"covered_{name.lower()}"} & set(FEATURES.names):
                raise ValueError(f"{name} is the name of a built-in feature. Rename the layer")
        return layers

    @model_validator(mode="after")
    def _starts_before_as_of(self) -> Self:
        if not self.fault_sources:
            return self
        faults, ais = self.sources.faults, self.sources.ais
        if self.as_of and faults and faults.start and faults.start > self.as_of:
            raise ValueError(
                f"sources.faults.from ({faults.start}) is after as_of ({self.as_of}), so no fault "
                "could count. Move one of the two dates"
            )
        if self.as_of and ais and not ais.month_range.keys(self.as_of):
            raise ValueError(
                f"sources.ais.months ({ais.months}) start after as_of ({self.as_of}). Move one of "
                "the two"
            )
        return self
