"""What an asset was built from, against what it would be built from now.

Dagster's own staleness ignores settings, and misses a changed month under an unpartitioned asset.
Parents count by their content, so an asset that comes out the same makes nothing else stale.
"""

import json
import os
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import marineguard_pipeline
from marineguard_pipeline.core.store import Inputs, Receipt, is_result
from marineguard_pipeline.core.study.keys import settings_under
from marineguard_pipeline.core.study.section import Address
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.step import MODEL, Need, Reader, Step
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file, without_secrets

# A package imports only those before it here.
_PACKAGES = (
    *("core", "sources", "cables", "traffic", "hazards", "features", "graph", "neural"),
    *("evaluation", "risk", "routing", "severity", "reports"),
)
_ROOT = Path(marineguard_pipeline.__file__).parent
_MOST_REASONS = 3
_REFRESHED = tuple(f"sources.{name}.path" for name in ("ais", "ocean", "earthquakes", "faults"))


@dataclass(frozen=True)
class AssetStatus:
    asset: str
    partition: str | None
    state: Literal["fresh", "stale", "missing"]
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    awaited: str = ""
    """What its publisher had not released when last asked."""
    kept: bool = False
    """Whether it is part of a model that serves, though stale, until the next retraining."""

    @property
    def label(self) -> str:
        return label(self.asset, self.partition)


def label(asset: str, partition: str | None) -> str:
    return f"{asset}[{partition}]" if partition else asset


def shown(value: Any, study: Study) -> Any:
    """A setting as JSON, with no secret and no path that depends on where the study lies."""
    if isinstance(value, Address):
        return without_secrets(value) if value.remote else os.path.relpath(value, study.folder)
    if isinstance(value, tuple):
        return [shown(item, study) for item in value]
    plain = value.model_dump(by_alias=True) if hasattr(value, "model_dump") else value
    return json.loads(json.dumps(plain, default=str))


def code_version(step: Step) -> str:
    packages = (*_PACKAGES[: _PACKAGES.index(step.package) + 1], "orchestration")
    return sha256_of(list(map(_source_digest, packages)))[:12]


@cache
def _source_digest(package: str) -> str:
    return sha256_of([sha256_of_file(file) for file in sorted((_ROOT / package).rglob("*.py"))])


