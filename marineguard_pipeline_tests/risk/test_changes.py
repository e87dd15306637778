"""The change report, with changes of each kind planted in a study's sources."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.changes import CHANGES, DRIVER_RATES
from marineguard_pipeline_tests.direct import build_directly
from marineguard_pipeline_tests.studies import SHELF_CABLE, write_grid, write_lines

AXES = np.linspace(-31, -23, 161), np.linspace(39, 41, 41)


def build(study, again=(), held=()):
    build_directly(study.file, "changes", again, held)
    table = study.result("changes.csv")
    np.testing.assert_allclose(
        table[DRIVER_RATES].sum(axis=1).astype(float),
        (table.after_per_year - table.before_per_year).astype(float),
        atol=1e-12,
    )
    return table


def total(study):
    return study.result("risk.parquet").faults_per_year.sum()


def summary(study):
    return json.loads((study.store / "assets/changes/summary.json").read_text())


def only(table, driver):
    others = table[DRIVER_RATES].drop(columns=f"{driver}_per_year")
    return set(table.main_driver) == {driver} and not others.to_numpy().any()


def fish(study, west=1.0, east=1.0):
    """Fishing effort on the shelf, west and east of 29°W: about KP 95."""
    write_grid(study.folder / "effort.nc", *AXES, lambda lon, _: np.where(lon < -29, west, east))
    if "fishing_effort" not in study.file.read_text():
        study.add('[sources.fishing_effort]\npath = "effort.nc"\ntypical = 1')


def test_the_first_report_is_empty_and_has_its_columns(shelf):
    table = build(shelf)
    assert (table.empty, list(table)) == (True, CHANGES.names)
    assert summary(shelf)["since"] is None


def test_hazard_and_coverage_are_told_apart_and_from_a_setting(shelf):
    build(shelf)
    fish(shelf, west=3, east=np.nan)
    table = build(shelf)
    assert only(table, "coverage")
    assert set(table.change) == {"rose"}
    assert table.to_kp_km.max() < 105

    before = total(shelf)
    fish(shelf, west=0.2, east=np.nan)
    table = build(shelf)
    assert only(table, "hazard")
    assert set(table.change) == {"fell"}
    assert table.change_per_year.sum() == pytest.approx(total(shelf) - before, rel=0.01)

    fish(shelf, west=5, east=0.1)
    shelf.add("[prior.other_human]\nscale_per_1000km_year = 0")
    west, east = build(shelf).sort_values("from_kp_km").iloc[[0, -1]].itertuples()
    assert (west.change, west.main_driver, west.hazard_per_year > 0) == ("rose", "hazard", True)
    assert (east.change, east.coverage_per_year < 0, east.model_per_year < 0) == ("fell", 1, 1)
    assert summary(shelf)["settings_changed"] == ["prior.other_human.scale_per_1000km_year"]


def test_a_setting_that_shapes_features_is_the_model(shelf):
    build(shelf)
    shelf.add("[prior.slope]\nother_triggers_per_year = 0.5")
    assert only(build(shelf), "model")


def test_the_same_register_gives_the_same_bytes(shelf, tmp_path):
    build(shelf)
    twin = shelf.copy_to(tmp_path / "twin")
    for study in (shelf, twin):
        fish(study, west=3)
        assert len(build(study))
    shelf.add("[risk]\ndesign_life_years = 40")
    build(shelf, again=("prior", "changes"))
    for name in ("results/changes.csv", "assets/changes/summary.json"):
        assert (shelf.store / name).read_bytes() == (twin.store / name).read_bytes()


def test_branches_that_are_new_gone_rerouted_or_recut(shelf):
    def lay(**cables):
        before = total(shelf)
        write_lines(shelf.folder / "cables.geojson", *(({"name": n}, x) for n, x in cables.items()))
        table = build(shelf)
        assert table.change_per_year.sum() == pytest.approx(total(shelf) - before, abs=1e-12)
        return table

    build(shelf)
    north = [(-29.9, 41.0), (-28.5, 41.0)]
    table = lay(a=SHELF_CABLE, b=north)
    assert dict(table[["cable", "change"]].to_numpy()) == {"'=1+1": "gone", "a": "new", "b": "new"}
    assert only(table, "route")
    table = lay(a=[*SHELF_CABLE[:2], (-24.0, 40.5)], b=north)
    assert table[["cable", "change", "main_driver"]].to_numpy().tolist() == [
        ["a", "rerouted", "route"]
    ]

    shelf.edit("spacing_km = 10", "spacing_km = 7")
    fish(shelf, west=3)
    table = lay(a=[*SHELF_CABLE[:2], (-24.0, 40.5)], b=north)
    assert (set(table.change), set(table.main_driver)) == ({"recut"}, {"coverage"})


def more_fishing(world):
    world.edit("[sources.fishing_effort]", "[sources.fishing_effort]\ntypical = 0.01")


def test_a_learned_model_that_is_held_retrained_or_both(world, tmp_path):
    """Data and model at once must split as they do when the model comes first."""
    build(world)
    assert set(world.result("risk.parquet").model) != {"prior"}
    held, first = world.copy_to(tmp_path / "held"), world.result("risk.parquet").faults_per_year
    shutil.copytree(world.store / "assets/changes", tmp_path / "first")
    trained = ("training", "risk_model")

    more_fishing(held)
    assert only(build(held, held=trained), "hazard")

    world.edit("simulated = true", "simulated = true\nseed = 5")
    assert only(build(world), "model")
    retraining = world.result("risk.parquet").faults_per_year - first

    shutil.rmtree(world.store / "assets/changes")
    (tmp_path / "first").rename(world.store / "assets/changes")
    more_fishing(world)
    table = build(world, held=trained)
    risk = world.result("risk.parquet").assign(retraining=retraining)
    expected = [
        risk.retraining[
            (risk.cable == row.cable)
            & (risk.branch == row.branch)
            & risk.kp_km.between(row.from_kp_km, row.to_kp_km)
        ].sum()
        for row in table.itertuples()
    ]
    assert table.hazard_per_year.any()
    pd.testing.assert_series_equal(
        table.model_per_year, pd.Series(expected), check_names=False, atol=1e-9
    )
