"""Builds what is stale, in order. No Dagster job can mix monthly, basin and whole assets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from filelock import FileLock, Timeout

from marineguard_pipeline.core.errors import InputError, MarineGuardError, StepError
from marineguard_pipeline.core.store import Store, is_result
from marineguard_pipeline.core.study.keys import files_of
from marineguard_pipeline.core.study.months import holding_last_month, last_month
from marineguard_pipeline.orchestration.materializer import Materializer
from marineguard_pipeline.orchestration.pipeline import steps_of, upstream_of
from marineguard_pipeline.orchestration.staleness import AssetStatus, Ledger
from marineguard_pipeline.orchestration.step import Partitions, Step


@dataclass(frozen=True)
class Built:
    label: str
    seconds: float
    warnings: list[str]
    awaited: str
    """What its publisher has yet to release."""


@dataclass(frozen=True)
class Watcher:
    """Is told of each partition, with how many have been dealt with and how many there are."""

    started: Callable[[AssetStatus, int, int], None] = lambda status, done, total: None
    finished: Callable[[Built], None] = lambda built: None


def build_stale(
    ledger: Ledger,
    selected: list[str],
    watcher: Watcher,
    *,
    only: Partitions | None = None,
    keep_model: bool = False,
    wait: bool = False,
    materializer: Materializer | None = None,
) -> list[Built]:
    """With `only`, steps of that kind build just those partitions. With `keep_model`, a model that
    still serves is not fitted again. With `wait`, another run on the store is waited for.
    """
    steps, store = upstream_of(ledger.steps, selected), ledger.reader.store
    built: list[Built] = []
    failed: dict[str | None, MarineGuardError] = {}
    unanswered: list[MarineGuardError] = []
    with (
        _holding(store, wait),
        holding_last_month(last_month()),
        materializer or Materializer() as builder,
    ):
        store.repair()
        ledger.reader.files.look_again(files_of(ledger.reader.study))
        if keep_model and ledger.model_serves():
            steps = [step for step in steps if not step.fits]
        done, total = 0, sum(len(_keys(step, only)) for step in steps)
        for name in (step.name for step in steps):
            # Which folds there are is known only once the cables have been read.
            ledger = replace(ledger, steps=steps_of(ledger.reader.study, store))
            step = ledger.steps[name]
            statuses = [ledger.status(step, k) for k in _keys(step, only) if k not in failed]
            due = [status for status in statuses if status.state != "fresh" or status.awaited]
            done += len(statuses) - len(due)
            failures = builder.each(ledger, step, [status.partition for status in due])
            for status in due:
                watcher.started(status, done, total)
                if (failure := next(failures)) and status.state == "fresh":
                    # It was only asked again for what is awaited, so all after it can go on.
                    unanswered.append(failure)
                elif failure:
                    failed[status.partition] = failure
                else:
                    built.append(_built(store, status))
                    watcher.finished(built[-1])
                done += 1
            # One damaged month does not keep a backfill from the others.
            if failed and not (only and set(failed) <= set(only.keys)):
                break
        ledger.reader.files.save()
        if not (selected or failed):
            _withdraw_results(ledger)
        if errors := [*failed.values(), *unanswered]:
            kind = InputError if isinstance(errors[0], InputError) else StepError
            raise kind("\n".join(dict.fromkeys(map(str, errors)))) from errors[0]
    return built


@contextmanager
def _holding(store: Store, wait: bool) -> Iterator[None]:
    store.create()
    try:
        lock = FileLock(store.root / "run.lock").acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise StepError(f"Another run is building {store.address}. Wait for it to end.") from None
    with lock:
        yield


def _keys(step: Step, only: Partitions | None) -> list[str | None]:
    limited = only and step.partitions and step.partitions.kind == only.kind
    return [key for key in step.keys if not (only and limited) or key in only.keys]


def _built(store: Store, status: AssetStatus) -> Built:
    receipt = store.receipt(status.asset, status.partition)
    assert receipt
    return Built(status.label, receipt.seconds, receipt.warnings, receipt.awaited)


def _withdraw_results(ledger: Ledger) -> None:
    """Results of assets that the study no longer has would be taken for current ones."""
    store = ledger.reader.store
    for asset in set(store.built()) - set(ledger.steps):
        receipt = store.receipt(asset)
        if receipt and any(map(is_result, receipt.outputs)):
            store.withdraw(asset)
