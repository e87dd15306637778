import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._daemon.backfill import execute_backfill_iteration
from dagster._daemon.monitoring.run_monitoring import execute_run_monitoring_iteration
from dagster._scheduler.scheduler import launch_scheduled_runs

from marineguard_pipeline import api
from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.schemas.cables import BASINS
from marineguard_pipeline.orchestration import gpu_runs
from marineguard_pipeline.orchestration.gpu_runs import POD_TAG
from marineguard_pipeline_tests.deployment.cluster import (
    APPS,
    CORE,
    JOBS,
    LOG,
    MODULE,
    REPOSITORY,
    deployed,
)

GPU, NO_GPU = ("marineguard:cuda", 1), ("marineguard:cpu", 0)
LAUNCH = """mutation($run: ExecutionParams!) {
    launchRun(executionParams: $run) { __typename ... on Error { message } } }"""
BACKFILL = """mutation($backfill: LaunchBackfillParams!) {
    launchPartitionBackfill(backfillParams: $backfill) { __typename ... on Error { message } } }"""


@pytest.fixture(scope="module")
def study(built_world, tmp_path_factory):
    return built_world.copy_to(tmp_path_factory.mktemp("deployed") / "world")


@pytest.fixture(scope="module")
def deployment(study, tmp_path_factory):
    with deployed(study, tmp_path_factory.mktemp("home")) as deployment:
        yield deployment


@pytest.fixture
def cluster(deployment, monkeypatch):
    """With no Jobs and no runs, and with the settings of a shell in the daemon's pod."""
    daemon = deployment.get(f"{APPS}/deployments/dagster")["spec"]["template"]["spec"]["containers"]
    for name, value in deployment.environment_of(daemon[0]).items():
        monkeypatch.setenv(name, value)
    yield deployment
    deployment.clear()


def launch(cluster, job="__ASSET_JOB", assets=None, basin=None):
    selection = {"assetSelection": [{"path": [asset]} for asset in assets]} if assets else {}
    tags = [{"key": "dagster/partition", "value": basin}] if basin else []
    run = {
        "selector": REPOSITORY | {"jobName": job} | selection,
        "executionMetadata": {"tags": tags},
    }
    cluster.ask(LAUNCH, {"run": run})
    cluster.dequeue()
    return cluster.next_job()


@contextmanager
def in_background(cluster, function, *arguments, **options):
    with ThreadPoolExecutor(1) as thread:
        command = thread.submit(function, *arguments, **options)
        try:
            yield command
        finally:
            # After a failed assertion it would wait for its Job for ever.
            while wait([command], timeout=1).not_done:
                cluster.clear()


def untrained(study, basin):
    """Removes a fold's network, and returns its folder and the scores that it held."""
    folder = study.store / "assets" / "network_by_basin" / basin
    scores = {path.name: path.read_bytes() for path in folder.glob("scores/*")}
    shutil.rmtree(folder)
    return folder, scores


@pytest.mark.parametrize(
    ("job", "assets", "basin", "wanted"),
    [
        ("__ASSET_JOB", ["network"], None, GPU),
        ("__ASSET_JOB", ["network_by_basin"], "pacific", GPU),
        ("train_by_basin", None, "indian", GPU),
        ("__ASSET_JOB", ["baselines_by_basin"], "pacific", NO_GPU),
        ("__ASSET_JOB", ["training_graph", "network"], None, NO_GPU),
        ("ais_by_month", None, "2021-01", NO_GPU),
        ("build_stale", None, None, NO_GPU),
    ],
)
def test_from_the_ui_only_training_asks_for_a_gpu(cluster, job, assets, basin, wanted):
    accepted = launch(cluster, job, assets, basin)
    assert accepted.asks_for == wanted
    assert bool(accepted.pod.get("tolerations")) == (wanted == GPU)
    assert accepted.container["resources"]["requests"]["memory"] == "8Gi"


def test_every_pod_is_admitted_as_restricted_and_names_no_password(cluster):
    owners = [cluster.get(f"{APPS}/{n}") for n in ("deployments/dagster", "statefulsets/postgres")]
    owners.append(launch(cluster, assets=["network"]).accepted)
    assert cluster.password not in json.dumps(owners)
    for owner in owners:
        spec = owner["spec"]["template"]["spec"]
        # A StatefulSet's controller adds its claims.
        for claim in owner["spec"].get("volumeClaimTemplates", []):
            spec["volumes"] = [{"name": claim["metadata"]["name"], "emptyDir": {}}]
        pod = {"metadata": {"name": "trial"}, "spec": spec | {"serviceAccountName": "marineguard"}}
        assert cluster.api.post(f"{CORE}/pods?dryRun=All", json=pod).status_code == 201
        pod["spec"]["securityContext"] = {"runAsUser": 0}
        assert cluster.api.post(f"{CORE}/pods?dryRun=All", json=pod).status_code == 403
    assert all(MODULE in c["args"] for c in owners[0]["spec"]["template"]["spec"]["containers"])


