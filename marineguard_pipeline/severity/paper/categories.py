"""C3 and C4: the paper's indices of out-of-fold loads, and how well they sort cases."""

from itertools import product

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.severity import CATEGORY_SCORES, PEAKS
from marineguard_pipeline.core.study.severity import IndexSettings
from marineguard_pipeline.severity.index import HIGH, category, grade, peak_mean, rank_in
from marineguard_pipeline.severity.metrics import category_scores
from marineguard_pipeline.severity.paper.learners import SEED

SIDES = ("observed", "predicted")
_OF_SEVERE_CASES = ("severe_recall", "severe_precision", "binary_f1", "roc_auc", "pr_auc")
_DRAG_WEIGHTS = (0.4, 0.5, 0.6)
_THRESHOLDS = ((0.45, 0.7, 0.875), (0.5, 0.75, 0.9), (0.55, 0.8, 0.925))


def indices(predictions: pd.DataFrame, settings: IndexSettings) -> pd.DataFrame:
    """`INDICES`: ranks are within the records that have both peaks, as the paper has them."""
    drag, lift = (predictions[predictions.target == peak].set_index("line") for peak in PEAKS)
    drag, lift = drag.align(lift, "inner", axis=0)
    tables = []
    for definition in ("peak-mean", "peak-max"):
        table = drag[["source"]].assign(definition=definition)
        for side in SIDES:
            ranks = [rank_in(own[side].to_numpy(), own[side].to_numpy()) for own in (drag, lift)]
            mean = peak_mean(ranks[0], ranks[1], settings.drag_weight)
            table[side] = index = mean if definition == "peak-mean" else np.maximum(*ranks)
            table[f"{side}_category"] = category(index, settings.thresholds)
        tables.append(table.reset_index())
    return pd.concat(tables, ignore_index=True)


def scores_of(
    table: pd.DataFrame, settings: IndexSettings, definition: str = "peak-mean"
) -> dict[str, float]:
    own = table[table.definition == definition]
    if own.empty:
        return dict.fromkeys((column.name for column in CATEGORY_SCORES), np.nan)
    return category_scores(own.observed.to_numpy(), own.predicted.to_numpy(), settings.thresholds)


def classes(table: pd.DataFrame, settings: IndexSettings) -> pd.DataFrame:
    return pd.DataFrame(
        {"definition": name, **scores_of(table, settings, name)}
        for name in ("peak-mean", "peak-max")
    )


def weightings(predictions: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for weight, thresholds in product(_DRAG_WEIGHTS, _THRESHOLDS):
        settings = IndexSettings(drag_weight=weight, thresholds=thresholds)
        named = {"drag_weight": weight, "thresholds": " ".join(map(str, thresholds))}
        rows.append(named | scores_of(indices(predictions, settings), settings))
    return pd.DataFrame(rows)


def bootstrap(table: pd.DataFrame, settings: IndexSettings, replicates: int = 1000) -> pd.DataFrame:
    """Whole sources are drawn with replacement; each record keeps its index."""
    own = table[table.definition == "peak-mean"]
    sources: list[Array] = [rows[list(SIDES)].to_numpy() for _, rows in own.groupby("source")]
    value = pd.Series(scores_of(table, settings))
    draws = []
    random = np.random.default_rng(SEED)
    for _ in range(replicates if sources else 0):
        drawn = np.concatenate([sources[i] for i in random.choice(len(sources), len(sources))])
        draws.append(category_scores(drawn[:, 0], drawn[:, 1], settings.thresholds))
    ends = pd.DataFrame(draws, columns=value.index, dtype=float).quantile([0.025, 0.975])
    if own.source[grade(own.observed.to_numpy(), settings.thresholds) >= HIGH].nunique() < 2:
        # Every draw then holds the same severe cases, which would pass for certainty.
        ends[list(_OF_SEVERE_CASES)] = np.nan
    found = {"value": value, "ci_low": ends.iloc[0], "ci_high": ends.iloc[1]}
    return pd.DataFrame(found).rename_axis("metric").reset_index()
