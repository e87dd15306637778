import json
import os

import pandas as pd
import pytest
from filelock import FileLock

from marineguard_pipeline import api
from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.schemas.cables import BASINS
from marineguard_pipeline.hazards import prior
from marineguard_pipeline_tests.studies import write_lines


def not_fresh(study):
    return {
        s.label: s.reason for s in api.status(study.file, store=study.store) if s.state != "fresh"
    }


def test_a_second_run_builds_nothing_even_if_moved_and_touched(world):
    os.utime(world.folder / "faults.csv")
    world.add("# A comment.")
    assert not_fresh(world) == {}
    assert world.run() == set()


def test_a_setting_rebuilds_what_depends_on_it(world):
    world.add("[risk]\ndesign_life_years = 40")
    assert not_fresh(world) == {
        "register": "risk.design_life_years changed from 25 to 40.0",
        "changes": "waits for register",
        "risk_map": "waits for register",
        "report": "risk.design_life_years changed from 25 to 40.0",
        "manifest": "waits for register",
    }
    assert world.run() == {"register", "changes", "report", "manifest"}


def test_a_network_setting_leaves_the_baselines_and_the_features(world):
    world.edit("epochs = 8", "epochs = 3")
    built = world.run()
    assert {label for label in built if label.endswith("]")} == {
        f"network_by_basin[{b}]" for b in BASINS
    }
    assert {"network", "predictions", "metrics", "register"} <= built
    assert not built & {"baselines", "training_graph", "features", "prior"}


def test_a_new_spacing_reads_no_raster_again(shelf):
    before = shelf.result("risk.csv").faults_per_year
    shelf.edit("spacing_km = 10", "spacing_km = 5")
    assert shelf.run() == {
        "cables",
        "features",
        "prior",
        "register",
        "changes",
        "chokepoints",
        "risk_map",
        "report",
        "manifest",
    }
    after = shelf.result("risk.csv").faults_per_year
    assert (len(after), after.sum()) == (
        pytest.approx(2 * len(before), abs=1),
        pytest.approx(before.sum()),
    )


def test_a_changed_file_that_reads_the_same_goes_no_further(world):
    faults = world.folder / "faults.csv"
    faults.write_bytes(faults.read_bytes().replace(b"\n", b"\r\n"))
    assert not_fresh(world)["faults"] == "faults.csv changed"
    assert world.run() == {"faults", "manifest"}


def test_a_deleted_result_is_written_again(shelf):
    (shelf.store / "results" / "risk.gpkg").unlink()
    assert not_fresh(shelf)["register"] == "results/risk.gpkg is gone"
    assert shelf.run() == {"register", "changes", "manifest"}


def test_select_builds_an_asset_with_what_it_needs(shelf):
    shelf.edit("spacing_km = 10", "spacing_km = 20")
    assert shelf.run("features") == {"cables", "features"}
    with pytest.raises(InputError, match="Did you mean register"):
        shelf.run("regster")


def test_bad_input_leaves_the_last_good_results(shelf):
    before = shelf.result("risk.csv")
    write_lines(shelf.folder / "cables.geojson", ({}, [(100, 0), (101, 0)]))
    with pytest.raises(InputError, match=r"cables\.geojson lies wholly outside .*bathymetry\.nc"):
        shelf.run()
    pd.testing.assert_frame_equal(shelf.result("risk.csv"), before)


def test_a_table_that_breaks_its_declaration_is_never_stored(shelf, monkeypatch):
    stored = shelf.store / "assets" / "prior" / "prior.parquet"
    before = pd.read_parquet(stored)
    monkeypatch.setattr(prior, "segment_prior", lambda *_: before.assign(spread=-1.0))
    shelf.add("[prior]\ncoast_reach_km = 10")
    with pytest.raises(StepError, match="rows have spread below 0"):
        shelf.run()
    pd.testing.assert_frame_equal(pd.read_parquet(stored), before)


def test_results_that_the_study_no_longer_makes_are_withdrawn(world):
    text = world.file.read_text()
    world.edit(text[text.index("[sources.faults]") : text.index("[sources.bathymetry]")], "")
    (world.store / "results" / "my notes.txt").touch()
    assert world.run() == {"risk_model", "register", "changes", "risk_map", "report", "manifest"}
    left = {path.name for path in (world.store / "results").iterdir()}
    assert "my notes.txt" in left
    assert not left & {"metrics.csv", "predictions.parquet", "fault_matches.csv"}
    assert set(world.result("risk.csv").model) == {"prior"}


def test_an_open_study_ends_with_its_newest_month_of_ais(world):
    world.edit("as_of = 2024-12-31\n", "")
    world.edit("2021-01..2021-02", "2021-01..")
    world.run("as_of")
    assert json.loads((world.store / "assets" / "as_of" / "as_of.json").read_text()) == "2021-02-28"


def test_two_runs_do_not_share_a_store(shelf):
    with FileLock(shelf.store / "run.lock"), pytest.raises(StepError, match="Another run"):
        shelf.run()


def test_a_newer_store_or_a_folder_of_other_files_is_refused(shelf):
    (shelf.store / "store.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="Upgrade MarineGuard"):
        shelf.run()
    (shelf.store / "store.json").unlink()
    with pytest.raises(InputError, match="not a store"):
        shelf.run()


def test_a_folder_with_brackets_works_and_sends_no_telemetry(built_shelf, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    study = built_shelf.copy_to(tmp_path / "north [1]")
    study.edit("spacing_km = 10", "spacing_km = 20")
    assert "register" in study.run()
    assert not list(tmp_path.rglob(".telemetry"))
