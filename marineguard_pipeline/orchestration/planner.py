"""Builds what is stale, in order. No Dagster job can mix monthly, basin and whole assets."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from marineguard_pipeline.core.errors import InputError, MarineGuardError, StepError
from marineguard_pipeline.core.store import RESULTS
from marineguard_pipeline.orchestration.instance import dagster_home
from marineguard_pipeline.orchestration.pipeline import steps_of, upstream_of
from marineguard_pipeline.orchestration.staleness import AssetStatus, Ledger, label
from marineguard_pipeline.orchestration.step import Step

if TYPE_CHECKING:
    from dagster import DagsterInstance


@dataclass(frozen=True)
class Built:
    label: str
    seconds: float
    warnings: list[str]


@dataclass(frozen=True)
class Watcher:
    """Is told of each partition, with how many have been dealt with and how many there are."""

    started: Callable[[AssetStatus, int, int], None] = lambda status, done, total: None
    finished: Callable[[Built], None] = lambda built: None


def build_stale(
    ledger: Ledger, selected: list[str], watcher: Watcher, instance: "DagsterInstance | None" = None
) -> list[Built]:
    steps, store = upstream_of(ledger.steps, selected), ledger.reader.store
    store.create()
    built: list[Built] = []
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(store.root / "run.lock", timeout=0))
        except Timeout:
            raise StepError(f"Another run is building {store.root}. Wait for it to end.") from None
        done, total = 0, sum(len(step.keys) for step in steps)
        for name in (step.name for step in steps):
            # Which folds there are is known only once the cables have been read.
            ledger = replace(ledger, steps=steps_of(ledger.reader.study, store))
            step, failures = ledger.steps[name], []
            for key in step.keys:
                status = ledger.status(step, key)
                if status.state != "fresh" or status.awaited:
                    watcher.started(status, done, total)
                    instance = instance or stack.enter_context(_open_instance(ledger))
                    try:
                        built.append(_materialize(ledger, step, key, instance))
                        watcher.finished(built[-1])
                    except MarineGuardError as failure:
                        # One damaged month does not keep the others from being built.
                        failures.append(failure)
                done += 1
            if failures:
                kind = InputError if isinstance(failures[0], InputError) else StepError
                raise kind("\n".join(dict.fromkeys(map(str, failures)))) from failures[0]
        ledger.reader.files.save()
        if not selected:
            _withdraw_results(ledger)
    return built


def _open_instance(ledger: Ledger) -> "DagsterInstance":
    from dagster import DagsterInstance
    from dagster._core.instance.ref import InstanceRef

    # Given here as well, since Dagster misses its settings file under a folder such as "a [1]".
    # Capturing each step's output would start two processes for it.
    uncaptured = {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
    overrides = {"telemetry": {"enabled": False}, "compute_logs": uncaptured}
    home = dagster_home(ledger.reader.store)
    return DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=overrides))


def _materialize(ledger: Ledger, step: Step, key: str | None, instance: "DagsterInstance") -> Built:
    import dagster as dg

    from marineguard_pipeline.orchestration.dagster_assets import as_asset

    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    try:
        dg.materialize(
            [as_asset(step, ledger)], instance=instance, partition_key=key, run_config=quiet
        )
    except MarineGuardError:
        raise
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except Exception as error:
        raise StepError(
            f"{label(step.name, key)} failed: {type(error).__name__}: {error}\nThe last good "
            "results are untouched. `marineguard ui` has the traceback, under Runs."
        ) from error
    receipt = ledger.reader.store.receipt(step.name, key)
    assert receipt
    return Built(label(step.name, key), receipt.seconds, receipt.warnings)


def _withdraw_results(ledger: Ledger) -> None:
    """Results of assets that the study no longer has would be taken for current ones."""
    store = ledger.reader.store
    for asset in set(store.built()) - set(ledger.steps):
        receipt = store.receipt(asset)
        if receipt and any(name.startswith(f"{RESULTS}/") for name in receipt.outputs):
            with store.staging(asset, None) as scratch:
                store.retire(asset, None, keep={}, trash=scratch / "old")
