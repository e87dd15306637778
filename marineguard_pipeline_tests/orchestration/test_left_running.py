"""What befalls a study that is left running: the calendar, outages, and processes that die."""

import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil
import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core.study.months import holding_last_month
from marineguard_pipeline.orchestration.code_location import build_definitions
from marineguard_pipeline.sources.ais.archive import rows_in
from marineguard_pipeline_tests import servers
from marineguard_pipeline_tests.direct import build_directly
from marineguard_pipeline_tests.stand_ins.ais import Noaa
from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
from marineguard_pipeline_tests.stand_ins.server import Cut


@pytest.fixture
def noaa(shelf):
    """Two months, of which the first is published."""
    with Noaa() as server:
        shelf.add(f'[sources.ais]\nservice = "noaa"\nurl = "{server.url}"\nmonths = "2024-01.."')
        shelf.edit("2024-12-31", "2024-02-05")
        server.publish("2024-01")
        yield server


def test_the_turn_of_a_month_does_not_stop_assess(shelf, noaa, caplog):
    shelf.edit("as_of = 2024-02-05\n", "")
    route = shelf.folder / "cables.geojson"
    with holding_last_month("2024-01"):
        build_directly(shelf.file, "register"), build_directly(shelf.file, "as_of")
    with holding_last_month("2024-02"), caplog.at_level(logging.WARNING):
        assert shelf.assess(route).register.total.faults_per_year > 0
        assert not caplog.text
        statuses = api.status(shelf.file, store=shelf.store)
        assert {s.state for s in statuses if s.partition == "2024-02"} == {"missing"}
    shelf.assess(route)
    assert "nothing after 2024-01" in caplog.text
    shelf.edit("spacing_km = 10", "spacing_km = 20")
    with pytest.raises(api.InputError, match="not up to date"):
        shelf.assess(route)


def test_a_service_that_is_down_holds_up_only_what_is_awaited_from_it(shelf, noaa):
    build_directly(shelf.file, "downloads")
    noaa.down = True
    with pytest.raises(api.StepError, match="503"):
        shelf.run("ais_files")
    assert rows_in(shelf.store / "assets/ais_files", "2024-01") == 60 * 31


def test_the_monthly_job_takes_a_month_from_its_download_to_its_tracks(shelf, noaa):
    shelf.add('[sources.ocean]\nservice = "copernicus"\nmonths = "2020-01..2020-02"')
    defs = build_definitions(lambda: api.open_study(shelf.file, shelf.store))
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_job_def("ais_by_month").execute_in_process(partition_key="2024-01").success
    assert (shelf.store / "assets/ais_month/2024-01/areas.parquet").is_file()


def test_a_backfill_outlives_a_worker_and_no_worker_outlives_it(shelf, noaa):
    def workers(process):
        children = psutil.Process(process.pid).children()
        return [child for child in children if "LokyProcess" in " ".join(child.cmdline())]

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    def wait_until(done):
        deadline = time.monotonic() + 90
        while not done():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    noaa.publish("2024-02")
    noaa.mishaps += [Cut(10, hold := threading.Event())] * 3
    command = [Path(sys.executable).with_name("marineguard"), "backfill", shelf.file]
    with servers.running([*command, "--months", "2024-01..", "--store", shelf.store]) as backfill:
        wait_until(lambda: len(noaa.mishaps) == 1)
        workers(backfill)[0].kill()
        wait_until(lambda: not noaa.mishaps or backfill.poll() is not None)
        assert backfill.poll() is None
        orphans = workers(backfill)
        backfill.send_signal(signal.SIGKILL)
        wait_until(lambda: not any(map(alive, orphans)))
    hold.set()
