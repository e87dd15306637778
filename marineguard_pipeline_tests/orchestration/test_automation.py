"""The refresh: what it keeps, what starts it, and the real daemon at work."""

import signal
import sys
import time
from datetime import date
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.months import month_before, month_of
from marineguard_pipeline.orchestration.code_location import build_definitions
from marineguard_pipeline_tests import servers
from marineguard_pipeline_tests.stand_ins.ais import Noaa, crossings
from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
from marineguard_pipeline_tests.stand_ins.usgs import Usgs
from marineguard_pipeline_tests.studies import SHELF_CABLE, write_lines

NEW = month_before(month_of(date.today()))
OLD = month_before(NEW)
OLDEST = month_before(OLD)


def definitions(study):
    return build_definitions(lambda: api.open_study(study.file, study.store))


def refresh(study):
    report = api.run(study.file, store=study.store, keep_model=True)
    return {built.label for built in report.built}


def add_earthquakes(world):
    """Strong ones before the fault window, so that what the models learn from changes too."""
    (path,) = map(Path, api.open_study(world.file, world.store)[0].sources.earthquakes.path)
    events = pd.read_csv(path)
    more = events.sort_values("time").head(40).assign(mag=7.5, id=lambda rows: rows.id + "x")
    pd.concat([events, more]).to_csv(path, index=False)


def test_a_refresh_takes_new_data_to_the_register_with_the_old_model(world):
    before = world.result("risk.csv").faults_per_year
    add_earthquakes(world)
    built = refresh(world)
    assert {"earthquakes", "features", "register", "changes", "manifest"} <= built
    assert not built & {"training_graph", "network", "risk_model", "metrics"}
    assert not world.result("risk.csv").faults_per_year.equals(before)
    assert refresh(world) == set()

    stale = [s for s in api.status(world.file, store=world.store) if s.state != "fresh"]
    assert "network" in {status.asset for status in stale}
    assert all(status.kept for status in stale)
    first = world.result("risk.csv").iloc[0]
    route = write_lines(
        world.folder / "route.geojson", ({}, [(first.lon, first.lat), (first.lon, first.lat + 0.1)])
    )
    assert world.assess(route).register.total.faults_per_year > 0

    world.edit("epochs = 8", "epochs = 2")
    with pytest.raises(InputError, match="not up to date"):
        world.assess(route)
    assert {"training_graph", "network", "risk_model", "metrics"} <= refresh(world)


def test_schedules_run_by_default_only_for_a_study_that_refreshes_itself(shelf):
    def running():
        schedules = definitions(shelf).schedules
        return {s.name: s.job_name for s in schedules if s.default_status.value == "RUNNING"}

    assert running() == {}
    shelf.edit("as_of = 2024-12-31\n", "")
    assert running() == {
        "monthly_refresh": "refresh",
        "late_data": "refresh",
        "retraining": "build_stale",
    }


def test_a_cron_line_that_is_not_one_is_refused(shelf):
    shelf.add('[refresh]\ncron = "monthly"')
    with pytest.raises(InputError, match=r"refresh\.cron: 'monthly' is not a cron line"):
        shelf.run()


def test_the_sensor_waits_for_a_changed_file_to_settle_and_fires_once(shelf):
    shelf.add("[risk]\ndesign_life_years = 5")
    shelf.run()
    sensor = definitions(shelf).resolve_sensor_def("changed_files")
    context = dg.build_sensor_context(dg.DagsterInstance.ephemeral())

    def fires():
        return isinstance(sensor(context), dg.RunRequest)

    assert [fires(), fires()] == [False, False]
    for name in ("half copied", "whole"):
        write_lines(shelf.folder / "cables.geojson", ({"name": name}, SHELF_CABLE))
        assert not fires()
    assert [fires(), fires()] == [True, False]
    context = dg.build_sensor_context(dg.DagsterInstance.ephemeral())
    assert [fires(), fires(), fires()] == [False, True, False]


def test_the_daemon_brings_in_a_new_month_and_builds_no_old_one_again(shelf):
    store = Store(shelf.store)
    with Noaa() as noaa, Usgs() as usgs:
        shelf.edit("as_of = 2024-12-31\n", "")
        shelf.add(f'[sources.ais]\nservice = "noaa"\nurl = "{noaa.url}"\nmonths = "{OLDEST}.."')
        shelf.add(f'[sources.earthquakes]\nservice = "usgs"\nurl = "{usgs.url}"\nfrom = "{OLDEST}"')
        shelf.add('[refresh]\ncron = "* * * * *"\nretry_cron = "0 0 29 2 *"')
        for month in (OLDEST, OLD):
            noaa.publish(month)
        usgs.add([f"{OLDEST}-05"], magnitude=5)
        shelf.run()
        late = definitions(shelf).resolve_schedule_def("late_data")
        history = dg.DagsterInstance.from_config(str(shelf.store / "dagster"))
        context = dg.build_schedule_context(history)
        assert isinstance(late(context), dg.RunRequest)
        old = [(a, month) for a in ("ais_download", "ais_month") for month in (OLDEST, OLD)]
        receipts, before = [store.receipt(*at) for at in old], shelf.result("risk.csv")

        noaa.publish(NEW, rows=lambda day: crossings(day, 20))
        usgs.add([f"{NEW}-05"], magnitude=7)
        noaa.requests.clear()
        (port,) = servers.free_ports(1)
        command = [Path(sys.executable).with_name("marineguard"), "ui", shelf.file]
        scheduled = dg.RunsFilter(tags={"dagster/schedule_name": "monthly_refresh"})
        with (
            servers.running(
                [*command, "--store", shelf.store, "--port", port], stop=signal.SIGTERM
            ),
            dg.DagsterInstance.from_config(str(shelf.store / "dagster")) as instance,
        ):
            deadline = time.monotonic() + 400
            while not (ended := [r for r in instance.get_runs(scheduled) if r.is_finished]):
                assert time.monotonic() < deadline
                time.sleep(1)
    assert ended[-1].is_success
    assert [store.receipt(*at) for at in old] == receipts
    assert all(NEW in path for path in noaa.downloaded)
    assert shelf.result("risk.csv").faults_per_year.sum() > before.faults_per_year.sum()
    assert "rose" in set(shelf.result("changes.csv").change)
    assert isinstance(late(context), dg.SkipReason)
