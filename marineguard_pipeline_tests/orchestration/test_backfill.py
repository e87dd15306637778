import shutil

import dagster as dg
import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline_tests.studies import add_ais_months, assert_same_results, marineguard


def built_months(study):
    statuses = api.status(study.file, store=study.store)
    return [s.partition for s in statuses if s.asset == "ais_month" and s.state == "fresh"]


def test_120_months_side_by_side_meet_no_lock(shelf):
    months = add_ais_months(shelf, "2015-01", "2024-12")
    options = "--months", "2015-01..2024-12", "--parallel", 3, "--store", shelf.store
    done = marineguard("backfill", shelf.file, *options)
    assert (done.returncode, done.stderr) == (0, "")
    assert built_months(shelf) == months
    with dg.DagsterInstance.from_config(str(shelf.store / "dagster")) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("ais_month")) == set(months)
        assert all(run.is_success for run in instance.get_runs())


def test_a_damaged_month_fails_the_command_and_the_next_one_resumes(shelf):
    months = add_ais_months(shelf, "2021-01", "2021-05")
    damaged = shelf.folder / "ais" / "2021-02.csv"
    good = damaged.read_text()
    damaged.write_text(good.replace(",40.", ",140."))
    done = marineguard(
        "backfill", shelf.file, "--months", "2021-01..2021-04", "--store", shelf.store
    )
    assert done.returncode == 2
    assert "2021-02.csv" in done.stderr
    assert built_months(shelf) == ["2021-01", "2021-03", "2021-04"]
    damaged.write_text(good)
    built = api.backfill(shelf.file, months="2021-01..", store=shelf.store, parallel=1)
    assert {"ais_month[2021-02]", "ais_month[2021-05]"} <= {each.label for each in built}
    assert "ais_month[2021-04]" not in {each.label for each in built}
    assert built_months(shelf) == months


def test_basins_come_out_as_a_run_makes_them(built_world, world):
    for basin in ("indian", "pacific", "atlantic"):
        shutil.rmtree(world.store / "assets" / "baselines_by_basin" / basin)
    done = marineguard(
        "backfill", world.file, "--basin", "Indian", "pacific", "--store", world.store
    )
    assert done.returncode == 0, done.stderr
    built = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("built")}
    assert built == {"baselines_by_basin[indian]", "baselines_by_basin[pacific]"}
    assert "baselines_by_basin[atlantic]" in world.run()
    assert_same_results(world.store / "results", built_world.store / "results")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "Give either basins"),
        ({"basins": ["indian"], "months": "2021-01"}, "Give either basins"),
        ({"basins": ["arctic"]}, "no basin 'arctic'. It has atlantic, indian"),
        ({"months": "2020-12..2021-01"}, r"no month '2020-12'. It has 2021-01\.\.2021-02"),
        ({"months": "January"}, "not a range of months"),
        ({"months": "2021-01", "parallel": 0}, "from 1 to 64"),
    ],
)
def test_bad_usage_names_the_cause(built_world, asked, cause):
    with pytest.raises(InputError, match=cause):
        api.backfill(built_world.file, store=built_world.store, **asked)


def test_a_study_with_nothing_to_backfill_says_why(built_shelf):
    for asked, cause in (
        ({"basins": "indian"}, "no .sources.faults"),
        ({"months": "2021-01"}, "month"),
    ):
        with pytest.raises(InputError, match=cause):
            api.backfill(built_shelf.file, store=built_shelf.store, **asked)
