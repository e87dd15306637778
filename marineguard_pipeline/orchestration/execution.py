"""Builds one partition of one step into the store, wherever it was launched from."""

import shutil
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.store import Receipt
from marineguard_pipeline.orchestration.staleness import Ledger, label
from marineguard_pipeline.orchestration.step import AWAITED, MODEL, Metadata, Step, Work
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file


class BrokenTableError(StepError):
    def __init__(self, table: str, breaches: list[str]) -> None:
        super().__init__(f"The table {table} breaks its declaration: {'; '.join(breaches)}.")
        self.table, self.breaches = table, breaches

    def __reduce__(self) -> tuple[type, tuple[str, list[str]]]:
        return type(self), (self.table, self.breaches)


@dataclass(frozen=True)
class Picture:
    png: bytes


@dataclass(frozen=True)
class Outcome:
    receipt: Receipt
    metadata: Metadata
    rows: dict[str, int]
    """Of each declared table."""
    checks: dict[str, str | None]
    """What each check found wrong, or None."""


def execute(ledger: Ledger, step: Step, partition: str | None) -> Outcome:
    """If anything fails, the last good build stays in place."""
    from marineguard_pipeline.core.schemas.checks import inspect_table

    reader = ledger.reader
    reader.store.sync()
    with reader.store.staging(step.name, partition) as out:
        started = time.perf_counter()
        inputs = ledger.inputs(step, partition)
        if missing := [name for name, version in inputs.parents.items() if version == "missing"]:
            raise StepError(
                f"{label(step.name, partition)} needs {', '.join(missing[:5])}, not yet built. "
                "Materialize that first, or launch the build_stale job."
            )
        scratch = reader.store.scratch(step.name, partition, sha256_of(asdict(inputs))[:16])
        work = Work(reader.study, reader.store, reader.files, step.name, partition, out, scratch)
        metadata = {
            name: Picture(value.read_bytes()) if _is_png(value) else value
            for name, value in step.build(work).items()
        }
        rows = {}
        for table in step.tables:
            paths = (p for kind in ("parquet", "csv") for p in out.rglob(f"{table.name}.{kind}"))
            path = next(paths)
            rows[table.name], breaches = inspect_table(table, path, work.previous / path.name)
            if breaches:
                raise BrokenTableError(table.name, breaches)
        checks = {check.name: check.run(work) for check in step.checks}
        if ledger.parents(step, partition) != inputs.parents:
            raise StepError(
                f"Another run changed what {label(step.name, partition)} reads while it was being "
                "built, so it was not kept. Build it again."
            )
        receipt = Receipt(
            inputs,
            _digests(work),
            round(time.perf_counter() - started, 2),
            datetime.now(UTC).isoformat(),
            [warning for warning in checks.values() if warning],
            str(metadata.get(AWAITED) or ""),
            ledger.recipe() if step.name == MODEL else "",
        )
        reader.store.commit(out, receipt)
        shutil.rmtree(scratch.parent)
    reader.files.save()
    return Outcome(receipt, metadata, rows, checks)


def _is_png(value: object) -> bool:
    return isinstance(value, Path) and value.suffix == ".png"


def _digests(work: Work) -> dict[str, str]:
    last = work.store.receipt(work.asset, work.partition)
    known = last.outputs if last else {}
    digests = {}
    for path in sorted(filter(Path.is_file, work.out.rglob("*"))):
        name = path.relative_to(work.out).as_posix()
        kept = work.previous / name
        linked = name in known and kept.exists() and kept.samefile(path)
        digests[name] = known[name] if linked else sha256_of_file(path)
    return digests
