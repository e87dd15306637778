"""On Kubernetes, training leaves a run that does other work too, for a run with a GPU."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import dagster as dg
from dagster._core.code_pointer import ModuleCodePointer
from dagster._core.launcher import WorkerStatus
from dagster._core.origin import RepositoryPythonOrigin

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.orchestration.staleness import label
from marineguard_pipeline.orchestration.step import Reader, Step

GPU_TAG = "marineguard/gpu"
"""`true` on an op that wants a GPU, and on a run that was given one."""
POD_TAG = "marineguard/in_pod_of"
"""On a run that the planner executes in its own process: the run that the pod was started for."""
POD_VARIABLE = "MARINEGUARD_POD_RUN"
_POLL_S = 1


class GivesGpus:
    """Marks the run launcher, so that nothing else need import the Kubernetes client."""


def op_tags(step: Step) -> dict[str, str]:
    return {GPU_TAG: "true"} if step.wants_gpu else {}


def pod_tag() -> dict[str, str]:
    """Lets the daemon tell whether a run with no Job of its own is still alive."""
    return {POD_TAG: owner} if (owner := os.environ.get(POD_VARIABLE)) else {}


def launcher_for(context: dg.OpExecutionContext) -> Callable[[Step, str | None], None] | None:
    """Builds one partition in a run of its own, and waits. None, unless that gets it a GPU."""
    if not (context.run.job_code_origin and _gives_gpus(context.instance)):
        return None

    def launch(step: Step, partition: str | None) -> None:
        asset = context.repository_def.assets_defs_by_key[dg.AssetKey(step.name)]
        _build_on_gpu(context, asset, partition)

    return launch


def handed_over(
    context: dg.AssetExecutionContext, step: Step, reader: Reader
) -> dg.MaterializeResult | None:
    """What a run with a GPU made of the asset; None, if the asset is to be built here."""
    if not step.wants_gpu or context.run.tags.get(GPU_TAG) == "true":
        return None
    launched = context.run.job_code_origin and _gives_gpus(context.instance)
    if not (launched or command_hands_over(context.instance, reader)):
        return None
    partition = context.partition_key if step.partitions else None
    run_id = _build_on_gpu(context.op_execution_context, context.assets_def, partition)
    reader.store.sync()
    return _result_of(context.instance, run_id)


def command_hands_over(instance: dg.DagsterInstance, reader: Reader) -> bool:
    """A command does, if it works on the study and the store that a new pod would open."""
    file = os.environ.get("MARINEGUARD_STUDY")
    return bool(
        file
        and _gives_gpus(instance)
        and load_study(Path(file)) == reader.study
        and Store.locate(reader.study.name).root == reader.store.root
    )


def _gives_gpus(instance: dg.DagsterInstance) -> bool:
    return isinstance(instance.run_launcher, GivesGpus)


def _build_on_gpu(
    context: dg.OpExecutionContext, asset: dg.AssetsDefinition, partition: str | None
) -> str:
    instance, parent = context.instance, context.run
    job = dg.Definitions(assets=[asset]).resolve_implicit_global_asset_job_def()
    code = parent.job_code_origin.repository_origin if parent.job_code_origin else _installed_code()
    remote = parent.remote_job_origin
    run = instance.create_run_for_job(
        job,
        asset_selection={asset.key},
        tags={"dagster/partition": partition} if partition else None,
        job_code_origin=code.get_job_origin(job.name),
        remote_job_origin=remote and remote.repository_origin.get_job_origin(job.name),
    )
    name = label(asset.key.to_user_string(), partition)
    context.log.info(f"{name} trains on a GPU, in run {run.run_id}.")
    try:
        # Past the queue, which would hold it until the run that waits for it had ended.
        instance.launch_run(run.run_id, workspace=None)  # type: ignore[arg-type]
        ended = _wait_for(instance, run.run_id)
    except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
        instance.run_launcher.terminate(run.run_id)
        raise
    if not ended.is_success:
        raise StepError(
            f"{name} did not finish on the GPU: {_why_not(instance, run.run_id)}\nThe last good "
            f"results are untouched. Run {run.run_id} in the Dagster UI has the rest."
        )
    return run.run_id


def _installed_code() -> RepositoryPythonOrigin:
    pointer = ModuleCodePointer("marineguard_pipeline.definitions", "defs")
    return RepositoryPythonOrigin(sys.executable, pointer, entry_point=["dagster"])


def _wait_for(instance: dg.DagsterInstance, run_id: str) -> dg.DagsterRun:
    dead = False
    while run := instance.get_run_by_id(run_id):
        if run.is_finished:
            return run
        if dead:
            # A pod that is killed reports nothing, and there may be no daemon to notice.
            instance.report_run_failed(run, "Its pod stopped, for lack of memory or of its node.")
            continue
        time.sleep(_POLL_S)
        dead = instance.run_launcher.check_run_worker_health(run).status == WorkerStatus.FAILED
    raise StepError(f"Run {run_id} was deleted while it trained.")


def _events(
    instance: dg.DagsterInstance, run_id: str, *kinds: dg.DagsterEventType
) -> list[dg.DagsterEvent]:
    return [entry.get_dagster_event() for entry in instance.all_logs(run_id, set(kinds))]


def _why_not(instance: dg.DagsterInstance, run_id: str) -> str:
    for failure in _events(instance, run_id, dg.DagsterEventType.STEP_FAILURE):
        if error := failure.step_failure_data.error:
            return (error.cause or error).message.strip()
    failures = _events(instance, run_id, dg.DagsterEventType.RUN_FAILURE)
    return str(failures[0].message) if failures else "Its run was cancelled."


def _result_of(instance: dg.DagsterInstance, run_id: str) -> dg.MaterializeResult:
    """The same again, since Dagster skips what follows an asset that reports nothing."""
    (event,) = _events(instance, run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = event.step_materialization_data.materialization
    checks = _events(instance, run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return dg.MaterializeResult(
        metadata={**made.metadata, "trained_in": dg.MetadataValue.dagster_run(run_id)},
        data_version=dg.DataVersion((made.tags or {})["dagster/data_version"]),
        check_results=[
            dg.AssetCheckResult(
                check_name=check.check_name,
                passed=check.passed,
                severity=check.severity,
                description=check.description,
                metadata=check.metadata,
            )
            for check in (event.asset_check_evaluation_data for event in checks)
        ],
    )
