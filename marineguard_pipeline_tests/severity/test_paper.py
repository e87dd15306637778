import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.severity import PEAKS
from marineguard_pipeline.severity.index import category, rank_in
from marineguard_pipeline.severity.metrics import category_scores, factor_of_two, load_scores
from marineguard_pipeline.severity.paper.categories import bootstrap, indices
from marineguard_pipeline.severity.paper.cross_validation import Trial, cross_validate
from marineguard_pipeline.severity.paper.learners import LEARNERS, Recipe, Regressor
from marineguard_pipeline.severity.paper.model import PaperModel
from marineguard_pipeline.severity.paper.predictors import Preparation
from marineguard_pipeline.severity.paper.records import Records, profiles
from marineguard_pipeline.severity.paper.selection import ranked
from marineguard_pipeline_tests.severity.conftest import SETTINGS

THRESHOLDS = SETTINGS.index.thresholds


@pytest.fixture(scope="module")
def data(evidence):
    return Records.of(evidence)


def test_the_simulated_table_has_the_shape_of_the_papers(data):
    found = profiles(data)
    assert found.records.tolist() == [370, 292, 362, 317]
    assert found.sources.tolist() == [10, 8, 8, 7]
    assert found.missing_pct.round(1).tolist() == [57.2, 66.2, 58.1, 63.3]
    assert data.cases.flow_type.value_counts().tolist() == [426, 396, 31, 11]
    assert len(data.loads[list(PEAKS)].dropna()) == 258


@given(st.lists(st.integers(0, 9), min_size=1, max_size=30))
def test_ranks_are_pandas_percentile_ranks(values):
    np.testing.assert_allclose(rank_in(values, values), pd.Series(values).rank(pct=True))


def test_the_papers_table_6_gets_its_categories():
    found = category(np.array([0.208, 0.354, 0.58, 0.858, 0.869, 0.5, 0.75, 0.9]), THRESHOLDS)
    assert " ".join(found) == "Low Low Moderate High High Moderate High Extreme"


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    observed = random.random(200)
    predicted = np.clip(observed + random.normal(0, 0.15, 200), 0, 1)
    truth, called = np.digitize(observed, THRESHOLDS), np.digitize(predicted, THRESHOLDS)
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "macro_f1": metrics.f1_score(truth, called, average="macro"),
        "severe_recall": metrics.recall_score(truth > 1, called > 1),
        "severe_precision": metrics.precision_score(truth > 1, called > 1),
        "binary_f1": metrics.f1_score(truth > 1, called > 1),
        "r2": metrics.r2_score(observed, predicted),
        "spearman": pd.Series(observed).corr(pd.Series(predicted), "spearman"),
    }
    found = category_scores(observed, predicted, THRESHOLDS) | load_scores(observed, predicted)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert factor_of_two(np.array([-2, -2, 2, 2]), np.array([-3.9, 2, 1, 4.1])) == 0.5


def test_preparation_inside_folds_matches_a_scikit_learn_pipeline(data, few_trees):
    load = data.loads.peak_drag.dropna()
    inputs = data.inputs.loc[load.index, ["log_velocity_m_s", "roughness_mm", "cover_ratio"]]
    assert inputs.isna().any(axis=None)
    (found,) = cross_validate(data, [Trial(Recipe("Ridge", "raw", False), inputs, load)])
    prepare = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    stock = make_pipeline(make_column_transformer((prepare, list(inputs))), Ridge())
    expected = cross_val_predict(stock, inputs, load, groups=found.source, cv=GroupKFold(5))
    np.testing.assert_allclose(found.predicted, expected, rtol=1e-6)


@pytest.mark.parametrize("leak", ["peak_drag_n", "drag_coefficient", "source", "C_L"])
def test_the_guard_refuses_a_leaking_predictor(data, leak):
    with pytest.raises(InputError, match="leak"):
        Preparation.of(data.inputs.assign(**{leak: 1.0}))


def test_log_predictions_are_clipped_to_the_training_range_and_keep_their_sign():
    inputs, load = pd.DataFrame({"x": [-2.0, -1, 1, 2]}), np.array([-50.0, -5, 5, 80])
    far = pd.DataFrame({"x": [-1e4, 1e4]})
    found = Regressor.fit(Recipe("Ridge", "signed log"), inputs, load).predict(far)
    assert found.tolist() == [-50, 80]
    assert Regressor.fit(Recipe("Ridge", "raw"), inputs, load).predict(far)[1] > 80


def test_the_filter_comes_first_and_then_each_score_in_turn():
    rows = [
        ("not finite", 0.99, 0.9, 1, 0.5, np.nan),
        ("too large", 0.99, 0.9, 1, 0.5, 11),
        ("wild r2", 0.99, 0.9, 1, -11, 1),
        ("wild mae", 0.99, 0.9, 99, 0.5, 1),
        ("constant", np.nan, 0.9, 1, 0.5, 1),
        ("third", 0.8, 0.6, 1, 0.9, 1),
        ("second", 0.8, 0.7, 2, 0.9, 1),
        ("first", 0.8, 0.7, 1, 0.1, 1),
    ]
    columns = ["model", "spearman", "factor_of_two", "mae", "r2", "max_ratio"]
    found = ranked(pd.DataFrame(rows, columns=columns).assign(transform="raw"))
    assert found.model[found.passed].tolist() == ["first", "second", "third", "constant"]
    assert found.model[found.selected].tolist() == ["first"]


def pairs(sources):
    """Four records with both peaks, and a fifth with drag alone."""
    return pd.DataFrame(
        {
            "line": [1, 2, 3, 4, 5, 1, 2, 3, 4],
            "source": [*sources, "e", *sources],
            "target": ["peak_drag"] * 5 + ["peak_lift"] * 4,
            "observed": [1, 2, 3, 4, 99, 2, 1, 3, 4],
            "predicted": [1, 2, 4, 3, 99, 1, 2, 3, 4],
        }
    )


def test_both_indices_by_hand():
    found = indices(pairs("abcd"), SETTINGS.index).groupby("definition")["observed"].agg(list)
    assert found["peak-mean"] == [0.375, 0.375, 0.75, 1]
    assert found["peak-max"] == [0.5, 0.5, 0.75, 1]


def test_the_bootstrap_draws_whole_sources():
    def interval(sources, metric):
        found = bootstrap(indices(pairs(sources), SETTINGS.index), SETTINGS.index, 100)
        return found.set_index("metric").loc[metric, ["ci_low", "ci_high"]].tolist()

    # Records 2 and 4 are in the wrong category.
    assert interval("abab", "accuracy") == [0, 1]
    assert interval("aaaa", "accuracy") == [0.5, 0.5]
    assert np.isnan(interval("aabb", "severe_recall")).all()


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_is_stored_without_a_pickle(name, data, few_trees, tmp_path):
    model = PaperModel.fit(data, dict.fromkeys(PEAKS, Recipe(name, "log")))
    model.save(tmp_path)
    again = PaperModel.load(tmp_path)
    pd.testing.assert_frame_equal(again.loads(data.cases), model.loads(data.cases))
    pd.testing.assert_frame_equal(again.loads(data.cases[:1]), model.loads(data.cases)[:1])
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".skops"}
