import hashlib
import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.cables import REGIONS
from marineguard_pipeline.graph.format import load_graph
from marineguard_pipeline_tests.studies import StudyOnDisk

FIXED_COLUMNS = [
    *("segment_id", "cable", "branch", "kp_km", "length_km", "lon", "lat", "basin", "depth_m"),
    *("faults_per_year", "faults_per_year_p05", "faults_per_year_p95", "main_cause", "model"),
]


def test_the_register_is_the_same_in_each_format(built_world):
    results = built_world.store / "results"
    parquet, package = (
        gpd.read_parquet(results / "risk.parquet"),
        gpd.read_file(results / "risk.gpkg"),
    )
    assert parquet.crs.to_epsg() == package.crs.to_epsg() == 4326
    for other in (package, built_world.result("risk.csv")):
        pd.testing.assert_frame_equal(
            pd.DataFrame(other[FIXED_COLUMNS]), pd.DataFrame(parquet[FIXED_COLUMNS])
        )
    assert parquet.faults_per_year.between(
        parquet.faults_per_year_p05, parquet.faults_per_year_p95
    ).all()


def test_every_result_of_a_simulated_study_says_so(built_world, built_shelf):
    for path in (built_world.store / "results").rglob("*"):
        if path.suffix in (".csv", ".parquet"):
            assert built_world.result(str(path)).simulated.all(), path.name
    assert "simulated" not in built_shelf.result("risk.csv")


def test_the_manifest(built_world):
    manifest = json.loads((built_world.store / "results" / "manifest.json").read_text())
    faults = (built_world.folder / "faults.csv").read_bytes()
    assert (manifest["format_version"], manifest["simulated"]) == (1, True)
    assert manifest["inputs"]["faults.csv"] == hashlib.sha256(faults).hexdigest()
    assert manifest["settings"]["network.width"] == 32
    assert manifest["seconds"]["network_by_basin[pacific]"] > 0
    assert "torch" in manifest["versions"]


def test_planned_cables_get_a_risk_but_are_not_scored(built_world):
    planned = built_world.result("cable_risk.csv").query("is_planned").cable
    risk = built_world.result("risk.csv").merge(planned)
    assert len(risk)
    assert (risk.faults_per_year > 0).all()
    assert not built_world.result("predictions.parquet").segment_id.isin(risk.segment_id).any()


def test_complete_records_set_the_level(built_world):
    truth = pd.read_parquet(built_world.folder / "truth" / "rates.parquet")
    true_per_year = truth.length_km @ truth.total_per_km_year
    assert built_world.result("risk.csv").faults_per_year.sum() == pytest.approx(
        true_per_year, rel=0.3
    )


@pytest.mark.parametrize(
    ("complete", "faults", "effect"), [("true", 0, -1), ("false", 0, 0), ("false", 5, 1)]
)
def test_a_few_faults_move_the_priors_level_and_train_nothing(shelf, complete, faults, effect):
    before = shelf.result("risk.csv").faults_per_year
    (shelf.folder / "faults.csv").write_text(
        "date,cable,lat,lon\n" + "2020-05-05,=1+1,40.1,-29.5\n" * faults
    )
    shelf.add(f'[sources.faults]\npath = "faults.csv"\nfrom = 2015-01-01\ncomplete = {complete}')
    shelf.run()
    risk = shelf.result("risk.csv")
    level = (2 + faults) / (2 + 10 * before.sum()) if effect else 1
    assert np.sign(level - 1) == effect
    np.testing.assert_allclose(risk.faults_per_year, level * before)
    assert set(risk.model) == {"prior"}
    predictions = shelf.result("predictions.parquet")
    assert set(predictions.model) == {"prior", "chosen"}
    regions = predictions.query("model == 'prior'").groupby("fold").segment_id
    assert tuple(regions.groups) == REGIONS
    assert np.ptp(regions.size()) <= 1
    assert (regions.max() - regions.min() + 1 == regions.size()).all()
    assert not list(shelf.store.rglob("*.safetensors"))


def test_the_papers_method_runs_in_the_same_graph(world):
    world.edit("simulated = true", 'simulated = true\nmethod = "paper"')
    world.edit("resamples = 250", "resamples = 250\nablations = true")
    world.edit("min_faults = 10", "min_faults = 10\ndevelopment_subset = true")
    world.run()
    assert (
        world.result("paper/table_6_paired_tests.csv")
        .query("metric == 'auc'")
        .delong_z.notna()
        .all()
    )
    ablations = (
        world.result("paper/table_7_ablations.csv").query("fold == 'pooled'").set_index("model")
    )
    assert ablations.mae.nunique() == len(ablations) == 4
    graph = load_graph(world.store / "assets" / "training_graph")
    assert len(graph.nodes["cable"].names) == 6
    assert not graph.log_prior_rate.any()
    assert set(world.result("risk.csv").model) == {"marineguard"}
    assert (
        world.result("metrics.csv")
        .query("metric == 'auc' and fold == 'pooled'")
        .value.notna()
        .all()
    )


@pytest.fixture(scope="module")
def real_world(reference_data, tmp_path_factory):
    """The world's cables on real data, to the prior: no fault record is read."""
    study = StudyOnDisk(tmp_path_factory.mktemp("real"))
    text = (reference_data.parent / "studies" / "world.toml").read_text()
    study.file.write_text(text.replace("../data", str(reference_data)))
    study.edit(
        text[text.index("[sources.faults]") : text.index("[sources.bathymetry]")].replace(
            "../data", str(reference_data)
        ),
        "",
    )
    study.run("register")
    return study


def test_the_prior_gives_the_published_rates_on_the_worlds_cables(real_world):
    risk = real_world.result("risk.csv")
    total = risk.faults_per_year.sum()
    assert 0.07 < 1000 * total / risk.length_km.sum() < 0.15
    published = {
        "fishing": 38,
        "anchor": 25,
        "other_human": 11,
        "geohazard": 8,
        "abrasion": 6,
        "background": 12,
    }
    for cause, pct in published.items():
        assert 100 * risk[f"{cause}_per_year"].sum() / total == pytest.approx(pct, abs=3)
    assert risk.faults_per_year[risk.depth_m > 1000].sum() / total < 0.2


@pytest.mark.parametrize(
    "positions", ["32,-60\n29,-55", "30,-150\n25,-140", "-15,80\n-20,83", "-43,-45\n-44,-35"]
)
def test_a_lone_abyssal_route_is_not_lifted_to_the_worlds_mean(real_world, tmp_path, positions):
    (tmp_path / "route.csv").write_text(f"lat,lon\n{positions}")
    segments = real_world.assess(tmp_path / "route.csv").register.segments
    assert segments.depth_m.median() > 4000
    assert 1000 * segments.faults_per_year.sum() / segments.length_km.sum() < 0.1 / 5
