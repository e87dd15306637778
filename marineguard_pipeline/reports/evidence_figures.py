"""The evaluation as figures. Each draws whichever models its table holds."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marineguard_pipeline.core.schemas.evaluation import (
    ABLATIONS,
    CHOSEN,
    NETWORK,
    POOLED,
    TEMPORAL,
)
from marineguard_pipeline.reports.charts import new_chart
from marineguard_pipeline.reports.palette import BLUE, COLOURS, INK, MARKERS, MUTED, ORANGE, RULE
from marineguard_pipeline.reports.words import label

_RANKINGS = {"auc": "AUC (0.5 is chance)", "ap": "Average precision (0 to 1)", "f1": "F1 (0 to 1)"}
_DIFFERENCES = {
    "auc_mean": ("Difference in mean AUC", 1),
    "ap": ("Difference in average precision", 1),
    "capture_top5": ("Faults in the worst 5% of km (% points)", 100),
}


def evidence_figures(
    metrics: pd.DataFrame, comparisons: pd.DataFrame, reliability: pd.DataFrame
) -> dict[str, Figure]:
    """By name. One whose table has nothing to show is left out."""
    metrics = metrics.dropna(subset="value")
    by_place = metrics[~metrics.fold.isin([POOLED, TEMPORAL])]
    ablated = by_place.model.isin(list(ABLATIONS))
    judged, tests = by_place[~ablated], comparisons[comparisons.model == CHOSEN]
    figures = {}
    if (judged.metric == "auc").any():
        figures["folds"] = _by_fold("Each model on each place held out", judged)
        figures["calibration"] = _calibration(judged, reliability)
    if len(tests):
        figures["comparisons"] = _differences(tests)
    if (by_place.metric[ablated] == "auc").any():
        variants = by_place[ablated | (by_place.model == NETWORK)]
        figures["ablations"] = _by_fold("The graph network without each of its parts", variants)
    return figures


def _rows(title: str, models: pd.Index, panels: int) -> tuple[Figure, list[Axes]]:
    chart, row = new_chart(title, panels, 1.6 + 0.3 * len(models), 11, sharey=True)
    row[0].set_yticks(range(len(models)), map(label, models))
    row[0].set_ylim(len(models) - 0.5, -0.5)
    for axes in row:
        axes.grid(axis="y", color=RULE, lw=0.6)
        axes.locator_params("x", nbins=4)
    return chart, row


def _best_first(metrics: pd.DataFrame) -> pd.Index:
    auc = metrics[metrics.metric == "auc"].groupby("model").value.mean()
    return auc.sort_values(ascending=False, kind="stable").index


def _wide(metrics: pd.DataFrame, metric: str, models: pd.Index) -> pd.DataFrame:
    own = metrics[metrics.metric == metric].pivot(index="model", columns="fold", values="value")
    return own.reindex(index=models, columns=sorted(metrics.fold.unique()))


def _by_fold(title: str, metrics: pd.DataFrame) -> Figure:
    """The GNN paper's Figures 4 and 5."""
    models = _best_first(metrics)
    chart, panels = _rows(title, models, len(_RANKINGS))
    rows = np.arange(len(models))
    for axes, (metric, name) in zip(panels, _RANKINGS.items(), strict=True):
        values = _wide(metrics, metric, models)
        for fold, colour, marker in zip(values, COLOURS, MARKERS, strict=False):
            axes.plot(values[fold], rows, marker, color=colour, ms=5, label=label(fold))
        axes.plot(values.mean(axis=1), rows, "|", color=INK, ms=14, mew=2, label="Mean")
        axes.set_xlabel(name)
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return chart


def _differences(tests: pd.DataFrame) -> Figure:
    order = tests[tests.metric == "auc_mean"].sort_values("delta", kind="stable")
    baselines = pd.Index(order.baseline)
    title = "The chosen model less each baseline: right of zero, the chosen model is better"
    chart, panels = _rows(title, baselines, len(_DIFFERENCES))
    rows = np.arange(len(baselines))
    for axes, (metric, (name, scale)) in zip(panels, _DIFFERENCES.items(), strict=True):
        own = tests[tests.metric == metric].set_index("baseline").reindex(baselines)
        axes.axvline(0, color=MUTED, lw=0.8)
        axes.hlines(rows, scale * own.ci_low, scale * own.ci_high, color=BLUE, lw=2)
        axes.plot(scale * own.delta, rows, "o", color=BLUE)
        axes.set_xlabel(name)
    return chart


def _calibration(metrics: pd.DataFrame, reliability: pd.DataFrame) -> Figure:
    """The right panel is the GNN paper's Figure 6."""
    models = _best_first(metrics)
    chart, (bins, errors) = new_chart("Do the chances hold?", 2, max(4, 0.3 * len(models)), 11)
    pooled = reliability[reliability.fold == POOLED]
    for model, colour, marker in ((NETWORK, ORANGE, "s"), (CHOSEN, BLUE, "o")):
        if len(own := pooled[pooled.model == model]):
            shares = 100 * own.predicted, 100 * own.observed
            bins.plot(*shares, marker=marker, color=colour, ms=4, lw=1, label=label(model))
    bins.axline((0, 0), slope=1, color=MUTED, lw=0.8, ls="--", label="Perfect")
    bins.set(xlabel="Predicted chance of a fault (%)", ylabel="Segments that had one (%)")
    bins.set(xlim=(0, None), ylim=(0, None))
    bins.legend(frameon=False)
    ece, rows = 100 * _wide(metrics, "ece", models), np.arange(len(models))
    low, high = ece.min(axis=1), ece.max(axis=1)
    errors.hlines(rows, low, high, color=BLUE, lw=2)
    errors.plot((low + high) / 2, rows, "o", color=BLUE)
    errors.set_yticks(rows, map(label, models))
    errors.set(xlabel="Calibration error, range over places (% points)", xlim=(0, None))
    errors.invert_yaxis()
    return chart
