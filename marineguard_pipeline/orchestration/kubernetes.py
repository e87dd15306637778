"""A run launcher that asks Kubernetes for a GPU when a run does nothing but train.

Dagster's own reads the tags of a job only, which a selection of assets does not have. This one
reads the run's plan, so it does not matter what started the run.
"""

from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.launcher import CheckRunHealthResult, LaunchRunContext, WorkerStatus
from dagster_k8s import K8sRunLauncher
from dagster_k8s.container_context import K8sContainerContext
from dagster_k8s.job import UserDefinedDagsterK8sConfig

from marineguard_pipeline.orchestration.gpu_runs import GPU_TAG, POD_TAG, POD_VARIABLE, GivesGpus


class GpuRunLauncher(K8sRunLauncher, GivesGpus):
    def __init__(self, gpu_image: str, gpu_k8s_config: Mapping[str, Any], **settings: Any) -> None:
        super().__init__(**settings)
        image = UserDefinedDagsterK8sConfig(container_config={"image": gpu_image})
        self._for_training = K8sContainerContext(run_k8s_config=image).merge(
            K8sContainerContext(run_k8s_config=UserDefinedDagsterK8sConfig(**gpu_k8s_config))
        )

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        inherited = super().config_type()
        return inherited | {
            "gpu_image": dg.Field(dg.StringSource, description="The image of a run that trains."),
            "gpu_k8s_config": dg.Field(
                inherited["run_k8s_config"].config_type,
                is_required=True,
                description="Merged into run_k8s_config for a run that trains.",
            ),
        }

    def launch_run(self, context: LaunchRunContext) -> None:
        run = context.dagster_run
        # Always written, since a run that is executed again inherits the tags of the first.
        self._instance.add_run_tags(run.run_id, {GPU_TAG: str(self._only_trains(run)).lower()})
        super().launch_run(context)

    def get_container_context_for_run(self, dagster_run: dg.DagsterRun) -> K8sContainerContext:
        own = K8sContainerContext(env_vars=[f"{POD_VARIABLE}={dagster_run.run_id}"])
        pod = super().get_container_context_for_run(dagster_run).merge(own)
        return pod.merge(self._for_training) if self._only_trains(dagster_run) else pod

    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        """The planner's runs have no Job of their own, for which the daemon would fail them."""
        if GPU_TAG in run.tags:
            return super().check_run_worker_health(run)
        if POD_TAG in run.tags:
            owner = self._instance.get_run_by_id(run.tags[POD_TAG])
            if not owner or owner.is_finished:
                return CheckRunHealthResult(WorkerStatus.FAILED, "The pod that it ran in is gone")
        return CheckRunHealthResult(WorkerStatus.RUNNING)

    def _only_trains(self, run: dg.DagsterRun) -> bool:
        if not run.execution_plan_snapshot_id:
            return False
        plan = self._instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id)
        chosen = set(run.step_keys_to_execute or plan.step_keys_to_execute)
        training = {step.key for step in plan.steps if (step.tags or {}).get(GPU_TAG) == "true"}
        return bool(chosen) and chosen <= training
