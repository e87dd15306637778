import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.evaluation import COMPARISONS, RELIABILITY
from marineguard_pipeline.reports.charts import png_of
from marineguard_pipeline.reports.evidence import Evidence, Training
from marineguard_pipeline.reports.evidence_figures import evidence_figures
from marineguard_pipeline.reports.words import percent


def evidence_of(auc, p_holm=None):
    metrics = pd.DataFrame(
        [
            (model, fold, metric, value)
            for model, value in auc.items()
            for fold in ("atlantic", "pacific", "pooled")
            for metric in ("auc", "auc_mean", "capture_top5", "ece")
        ],
        columns=["model", "fold", "metric", "value"],
    )
    tests = [
        {"baseline": name, "delta": auc["chosen"] - auc[name], "p_holm": p}
        for name, p in (p_holm or {}).items()
    ]
    tests = pd.DataFrame(tests, columns=COMPARISONS.names).assign(model="chosen", metric="auc_mean")
    return Evidence(metrics, COMPARISONS.conform(tests), Training("", "", "", 100, True), {})


def test_a_baseline_that_wins_is_said_to_win_even_one_never_heard_of():
    auc = {"chosen": 0.84, "blend": 0.84, "landing_distance": 0.86, "new_idea": 0.85, "depth": 0.7}
    found = evidence_of(auc, {"landing_distance": 0.6, "new_idea": 0.01, "depth": 0.001})
    assert found.contest == (
        "Distance to a landing alone ranked segments better than the chosen model.",
        "Mean AUC (0.5 is chance, 1 is perfect): 0.860 against 0.840; a gap that could be chance. "
        "New idea also did better.",
    )
    assert found.findings[2:5] == [
        "By mean AUC, it clearly beats depth alone.",
        "It is clearly beaten by new idea.",
        "These faults cannot tell it from distance to a landing alone.",
    ]


@pytest.mark.parametrize(
    ("p_holm", "gap"), [(0.01, "beyond chance"), (0.2, "could be chance"), (np.nan, "untested")]
)
def test_a_lead_is_claimed_only_as_far_as_the_test_goes(p_holm, gap):
    found = evidence_of({"chosen": 0.8, "depth": 0.7, "without_physics": 0.9}, {"depth": p_holm})
    assert ("better than every baseline" in found.contest.verdict) == (gap == "beyond chance")
    assert gap in found.contest.detail


def test_our_own_models_are_not_baselines():
    auc = {"chosen": 0.802, "marineguard": 0.806, "blend": 0.803, "lightgbm": 0.799}
    verdict, detail = evidence_of(auc, {"lightgbm": 0.4}).contest
    assert verdict == "No baseline ranked segments better than the chosen model."
    assert "0.802, against 0.799 for LightGBM" in detail


def test_with_no_score_nothing_is_claimed_or_drawn():
    found = evidence_of({"chosen": np.nan, "prior": np.nan})
    assert not found.tested
    assert evidence_figures(found.metrics, found.comparisons, RELIABILITY.empty()) == {}


def test_ablations_get_a_figure_of_their_own():
    found = evidence_of({"chosen": 0.8, "marineguard": 0.8, "without_physics": 0.7, "gcn": 0.6})
    figures = evidence_figures(found.metrics, found.comparisons, RELIABILITY.empty())
    rows = {
        name: [text.get_text() for text in figures[name].axes[0].get_yticklabels()]
        for name in ("ablations", "folds")
    }
    assert rows["ablations"] == ["Graph network", "Without physics"]
    assert rows["folds"] == ["Chosen model", "Graph network", "GCN"]
    assert png_of(figures["ablations"], simulated=True).startswith(b"\x89PNG")
    assert "SIMULATED" in figures["ablations"].get_supxlabel()


def test_a_share_is_never_rounded_to_none_or_all():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
