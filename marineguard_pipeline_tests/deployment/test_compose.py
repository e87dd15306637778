import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress

import dagster as dg
import httpx
import pandas as pd
import psycopg2
import pytest
import yaml
from dagster._grpc.client import DagsterGrpcClient

from marineguard_pipeline_tests import servers
from marineguard_pipeline_tests.deployment.cluster import DOCKER, PATH
from marineguard_pipeline_tests.studies import marineguard

CHOSEN = {"DAGSTER_PG_PASSWORD": "chosen", "MARINEGUARD_STUDY_DIR": "/srv/study"}


def compose(*files, chosen=CHOSEN):
    program = servers.program("docker-compose", "conda-forge's docker-compose")
    named = [f"--file={DOCKER / file}" for file in ("compose.yaml", *files)]
    command = [program, *named, f"--env-file={os.devnull}", "config", "--format=json"]
    return subprocess.run(command, env=chosen, capture_output=True, text=True)


def services(*files):
    return json.loads(compose(*files).stdout)["services"]


def test_only_the_code_location_has_a_gpu_and_only_loopback_has_a_port():
    found = services()
    assert set(found) == {"postgres", "code", "webserver", "daemon"}
    assert [name for name in found if "gpu" in json.dumps(found[name].get("deploy"))] == ["code"]
    ports = [port for service in found.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"]
    assert not re.search("gpu|cuda", json.dumps(services("compose.cpu.yaml")))


def test_there_is_no_default_password():
    refused = compose(chosen={"MARINEGUARD_STUDY_DIR": "/srv/study"})
    assert refused.returncode
    assert "choose a password" in refused.stderr


def test_each_image_ends_as_a_user_other_than_root():
    stages = re.split(r"^FROM .* AS ", (DOCKER / "Dockerfile").read_text(), flags=re.MULTILINE)
    last_lines = {stage.split()[0]: stage.strip().splitlines()[-1] for stage in stages}
    targets = {service["build"]["target"] for service in services().values() if "build" in service}
    assert {target: last_lines[target] for target in targets} == dict.fromkeys(
        ["cpu", "cuda"], "USER 1000:1000"
    )


@pytest.fixture
def database(shelf, tmp_path, monkeypatch):
    """The shipped settings, on a real PostgreSQL."""
    shutil.copytree(DOCKER / "compose", tmp_path / "home")
    with servers.postgres() as database:
        variables = {
            "DAGSTER_HOME": tmp_path / "home",
            "DAGSTER_PG_HOST": servers.HOST,
            "DAGSTER_PG_PORT": database.port,
            "DAGSTER_PG_PASSWORD": database.password,
            "MARINEGUARD_LOGS": tmp_path / "logs",
            "MARINEGUARD_STUDY": shelf.file,
            "MARINEGUARD_STORE": shelf.store,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        yield database


def rows(database, query):
    with psycopg2.connect(database.url) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def test_the_command_keeps_its_history_in_postgres_and_gives_the_same_results(
    database, shelf, built_shelf
):
    shutil.rmtree(shelf.store)
    done = marineguard("run", shelf.file)
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(
        shelf.result("risk.parquet"), built_shelf.result("risk.parquet"), check_exact=True
    )
    assets = {json.loads(key)[0] for (key,) in rows(database, "SELECT asset_key FROM asset_keys")}
    assert assets == {folder.name for folder in (shelf.store / "assets").iterdir()}
    assert rows(database, "SELECT DISTINCT status FROM runs") == [("SUCCESS",)]
    assert not list(shelf.folder.parent.rglob("*.db"))


def test_the_services_commands_build_a_study_between_them(database, shelf, tmp_path):
    shutil.rmtree(shelf.store / "assets" / "register")
    home, (code, web) = tmp_path / "home", servers.free_ports(2)
    workspace = yaml.safe_load((home / "workspace.yaml").read_text())
    (location,) = (entry["grpc_server"] for entry in workspace["load_from"])
    found = services()
    assert str(location["port"]) in found[location["host"]]["command"]
    location |= {"host": servers.HOST, "port": code}
    (home / "workspace.yaml").write_text(yaml.safe_dump(workspace))
    here = {
        "0.0.0.0": servers.HOST,
        "4000": code,
        "3000": web,
        "/opt/dagster/workspace.yaml": home / "workspace.yaml",
    }

    def start(name, ready=lambda: True):
        command = [here.get(word, word) for word in found[name]["command"]]
        return servers.running(command, ready, env=os.environ | {"PATH": PATH})

    def healthy():
        with suppress(Exception):
            return DagsterGrpcClient(code, host=servers.HOST).health_check_query() == "SERVING"

    selector = 'repositoryLocationName: "marineguard", repositoryName: "__repository__"'
    launch = f"""mutation {{ launchRun(executionParams: {{
        selector: {{ {selector}, jobName: "build_stale" }} }}) {{ __typename }} }}"""
    with ExitStack() as stack:
        instance = stack.enter_context(dg.DagsterInstance.get())
        stack.enter_context(start("code", healthy))
        stack.enter_context(start("daemon"))
        stack.enter_context(start("webserver", lambda: servers.listening(web)))
        url = f"http://{servers.HOST}:{web}/graphql"
        answer = httpx.post(url, json={"query": launch}, timeout=120, trust_env=False).json()
        assert answer["data"]["launchRun"]["__typename"] == "LaunchRunSuccess"
        deadline = time.monotonic() + 300
        while not (run := instance.get_runs(dg.RunsFilter(job_name="build_stale"))[0]).is_finished:
            assert time.monotonic() < deadline
            time.sleep(0.5)
    assert run.is_success
    assert (shelf.store / "assets" / "register").exists()
