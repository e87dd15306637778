"""C5 to C7: the selected models with other gaps, other folds and fewer predictors."""

from dataclasses import replace

import pandas as pd

from marineguard_pipeline.core.schemas.severity import GAPS, PEAKS
from marineguard_pipeline.core.study.severity import IndexSettings
from marineguard_pipeline.severity.paper.categories import indices, scores_of
from marineguard_pipeline.severity.paper.cross_validation import (
    Trial,
    cross_validate,
    fold_means,
    pooled_scores,
)
from marineguard_pipeline.severity.paper.learners import Recipe
from marineguard_pipeline.severity.paper.model import PaperModel
from marineguard_pipeline.severity.paper.predictors import grouped_predictors
from marineguard_pipeline.severity.paper.records import Records

Recipes = dict[str, Recipe]


def data_gaps(data: Records, recipes: Recipes, settings: IndexSettings) -> pd.DataFrame:
    missing = data.inputs.isna().mean()
    fuller = data.inputs.loc[:, missing <= 0.2]
    treatments = {
        "all predictors": data.inputs,
        "at most 20% missing": fuller,
        "at most 10% missing": data.inputs.loc[:, missing <= 0.1],
        "complete cases": fuller.dropna(),
        "no indicators": data.inputs,
    }
    rows = []
    for name, inputs in treatments.items():
        row = {"setting": name, "predictors": inputs.shape[1], "records": 0}
        trials = [
            Trial(
                replace(recipes[peak], indicators=name != "no indicators"),
                inputs,
                data.loads[peak][inputs.index].dropna(),
            )
            for peak in PEAKS
        ]
        # Complete cases can leave too few sources to hold any out.
        if all(data.cases.source[trial.load.index].nunique() > 2 for trial in trials):
            found = dict(zip(PEAKS, cross_validate(data, trials), strict=True))
            table = indices(pd.concat(found, names=["target"]).reset_index(), settings)
            row |= {f"{p}_{k}": v for p, own in found.items() for k, v in fold_means(own).items()}
            row |= {"records": table.line.nunique(), **scores_of(table, settings)}
        rows.append(row)
    return pd.DataFrame(rows, columns=GAPS.names)


def splits(data: Records, recipes: Recipes, predictions: pd.DataFrame) -> pd.DataFrame:
    trials = [Trial(r, data.inputs, data.loads[t], grouped=False) for t, r in recipes.items()]
    return pd.DataFrame(
        {"target": target, "split": split, **fold_means(own)}
        for target, shuffled in zip(recipes, cross_validate(data, trials), strict=True)
        for split, own in (
            ("grouped", predictions[predictions.target == target]),
            ("random", shuffled),
        )
    )


def ablation(data: Records, recipes: Recipes, table: pd.DataFrame) -> pd.DataFrame:
    """`table` is `INDICES`. Its observed index is fitted directly, only to compare groups."""
    targets = {t: (r, data.loads[t]) for t, r in recipes.items() if t != "sustained_lift"}
    observed = table[table.definition == "peak-mean"].set_index("line")
    if observed.source.nunique() > 2:
        targets["index"] = Recipe(recipes["peak_drag"].model, "raw"), observed.observed
    groups = {name: list(group) for name, group in grouped_predictors(data.cases).items()}
    groups |= {name: list(data.inputs) for name in ("all", "all, no indicators")}
    trials = {
        (target, group): Trial(
            replace(recipe, indicators=group != "all, no indicators"), data.inputs[names], load
        )
        for target, (recipe, load) in targets.items()
        for group, names in groups.items()
    }
    found = cross_validate(data, list(trials.values()))
    return pd.DataFrame(
        {"target": target, "group": group, **pooled_scores(own)}
        for (target, group), own in zip(trials, found, strict=True)
    )


def importances(data: Records, model: PaperModel) -> pd.DataFrame:
    shares = {peak: own.importances() for peak, own in model.regressors.items()}
    return pd.DataFrame(
        {"target": peak, "group": group, "importance": own.reindex(list(names)).sum()}
        for peak, own in shares.items()
        for group, names in grouped_predictors(data.cases).items()
    )