@pytest.mark.filterwarnings("ignore:Function `AssetSelection.sources`")
def test_a_backfill_from_the_ui_asks_for_a_gpu_for_each_basin(cluster):
    basins = ["atlantic", "pacific"]
    backfill = {"assetSelection": [{"path": ["network_by_basin"]}], "partitionNames": basins}
    cluster.ask(BACKFILL, {"backfill": backfill})
    cluster.iterate(execute_backfill_iteration(cluster.workspace, LOG))
    seen = []
    for _ in basins:
        cluster.dequeue()
        seen.append(cluster.next_job(*seen))
        cluster.instance.report_run_canceled(cluster.run_of(seen[-1]))
    assert [job.asks_for for job in seen] == [GPU, GPU]
    assert sorted(cluster.run_of(job).tags["dagster/partition"] for job in seen) == basins


def test_a_schedule_trains_in_a_job_of_its_own_and_carries_on(cluster, study):
    folder, scores = untrained(study, "pacific")
    location = cluster.workspace.create_request_context().get_code_location(MODULE)
    cluster.instance.start_schedule(
        location.get_repository("__repository__").get_schedule("retraining")
    )
    next_quarter = datetime.now(UTC) + timedelta(days=93)
    cluster.iterate(launch_scheduled_runs(cluster.workspace, LOG, next_quarter, {}))
    cluster.dequeue()
    scheduled = cluster.next_job()
    assert scheduled.asks_for == NO_GPU
    with cluster.start(scheduled) as pod:
        training = cluster.next_job(scheduled)
        assert training.asks_for == GPU
        assert not folder.exists()
        cluster.finish(training)
        assert pod.wait(600) == 0, cluster.failures()
    assert cluster.run_of(scheduled).tags["dagster/schedule_name"] == "retraining"
    assert len(cluster.jobs()) == 2
    assert scores
    assert {path.name: path.read_bytes() for path in folder.glob("scores/*")} == scores
    assert cluster.instance.get_materialized_partitions(dg.AssetKey("network_by_basin")) == {
        "pacific"
    }
    in_its_pod = cluster.instance.get_runs(dg.RunsFilter(tags={POD_TAG: scheduled.run_id}))
    assert {run.status for run in in_its_pod} == {dg.DagsterRunStatus.SUCCESS}


def test_a_mixed_selection_hands_its_training_over(cluster, study):
    folder, _ = untrained(study, "indian")
    mixed = launch(cluster, assets=["network_by_basin", "baselines_by_basin"], basin="indian")
    assert mixed.asks_for == NO_GPU
    with cluster.start(mixed) as pod:
        training = cluster.next_job(mixed)
        assert training.asks_for == GPU
        cluster.finish(training)
        assert pod.wait(600) == 0, cluster.failures()
    latest = cluster.instance.get_latest_materialization_event(dg.AssetKey("network_by_basin"))
    assert latest.run_id == mixed.run_id
    assert latest.asset_materialization.metadata["trained_in"].value == training.run_id
    assert folder.exists()


@pytest.fixture
def two_untrained(study):
    """For tests that train neither, and so must put both back."""
    folders = [study.store / "assets" / "network_by_basin" / basin for basin in BASINS[:2]]
    for folder in folders:
        folder.rename(study.folder / folder.name)
    yield list(BASINS[:2])
    for folder in folders:
        assert not folder.exists()
        (study.folder / folder.name).rename(folder)


def test_the_backfill_command_asks_for_gpus_and_says_why_each_failed(cluster, study, two_untrained):
    with in_background(cluster, api.backfill, study.file, basins=two_untrained) as command:
        killed = cluster.next_job()
        cluster.api.patch(
            f"{JOBS}/{killed.name}/status",
            json={"status": {"failed": 1}},
            headers={"Content-Type": "application/merge-patch+json"},
        ).raise_for_status()
        unmounted = cluster.next_job(killed)
        empty = {"name": "MARINEGUARD_STORE", "value": str(study.folder / "empty")}
        unmounted.container["env"].append(empty)
        with cluster.start(unmounted) as pod:
            assert pod.wait(600) == 1
        first, second = two_untrained
        with pytest.raises(StepError, match=f"(?s){first}.*pod stopped.*{second}.*not yet built"):
            command.result()
    assert [killed.asks_for, unmounted.asks_for] == [GPU, GPU]
    assert cluster.run_of(killed).is_failure


def test_an_interrupt_gives_the_gpu_back(cluster, study, two_untrained, monkeypatch):
    launched = []

    def press_ctrl_c(*_):
        launched.extend(cluster.jobs())
        raise KeyboardInterrupt

    monkeypatch.setattr(gpu_runs, "_wait_for", press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        api.backfill(study.file, basins=two_untrained)
    assert [job.asks_for for job in launched] == [GPU]
    # With no controllers here, a deleted Job can stay, marked, to wait for its pods.
    assert all("deletionTimestamp" in job.accepted["metadata"] for job in cluster.jobs())


def test_the_monitor_fails_a_planners_run_only_once_its_pod_is_gone(cluster):
    @dg.job
    def planned():
        pass

    owner = launch(cluster, "build_stale")
    run = cluster.instance.create_run_for_job(
        planned, status=dg.DagsterRunStatus.STARTED, tags={POD_TAG: owner.run_id}
    )
    cluster.iterate(execute_run_monitoring_iteration(cluster.workspace, LOG))
    assert not cluster.instance.get_run_by_id(run.run_id).is_finished
    cluster.instance.report_run_failed(cluster.run_of(owner))
    cluster.iterate(execute_run_monitoring_iteration(cluster.workspace, LOG))
    assert cluster.instance.get_run_by_id(run.run_id).is_failure
