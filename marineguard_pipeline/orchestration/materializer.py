"""Builds a step's partitions, here or side by side, and gives each one a run in Dagster."""

import errno
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from marineguard_pipeline.core.errors import MarineGuardError, StepError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.execution import Outcome, execute
from marineguard_pipeline.orchestration.instance import open_instance, process_tag
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.staleness import Ledger, label
from marineguard_pipeline.orchestration.step import Step

if TYPE_CHECKING:
    from dagster import AssetsDefinition, DagsterInstance

Launcher = Callable[[Step, str | None], None]
"""Builds a partition on another machine, and waits for it."""
_FULL_BYTES = 10_000_000
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Materializer(ExitStack):
    """Starts Dagster, and any worker processes, only once there is something to build."""

    def __init__(
        self,
        instance: "DagsterInstance | None" = None,
        on_gpu: Launcher | None = None,
        parallel: int = 1,
    ) -> None:
        super().__init__()
        self._instance, self._on_gpu, self._parallel = instance, on_gpu, parallel
        self._pool: Executor | None = None

    def each(
        self, ledger: Ledger, step: Step, keys: list[str | None]
    ) -> Iterator[MarineGuardError | None]:
        """Builds each partition in turn, and yields what made it fail, if anything."""
        from marineguard_pipeline.orchestration.dagster_assets import as_asset

        reader, asset = ledger.reader, as_asset(step, ledger)
        if self._parallel > 1 and len(keys) > 1 and not self._trains_elsewhere(ledger, step):
            # Workers only build. This process alone writes the history, so SQLite has one writer.
            reader.files.save()
            asset = as_asset(step, ledger, self._ahead(ledger, step, keys))
        for key in keys:
            try:
                if self._on_gpu and step.wants_gpu:
                    self._on_gpu(step, key)
                else:
                    self._record(reader.store, asset, step, key)
                reader.store.sync()
            except MarineGuardError as failure:
                yield failure
            else:
                yield None

    def _ahead(
        self, ledger: Ledger, step: Step, keys: list[str | None]
    ) -> Callable[[Ledger, Step, str | None], Outcome]:
        """Hands the partitions to the workers, and returns what waits for one of them."""
        task = partial(_execute, ledger.reader.study, ledger.reader.store, step.name)
        pool = self._workers()
        futures = {key: pool.submit(task, key) for key in keys}

        def outcome(_ledger: Ledger, _step: Step, key: str | None) -> Outcome:
            with suppress(BrokenExecutor):
                return futures.pop(key).result()
            # A worker that dies takes the pool along. Memory is the likely cause, so the rest are
            # built one at a time, and only a partition that dies alone fails.
            self._pool = None if self._pool is pool else self._pool
            try:
                return self._workers().submit(task, key).result()
            except BrokenExecutor:
                self._pool = None
                raise StepError(
                    f"{label(step.name, key)} failed: its worker was killed, and again when it was "
                    "the only one. The machine may have too little memory for it."
                ) from None

        return outcome

    def _trains_elsewhere(self, ledger: Ledger, step: Step) -> bool:
        from marineguard_pipeline.orchestration.gpu_runs import command_hands_over

        reader = ledger.reader
        return step.wants_gpu and command_hands_over(self._history(reader.store), reader)

    def _history(self, store: Store) -> "DagsterInstance":
        self._instance = self._instance or self.enter_context(open_instance(store))
        return self._instance

    def _workers(self) -> Executor:
        # Unlike the standard library's, these workers do not run the caller's script again.
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        if not self._pool:
            threads = os.environ.get("OMP_NUM_THREADS") or max(1, cpu_count() // self._parallel)
            pool = ProcessPoolExecutor(
                self._parallel,
                timeout=60,
                initializer=_end_with,
                initargs=(os.getpid(),),
                env={"OMP_NUM_THREADS": str(threads)},
            )
            self.callback(pool.shutdown, kill_workers=True)
            self._pool = pool
        return self._pool

    def _record(self, store: Store, asset: "AssetsDefinition", step: Step, key: str | None) -> None:
        import dagster as dg

        from marineguard_pipeline.orchestration.gpu_runs import pod_tag

        try:
            dg.materialize(
                [asset],
                instance=self._history(store),
                partition_key=key,
                run_config=_QUIET,
                tags=process_tag() | pod_tag(),
            )
        except MarineGuardError:
            raise
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except Exception as error:
            # Each library has words of its own for a full disk, and some have none.
            cause, remedy = (
                (f"The disk is full at {store.root}.", "Free some space, and run again.")
                if _disk_is_full(store, error)
                else (f"{type(error).__name__}: {error}", "`marineguard ui` has the traceback.")
            )
            raise StepError(
                f"{label(step.name, key)} failed: {cause}\nThe last good results are untouched. "
                + remedy
            ) from error


def _disk_is_full(store: Store, error: Exception) -> bool:
    said = any(words in str(error) for words in (os.strerror(errno.ENOSPC), "disk is full"))
    return said or shutil.disk_usage(store.root).free < _FULL_BYTES


def _end_with(parent: int) -> None:
    """A worker whose backfill was killed would build on, and keep the next run waiting."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _execute(study: Study, store: Store, asset: str, key: str | None) -> Outcome:
    ledger = open_ledger(study, store)
    return execute(ledger, ledger.steps[asset], key)
