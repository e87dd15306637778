import sys

import numpy as np

from marineguard_pipeline.core.schemas.cables import BRANCHES
from marineguard_pipeline.core.schemas.evaluation import GRAPH_BASELINES
from marineguard_pipeline.evaluation.familiarity import FamiliarGround
from marineguard_pipeline.neural.training import _Trainer
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline_tests.neural.test_resume import files_in, kill_in_the_second_member

BUILD = """
import sys
from marineguard_pipeline import api
api.run(sys.argv[1], store=sys.argv[2], select=["network"])
"""


def test_a_killed_asset_goes_on_and_ends_with_the_same_bytes(world, tmp_path, monkeypatch):
    world.edit("members = 1", "members = 2\nsnapshot_s = 0")
    world.edit("epochs = 8", "epochs = 20")
    calm = world.copy_to(tmp_path / "calm")
    calm.run("network")
    command = [sys.executable, "-c", BUILD, world.file, world.store]
    kill_in_the_second_member(command, world.store / "scratch")
    epochs, run_epoch = [], _Trainer._run_epoch
    monkeypatch.setattr(_Trainer, "_run_epoch", lambda *a: epochs.append(a[1]) or run_epoch(*a))
    assert world.run("register") == {"network", "risk_model", "register"}
    fits = RiskModel.load(world.store / "assets" / "risk_model").calibrations
    assert len(fits["marineguard"].slopes) == 2 * 50
    assert epochs[0] > 1
    assert epochs == list(range(epochs[0], 21))
    resumed, expected = (files_in(s.store / "assets" / "network" / "model") for s in (world, calm))
    assert resumed == expected
    assert not list((world.store / "scratch").rglob("*.safetensors"))


def test_graph_baselines_are_compared_and_change_no_other_model(world):
    before = world.result("predictions.parquet")
    assert not world.result("metrics.csv").model.isin(list(GRAPH_BASELINES)).any()
    world.edit("resamples = 250", "resamples = 250\ngraph_baselines = true")
    built = world.run("paper_tables", "register")
    assert not built & {"network", "risk_model", "register"}
    after = world.result("predictions.parquet")
    added = after.model.isin(list(GRAPH_BASELINES))
    assert after[~added].reset_index(drop=True).equals(before)
    assert after[added].groupby("model").probability.mean().nunique() == 4
    for name, column, figure in (
        ("metrics.csv", "model", "value"),
        ("comparisons.csv", "baseline", "delta"),
        ("paper/table_4_fold_means.csv", "model", "auc_mean"),
        ("paper/table_5_fold_ranges.csv", "model", "auc_min"),
        ("paper/table_6_paired_tests.csv", "baseline", "delta"),
    ):
        assert set(world.result(name).dropna(subset=figure)[column]) > set(GRAPH_BASELINES), name


def test_ground_that_was_held_out_scores_as_stranger_than_once_trained_on(built_world, built_shelf):
    held_out = built_world.result("predictions.parquet").query("model == 'marineguard'")
    register = built_world.result("risk.csv").ood_score
    assert np.isfinite(np.r_[held_out.ood_score, register]).all()
    assert held_out.ood_score.median() > 2 * register.median()
    assert (register > 1).mean() < 0.02
    assert built_shelf.result("risk.csv").ood_score.isna().all()


def test_assess_warns_of_strange_ground_at_any_spacing(world, tmp_path):
    branches = BRANCHES.read(world.store / "assets" / "cables")
    cable, route = branches.cable.value_counts().idxmax(), tmp_path / "route.gpkg"
    branches[branches.cable == cable][["name", "geometry"]].to_file(route)
    own = world.assess(route)
    assert own.register.segments.ood_score.max() < 1
    assert not any("ood_score" in warning for warning in own.warnings)
    # As though training had seen only much deeper water.
    folder = world.store / "assets" / "risk_model"
    familiar = FamiliarGround.load(folder)
    familiar.examples[:, list(familiar.names).index("depth_m")] += 100
    familiar.save(folder)
    strange = world.assess(route, spacing_km=10)
    assert strange.register.segments.ood_score.min() > 1
    assert any("ood_score" in warning for warning in strange.warnings)
