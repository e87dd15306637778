import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect

from marineguard_pipeline import api, orchestration
from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.schemas.cables import BASINS
from marineguard_pipeline.orchestration.code_location import build_definitions


def definitions(study):
    return build_definitions(lambda: api.open_study(study.file, study.store))


def test_assets_have_groups_descriptions_partitions_and_checks(built_world):
    defs = definitions(built_world)
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert all(
        spec.description.startswith("Simulated") and spec.group_name != "default"
        for spec in specs.values()
    )
    assert specs["ais_month"].partitions_def.get_partition_keys() == ["2021-01", "2021-02"]
    assert specs["network_by_basin"].partitions_def.get_partition_keys() == list(BASINS)
    assert specs["register"].metadata["dagster/column_schema"].columns[0].name == "segment_id"


def test_the_command_line_leaves_its_history_in_dagster(built_world):
    with dg.DagsterInstance.from_config(str(built_world.store / "dagster")) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("network_by_basin")) == set(BASINS)
        register = instance.get_latest_materialization_event(dg.AssetKey("register"))
        assert register.asset_materialization.metadata["dagster/row_count"].value == 400
        check = dg.AssetCheckKey(dg.AssetKey("register"), "risk_as_declared")
        assert instance.get_latest_asset_check_evaluation_record(check).evaluation.passed


def test_the_main_job_builds_what_is_stale(shelf):
    shelf.add("[risk]\ndesign_life_years = 5")
    assert definitions(shelf).resolve_job_def("build_stale").execute_in_process().success
    assert shelf.run() == set()


def test_an_asset_does_not_run_ahead_of_its_parents(world):
    shutil.rmtree(world.store / "assets" / "training_graph")
    with pytest.raises(StepError, match="needs training_graph, not yet built"):
        definitions(world).resolve_job_def("train_by_basin").execute_in_process(
            partition_key="indian"
        )


def test_the_checkouts_instance_settings_are_the_stores():
    packaged = Path(orchestration.__file__).with_name("dagster.yaml")
    assert (Path(__file__).parents[2] / "dagster.yaml").read_text() == packaged.read_text()


@pytest.fixture
def ui(world, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("marineguard"),
        "ui",
        world.file,
        "--store",
        world.store,
    ]
    log = tmp_path / "ui.log"
    with (
        log.open("w") as out,
        subprocess.Popen([*command, "--port", str(port)], stdout=out, stderr=out) as server,
    ):
        try:
            deadline = time.monotonic() + 180
            while "Serving dagster-webserver" not in log.read_text():
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.send_signal(signal.SIGTERM)


def test_the_ui_shows_the_graph_and_materializes_a_basin(world, ui, page):
    trained = world.store / "assets" / "network_by_basin" / "pacific"
    shutil.rmtree(trained)
    page.set_default_timeout(90_000)
    page.add_init_script("localStorage.setItem('communityNux', '1')")
    page.goto(f"{ui}/locations/marineguard_pipeline.definitions/asset-groups/training")
    expect(page.get_by_text("training_graph").first).to_be_visible(timeout=90_000)
    page.goto(f"{ui}/assets/network_by_basin?view=partitions&partition=pacific")
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_role("button", name="Launch 1 run").click()
    deadline = time.monotonic() + 180
    with dg.DagsterInstance.from_config(str(world.store / "dagster")) as instance:
        while not trained.exists() or not (run := instance.get_runs(limit=1)[0]).is_finished:
            assert time.monotonic() < deadline
            time.sleep(1)
    page.goto(f"{ui}/runs/{run.run_id}")
    expect(page.get_by_text("Success", exact=True).first).to_be_visible(timeout=90_000)
    assert world.run() == {"manifest"}
