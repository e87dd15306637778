"""How a step of the pipeline is declared. Each one becomes a Dagster asset."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.store import RESULTS, Store, read_json
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.sources.files import InputFiles

if TYPE_CHECKING:
    import pandas as pd

Metadata = dict[str, Any]
"""Shown in Dagster: numbers, text, small data frames as tables, and paths of PNGs as pictures."""
AWAITED = "awaited"
"""Under this key, metadata says what is not yet published. Each run then builds the step again."""
MODEL = "risk_model"


@dataclass(frozen=True)
class Reader:
    """A study, with what has been built of it."""

    study: Study
    store: Store
    files: InputFiles
    aliases: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """Assets to be read in the place of others."""

    @property
    def as_of(self) -> date:
        """The study's last day, for a step that needs the `as_of` asset."""
        return date.fromisoformat(read_json(self.folder("as_of") / "as_of.json"))

    def folder(self, asset: str, partition: str | None = None) -> Path:
        return self.store.folder(self.aliases.get(asset, asset), partition)

    def read(self, table: Table, asset: str, partition: str | None = None) -> "pd.DataFrame":
        return table.read(self.folder(asset, partition))

    def local(self, addresses: Iterable[str] | None) -> list[Path]:
        return [path for address in addresses or () for path in self.files.local(address)]


@dataclass(frozen=True)
class Work(Reader):
    """What a step's `build` is given."""

    asset: str
    partition: str | None
    out: Path
    """An empty folder. It replaces the asset's own if `build` returns and the tables check out."""
    scratch: Path
    """A folder that outlives a killed or failed build, for as long as the inputs are the same."""

    @property
    def key(self) -> str:
        """The partition, for a step that has partitions."""
        assert self.partition is not None
        return self.partition

    @property
    def previous(self) -> Path:
        """The last good build, if any: files that still hold can be hard-linked from it."""
        return self.folder(self.asset, self.partition)

    @property
    def results(self) -> Path:
        """Files written here are published in the store's `results/`."""
        (self.out / RESULTS).mkdir(exist_ok=True)
        return self.out / RESULTS


@dataclass(frozen=True)
class Need:
    """A dependency on another asset, with all its partitions, or on some of its files."""

    asset: str
    only: tuple[str, ...] = ("",)
    """The beginnings of the names of the files that are read. `{partition}` is the step's own."""
    every_build: bool = False
    """Whether it counts as a change when the asset is built again with the same content."""
    partial: bool = False
    """Whether the step can do without the partitions that have not been built."""


@dataclass(frozen=True)
class Partitions:
    kind: Literal["month", "basin"]
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Check:
    """A warning for operators. It runs on what `build` has just written, and stops nothing."""

    name: str
    description: str
    run: Callable[[Work], str | None]
    """Returns what is wrong, or None."""


@dataclass(frozen=True)
class Step:
    name: str
    group: str
    description: str
    build: Callable[[Work], Metadata]
    """Imports what is heavy itself, so that the code location loads quickly."""
    package: str
    """The lowest package that `build` uses. Code in it or above it counts as the step's."""
    needs: tuple[Need | str, ...] = ()
    settings: tuple[str, ...] = ()
    """The dotted keys or sections of the study that are read. Files in them count by content."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Anything else that the content depends on."""
    partitions: Partitions | None = None
    tables: tuple[Table, ...] = ()
    """Each is `<name>.parquet` or `<name>.csv` anywhere under `out`. A breach fails the step."""
    checks: tuple[Check, ...] = ()

    @property
    def parents(self) -> list[Need]:
        return [Need(need) if isinstance(need, str) else need for need in self.needs]

    @property
    def fits(self) -> bool:
        """Whether it fits or judges the model, which a refresh leaves to the next retraining."""
        return self.name == MODEL or self.group in ("training", "temporal", "evaluation")

    @property
    def wants_gpu(self) -> bool:
        return self.package == "neural"

    @property
    def keys(self) -> tuple[str | None, ...]:
        return self.partitions.keys if self.partitions else (None,)