@dataclass(frozen=True)
class Ledger:
    reader: Reader
    steps: dict[str, Step]

    def steps_by(self, kind: str) -> list[Step]:
        return [s for s in self.steps.values() if s.partitions and s.partitions.kind == kind]

    def keys_by(self, kind: str) -> list[str]:
        """The months or basins that any step has."""
        return sorted({key for step in self.steps_by(kind) for key in step.keys if key})

    def inputs(self, step: Step, partition: str | None) -> Inputs:
        settings, files = self._declared(step)
        values = {name: shown(value, self.reader.study) for name, value in step.values.items()}
        return Inputs(code_version(step), values | settings, files, self.parents(step, partition))

    def parents(self, step: Step, partition: str | None) -> dict[str, str]:
        """The version of what a step reads of each parent, or "missing"."""
        return {
            label(need.asset, key): self._version(partition, need, receipt)
            for need in step.parents
            for key in self._keys_read(step, partition, need)
            if (receipt := self.reader.store.receipt(need.asset, key)) or not need.partial
        }

    def _keys_read(self, step: Step, partition: str | None, need: Need) -> tuple[str | None, ...]:
        """A basin's model reads its own basin of a parent, so that each can be built alone."""
        parent = self.steps[need.asset]
        by_basin = all(s.partitions and s.partitions.kind == "basin" for s in (step, parent))
        return (partition,) if by_basin else parent.keys

    def status(self, step: Step, partition: str | None) -> AssetStatus:
        """Against its parents as they stand, whether or not those are fresh."""
        store = self.reader.store
        receipt = store.receipt(step.name, partition)
        if not receipt:
            return AssetStatus(step.name, partition, "missing", "never built")
        if lost := store.lost(step.name, partition, receipt):
            return AssetStatus(step.name, partition, "missing", f"{lost} is gone")
        changes = _changes(receipt.inputs, self.inputs(step, partition))
        more = f"; and {len(changes) - _MOST_REASONS} more" * (len(changes) > _MOST_REASONS)
        reason = "; ".join(changes[:_MOST_REASONS]) + more
        state: Literal["fresh", "stale"] = "stale" if changes else "fresh"
        return AssetStatus(step.name, partition, state, reason, receipt.warnings, receipt.awaited)

    def survey(self, steps: list[Step]) -> list[AssetStatus]:
        """Every partition of these steps. What follows a stale asset may be stale too."""
        found: list[AssetStatus] = []
        model_serves = cache(self.model_serves)
        for step in steps:
            needed = {need.asset for need in step.parents}
            behind = [
                s.label
                for s in found
                if s.asset in needed and s.state != "fresh" and (step.fits or not s.kept)
            ]
            for status in (self.status(step, key) for key in step.keys):
                if status.state == "fresh" and behind:
                    status = AssetStatus(
                        step.name, status.partition, "stale", f"waits for {behind[0]}"
                    )
                kept = step.fits and status.state == "stale" and model_serves()
                found.append(replace(status, kept=kept))
        return found

    def recipe(self) -> str:
        """A digest of the code, settings and files behind the model, less the refreshed files."""
        behind = {MODEL}
        for step in reversed(self.steps.values()):
            if step.name in behind:
                behind.update(need.asset for need in step.parents)
        steps = [self.steps[name] for name in sorted(behind)]
        # The other steps' values are dates and months, which a refresh moves.
        return sha256_of(
            [(code_version(s), self._declared(s, _REFRESHED), s.fits and s.values) for s in steps]
        )

    def model_serves(self) -> bool:
        """Whether the model is whole, and at most new data has come since it was fitted."""
        store = self.reader.store
        fitted = [(s.name, key) for s in self.steps.values() if s.fits for key in s.keys]
        model = store.receipt(MODEL) if fitted else None
        return (
            model is not None
            and model.recipe == self.recipe()
            and all((r := store.receipt(*at)) and not store.lost(*at, r) for at in fitted)
        )

    def _declared(
        self, step: Step, ignored: tuple[str, ...] = ()
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The settings that a step reads, and the digests of the files that they name."""
        study = self.reader.study
        settings: dict[str, Any] = {}
        files: dict[str, str] = {}
        for section in step.settings:
            for name, value in settings_under(study, section).items():
                if name in ignored:
                    continue
                if isinstance(value, tuple) and value and isinstance(value[0], Address):
                    files |= {shown(file, study): self.reader.files.digest(file) for file in value}
                    # The same files in another role, or in another order, are other inputs.
                    value = sha256_of(shown(value, study))[:12]
                settings[name] = shown(value, study)
        return settings, files

    @staticmethod
    def _version(partition: str | None, need: Need, receipt: Receipt | None) -> str:
        if not receipt:
            return "missing"
        if need.every_build:
            return receipt.built_at
        read = tuple(start.format(partition=partition) for start in need.only)
        # What a parent publishes is for people; steps read its own folder.
        return sha256_of(
            {
                n: digest
                for n, digest in receipt.outputs.items()
                if n.startswith(read) and not is_result(n)
            }
        )


def _changes(then: Inputs, now: Inputs) -> list[str]:
    changes = []
    for name in sorted(then.files.keys() | now.files.keys()):
        if then.files.get(name) != now.files.get(name):
            how = (
                "is new"
                if name not in then.files
                else "changed"
                if name in now.files
                else "is gone"
            )
            changes.append(f"{name} {how}")
    for name in sorted(then.settings.keys() | now.settings.keys()):
        if (before := then.settings.get(name)) != (after := now.settings.get(name)):
            listed = isinstance(after, list) or name.endswith((".path", ".attributes"))
            changes.append(f"{name} changed" + ("" if listed else f" from {before} to {after}"))
    changes += [
        f"{name} changed"
        for name in sorted(then.parents.keys() | now.parents.keys())
        if then.parents.get(name) != now.parents.get(name)
    ]
    return changes + ["the code changed"] * (then.code != now.code)
