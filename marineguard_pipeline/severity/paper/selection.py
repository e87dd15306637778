"""C2: every learner and transform tried on each load, and the paper's choice among them."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.severity import FOLDS, TARGETS
from marineguard_pipeline.severity.paper.cross_validation import Trial, cross_validate, fold_means
from marineguard_pipeline.severity.paper.learners import LEARNERS, Recipe
from marineguard_pipeline.severity.paper.records import Records


def compare(data: Records, targets: Sequence[str] = TARGETS) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`CANDIDATES` and `PREDICTIONS`. A target with too few sources for five folds is left out."""
    tried = [
        (target, Recipe(model, transform))
        for target, model in product(targets, LEARNERS)
        for transform in ("raw", "signed log" if target == "sustained_lift" else "log")
        if data.sources(target) >= FOLDS
    ]
    found = cross_validate(data, [Trial(r, data.inputs, data.loads[t]) for t, r in tried])
    rows = [
        {
            **{"target": target, "unit": data.unit},
            **{"model": recipe.model, "transform": recipe.transform, **fold_means(own)},
            "max_ratio": own.predicted.abs().max(skipna=False) / own.observed.abs().max(),
        }
        for (target, recipe), own in zip(tried, found, strict=True)
    ]
    candidates = pd.concat(
        ranked(own) for _, own in pd.DataFrame(rows).groupby("target", sort=False)
    )
    predictions = pd.concat(
        found[row].assign(target=target, unit=data.unit).reset_index()
        for row, target in candidates.target[candidates.selected].items()
    )
    return candidates, predictions


def ranked(candidates: pd.DataFrame) -> pd.DataFrame:
    """One target's candidates, best first. If none passes the filter, the best of all is taken."""
    passed = (
        (candidates.max_ratio <= 10)
        & ~(candidates.r2 < -10)
        & (candidates.mae <= 10 * candidates.mae.median())
    )
    order = {"passed": False, "spearman": False, "factor_of_two": False, "mae": True, "r2": False}
    order |= {"model": True, "transform": True}
    table = candidates.assign(passed=passed).sort_values(list(order), ascending=[*order.values()])
    return table.assign(selected=np.arange(len(table)) == 0)


def recipes_of(candidates: pd.DataFrame) -> dict[str, Recipe]:
    chosen = candidates[candidates.selected].to_dict("records")
    return {row["target"]: Recipe(row["model"], row["transform"]) for row in chosen}


def failed_filter_warnings(candidates: pd.DataFrame) -> list[str]:
    failed = candidates.target[candidates.selected & ~candidates.passed]
    if failed.empty:
        return []
    return [
        f"No candidate for {', '.join(failed)} passes the paper's filter of catastrophic "
        "predictions. The best of those that failed is used."
    ]
