"""What must not reach a model does not, through the whole pipeline."""

import shutil

import numpy as np
import pandas as pd
import xarray as xr

from marineguard_pipeline.cables.basins import basin_of
from marineguard_pipeline.core.schemas.cables import SEGMENTS
from marineguard_pipeline.graph.format import load_graph
from marineguard_pipeline.simulation.world import SMALL, write_world
from marineguard_pipeline_tests.studies import StudyOnDisk


def segments_of(study):
    return SEGMENTS.read(study.store / "assets" / "cables")


def faults_at(segments):
    return segments[["cable", "lon", "lat"]].assign(date="2024-06-01", position_error_km=5)


def append(path, rows):
    pd.concat([pd.read_csv(path, dtype=str), rows]).to_csv(path, index=False)


def test_a_basins_labels_do_not_move_its_own_predictions(world):
    before = world.result("predictions.parquet")
    faults = pd.read_csv(world.folder / "faults.csv")
    others = faults[
        faults.lat.isna() | (basin_of(faults.lon.to_numpy(), faults.lat.to_numpy()) != "pacific")
    ]
    moved = faults_at(segments_of(world).query("basin == 'pacific'").sample(40, random_state=0))
    pd.concat([moved, others]).to_csv(world.folder / "faults.csv", index=False)
    # Trained again from nothing, so that this does not rest on the cache.
    for asset in ("network_by_basin", "baselines_by_basin"):
        shutil.rmtree(world.store / "assets" / asset)
    world.run("predictions")
    after = world.result("predictions.parquet")
    own = before.fold == "pacific"
    predicted = ["probability", "variance", "rate_per_km_year", "ood_score"]
    assert (before.label != after.label)[own].any()
    pd.testing.assert_frame_equal(
        before.loc[own, predicted], after.loc[own, predicted], check_exact=True
    )
    for model in ("marineguard", "lightgbm", "poisson", "random_forest"):
        assert (before.probability != after.probability)[~own & (before.model == model)].any()


def test_data_after_as_of_changes_nothing(world):
    before = [world.result(name) for name in ("risk.csv", "predictions.parquet")]
    here = segments_of(world).iloc[::9]
    append(world.folder / "faults.csv", faults_at(here).assign(date="2025-01-01"))
    quakes = pd.DataFrame({"latitude": here.lat, "longitude": here.lon, "depth": 10, "mag": 8})
    append(world.folder / "earthquakes.csv", quakes.assign(time="2025-01-01T00:00:00.000Z"))
    samples = pd.DataFrame({"Latitude": here.lat, "Longitude": here.lon, "RckMshp": 100})
    append(world.folder / "sediment.csv", samples.assign(ObsvnDate="20250101"))
    ais = pd.read_csv(min(world.folder.glob("ais/*.csv")), dtype=str, on_bad_lines="skip")
    later = ais.assign(BaseDateTime=ais.BaseDateTime.str.replace("2021-", "2025-"))
    later.to_csv(world.folder / "ais" / "AIS_2025_01.csv", index=False)
    ocean = xr.load_dataset(world.folder / "ocean.nc")
    (5 * ocean.assign_coords(time=ocean.time + np.timedelta64(4 * 366, "D"))).to_netcdf(
        world.folder / "ocean2.nc"
    )
    world.edit('"ocean.nc"', '"ocean*.nc"')
    built = world.run()
    assert {"faults", "earthquakes", "sediment", "ocean", "ais_files"} <= built
    assert not built & {"features", "labels", "network", "register"}
    for table, name in zip(before, ("risk.csv", "predictions.parquet"), strict=True):
        pd.testing.assert_frame_equal(world.result(name), table, check_exact=True)


def test_an_earthquake_in_the_fault_window_reaches_the_register_but_not_training(world):
    before, place = world.result("risk.csv"), segments_of(world).iloc[[10]]
    quake = pd.DataFrame({"latitude": place.lat, "longitude": place.lon, "depth": 10, "mag": 8})
    append(world.folder / "earthquakes.csv", quake.assign(time="2015-01-01T00:00:00.000Z"))
    built = world.run()
    assert not any(label.startswith(("network", "baselines", "predictions")) for label in built)
    assert world.result("risk.csv").geohazard_per_year[10] > before.geohazard_per_year[10]


def test_true_labels_are_learnt_and_shuffled_ones_are_not(tmp_path):
    study = StudyOnDisk(write_world(tmp_path / "world", SMALL, seed=2).parent)
    study.add("[network]\nwidth = 32\nheads = 4\nepochs = 20\nmembers = 1")
    study.add("[folds]\ntemporal = false")

    def mean_auc():
        study.run("metrics")
        by_basin = study.result("metrics.csv").query("metric == 'auc_rate' and fold != 'pooled'")
        return by_basin.groupby("model").value.mean()

    assert mean_auc()["marineguard"] > 0.72
    exposure = pd.read_parquet(
        study.store / "assets" / "labels" / "labels.parquet"
    ).exposure_km_years
    shuffled = segments_of(study)[exposure > 0].sample(400, random_state=0)
    faults_at(shuffled).to_csv(study.folder / "faults.csv", index=False)
    assert mean_auc().between(0.44, 0.56).all()
    assert load_graph(study.store / "assets" / "training_graph").simulated


def test_the_temporal_holdout_sees_nothing_of_its_years(world):
    world.edit("temporal = false", "temporal_from = 2021-02-01")
    world.run("metrics")
    before, here = world.result("temporal_predictions.parquet"), segments_of(world).iloc[::9]
    matches = world.result("fault_matches.csv").query(
        "status == 'located' and date >= '2021-02-01'"
    )
    assert before.query("model == 'chosen'").faults.sum() == len(matches) > 5
    assert (
        world.result("metrics.csv")
        .query("fold == 'temporal' and metric == 'auc'")
        .value.notna()
        .all()
    )

    append(world.folder / "faults.csv", faults_at(here))
    ocean = xr.load_dataset(world.folder / "ocean.nc")
    ocean.where(ocean.time.dt.month == 1, 2 * ocean).to_netcdf(world.folder / "ocean.nc")
    for february in world.folder.glob("ais/*2021_02*"):
        february.write_text(february.read_text().split("\n", 1)[0] + "\n")
    built = world.run("temporal_predictions")
    assert {"temporal_faults", "temporal_ocean", "temporal_traffic_grid"} <= built
    after = world.result("temporal_predictions.parquet")
    assert after.label.sum() > before.label.sum()
    pd.testing.assert_series_equal(after.probability, before.probability, check_exact=True)
