"""docker/kubernetes on a real API server, with the test in the place of the kubelet."""

import base64
import logging
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import httpx
import pytest
import yaml
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import ModuleTarget
from dagster._daemon.run_coordinator.queued_run_coordinator_daemon import (
    QueuedRunCoordinatorDaemon,
)
from dagster_graphql.test.utils import execute_dagster_graphql

from marineguard_pipeline_tests import servers

DOCKER = Path(__file__).parents[2] / "docker"
MODULE = "marineguard_pipeline.definitions"
REPOSITORY = {"repositoryLocationName": MODULE, "repositoryName": "__repository__"}
CORE = "/api/v1/namespaces/marineguard"
APPS = "/apis/apps/v1/namespaces/marineguard"
JOBS = "/apis/batch/v1/namespaces/marineguard/jobs"
LOG = logging.getLogger(__name__)
# As an image has it.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@dataclass(frozen=True)
class Job:
    accepted: dict
    """As the API server holds it."""

    @property
    def name(self):
        return self.accepted["metadata"]["name"]

    @property
    def run_id(self):
        return self.accepted["metadata"]["labels"]["dagster/run-id"]

    @property
    def pod(self):
        return self.accepted["spec"]["template"]["spec"]

    @property
    def container(self):
        (container,) = self.pod["containers"]
        return container

    @property
    def asks_for(self):
        gpus = self.container["resources"].get("limits", {}).get("nvidia.com/gpu", "0")
        return self.container["image"], int(gpus)


@dataclass(frozen=True)
class Deployment:
    api: httpx.Client
    workspace: WorkspaceProcessContext
    password: str

    @property
    def instance(self):
        return self.workspace.instance

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def ask(self, mutation, variables):
        """What the UI sends."""
        context = self.workspace.create_request_context()
        (answer,) = execute_dagster_graphql(context, mutation, variables).data.values()
        assert answer["__typename"].endswith("Success"), answer
        return answer

    def iterate(self, iteration):
        """One round of a part of Dagster's daemon."""
        assert not any(list(iteration))

    def dequeue(self):
        self.iterate(QueuedRunCoordinatorDaemon(interval_seconds=1).run_iteration(self.workspace))

    def jobs(self):
        return [Job(item) for item in self.get(JOBS)["items"]]

    def next_job(self, *known):
        deadline, names = time.monotonic() + 180, {job.name for job in known}
        while not (new := [job for job in self.jobs() if job.name not in names]):
            assert time.monotonic() < deadline, self.failures()
            time.sleep(0.2)
        (job,) = new
        return job

    def run_of(self, job):
        return self.instance.get_run_by_id(job.run_id)

    def failures(self):
        kinds = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
        runs = self.instance.get_runs()
        return str([e.dagster_event for r in runs for e in self.instance.all_logs(r.run_id, kinds)])

    def environment_of(self, container):
        variables = {}
        for source in container["envFrom"]:
            if "configMapRef" in source:
                variables |= self.get(f"{CORE}/configmaps/{source['configMapRef']['name']}")["data"]
            else:
                secret = self.get(f"{CORE}/secrets/{source['secretRef']['name']}")["data"]
                variables |= {name: base64.b64decode(v).decode() for name, v in secret.items()}
        return variables | {entry["name"]: entry["value"] for entry in container.get("env", [])}

    def start(self, job):
        """Runs the Job's command here, with no settings but those of its pod."""
        machine = {k: v for k, v in os.environ.items() if not k.startswith(("DAGSTER", "MARINE"))}
        variables = machine | {"PATH": PATH} | self.environment_of(job.container)
        return servers.running(job.container["args"], env=variables)

    def finish(self, job):
        with self.start(job) as pod:
            assert pod.wait(600) == 0, self.failures()

    def clear(self):
        for job in self.jobs():
            self.api.delete(f"{JOBS}/{job.name}?propagationPolicy=Background").raise_for_status()
        for run in self.instance.get_runs():
            self.instance.delete_run(run.run_id)


@contextmanager
def deployed(study, folder):
    kubectl = servers.program("kubectl", "conda-forge's kubernetes-client")
    with ExitStack() as stack:
        server = stack.enter_context(servers.kubernetes())
        database = stack.enter_context(servers.postgres())
        api = stack.enter_context(server.client())
        login = [
            kubectl,
            f"--kubeconfig={server.kubeconfig(server.token)}",
            f"--cache-dir={folder}",
        ]

        def administer(*arguments):
            command = [*login, "--namespace=marineguard", "--warnings-as-errors", *arguments]
            return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

        administer("apply", "--validate=strict", "-k", DOCKER / "kubernetes")
        password = f"--from-literal=DAGSTER_PG_PASSWORD={database.password}"
        administer("create", "secret", "generic", "marineguard", password)

        # All that differs from a real cluster: where things are, and how the account logs in.
        here = {
            "MARINEGUARD_STUDY": study.file,
            "MARINEGUARD_STORE": study.store,
            "MARINEGUARD_CACHE": folder,
            "DAGSTER_HOME": folder,
            "DAGSTER_PG_HOST": servers.HOST,
            "DAGSTER_PG_PORT": database.port,
        }
        shared = api.get(f"{CORE}/configmaps/marineguard").json()
        assert set(here) < set(shared["data"])
        shared["data"] |= {name: str(value) for name, value in here.items()}
        api.put(f"{CORE}/configmaps/marineguard", json=shared).raise_for_status()
        shipped = api.get(f"{CORE}/configmaps/dagster-instance").json()["data"]["dagster.yaml"]
        settings = yaml.safe_load(shipped)
        account = server.kubeconfig(administer("create", "token", "marineguard").strip())
        settings["run_launcher"]["config"] |= {
            "load_incluster_config": False,
            "kubeconfig_file": str(account),
        }
        (folder / "dagster.yaml").write_text(yaml.safe_dump(settings))

        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in (shared["data"] | {"DAGSTER_PG_PASSWORD": database.password}).items():
            patch.setenv(name, value)
        instance = stack.enter_context(dg.DagsterInstance.from_config(str(folder)))
        target = ModuleTarget(
            module_name=MODULE, attribute=None, working_directory=None, location_name=None
        )
        workspace = stack.enter_context(WorkspaceProcessContext(instance, target))
        yield Deployment(api, workspace, database.password)
