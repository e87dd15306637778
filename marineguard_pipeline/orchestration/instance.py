"""The Dagster instance that the command line and the UI share."""

import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from marineguard_pipeline.core.store import Store, replacing

if TYPE_CHECKING:
    from dagster import DagsterInstance, DagsterRun

_PROCESS = "marineguard/process"


def dagster_home(store: Store) -> Path:
    """`DAGSTER_HOME` where that is set, else a folder of the store."""
    if chosen := os.environ.get("DAGSTER_HOME"):
        return Path(chosen)
    store.create()
    settings = store.root / "dagster" / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as draft:
            shutil.copyfile(Path(__file__).with_name("dagster.yaml"), draft)
    return settings.parent


def open_instance(store: Store) -> "DagsterInstance":
    from dagster import DagsterInstance
    from dagster._core.instance.ref import InstanceRef

    # Given here as well, since Dagster misses its settings file under a folder such as "a [1]".
    # Capturing each step's output would start two processes for it.
    uncaptured = {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
    overrides = {"telemetry": {"enabled": False}, "compute_logs": uncaptured}
    home = str(dagster_home(store))
    instance = DagsterInstance.from_ref(InstanceRef.from_dir(home, overrides=overrides))
    fail_killed_runs(instance)
    return instance


def process_tag() -> dict[str, str]:
    """Names this process on a run, so that the run can be closed if the process is killed."""
    return {_PROCESS: f"{socket.gethostname()} {os.getpid()} {psutil.Process().create_time():.0f}"}


def claim(instance: "DagsterInstance", run: "DagsterRun") -> None:
    if _PROCESS not in run.tags:
        instance.add_run_tags(run.run_id, process_tag())


def fail_killed_runs(instance: "DagsterInstance") -> None:
    """Dagster takes a killed run to be going on, and would hold its queue for it for ever."""
    from dagster import DagsterRunStatus, RunsFilter

    going = [DagsterRunStatus.STARTED, DagsterRunStatus.CANCELING]
    for run in instance.get_runs(RunsFilter(statuses=going)):
        host, _, process = run.tags.get(_PROCESS, "").partition(" ")
        if host == socket.gethostname() and not _alive(*map(int, process.split())):
            instance.report_run_failed(run, "Its process was killed. The next run carries on.")


def _alive(pid: int, started_s: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        # A process id is used again, and the clock that start times are told by can be stepped.
        same = abs(process.create_time() - started_s) < 60
        return same and process.status() != psutil.STATUS_ZOMBIE
    return False
