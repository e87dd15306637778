"""Builds chosen basins or months side by side, with all that they need, and with no daemon."""

from collections.abc import Sequence

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.months import MonthRange
from marineguard_pipeline.orchestration.materializer import Materializer
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.planner import Built, Watcher, build_stale
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.orchestration.step import Partitions


def backfill_basins(
    ledger: Ledger, basins: Sequence[str], parallel: int, watcher: Watcher
) -> list[Built]:
    study = ledger.reader.study
    if not study.sources.faults:
        raise InputError(
            f"The study {study.name} has no [sources.faults], so nothing is trained by basin."
        )
    # A study with too few basins is cut into regions, which is known once its cables are read.
    built = build_stale(ledger, ["outer_folds"], watcher)
    asked = Partitions("basin", tuple(name.strip().lower() for name in basins))
    return built + _fill(open_ledger(study, ledger.reader.store), asked, parallel, watcher)


def backfill_months(ledger: Ledger, months: str, parallel: int, watcher: Watcher) -> list[Built]:
    study = ledger.reader.study
    try:
        span = MonthRange.parse(months)
    except ValueError as error:
        raise InputError(f"--months: {error}.") from None
    known = ledger.keys_by("month")
    if not known:
        raise InputError(f"The study {study.name} has no source that comes by the month.")
    keys = span.keys(None) if span.last else [month for month in known if month >= span.first]
    return _fill(ledger, Partitions("month", tuple(keys or [span.first])), parallel, watcher)


def _fill(ledger: Ledger, asked: Partitions, parallel: int, watcher: Watcher) -> list[Built]:
    known = ledger.keys_by(asked.kind)
    if unknown := [key for key in asked.keys if key not in known]:
        listed = ", ".join(known) if asked.kind == "basin" else f"{known[0]}..{known[-1]}"
        raise InputError(
            f"The study {ledger.reader.study.name} has no {asked.kind} {unknown[0]!r}. "
            f"It has {listed}."
        )
    assets = [step.name for step in ledger.steps_by(asked.kind)]
    return build_stale(
        ledger, assets, watcher, only=asked, materializer=Materializer(parallel=parallel)
    )
