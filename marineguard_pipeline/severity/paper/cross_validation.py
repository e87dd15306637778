"""Out-of-fold loads and their scores, with sources held out or at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import GroupKFold, KFold

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.severity import FOLDS
from marineguard_pipeline.severity.metrics import load_scores
from marineguard_pipeline.severity.paper.learners import SEED, Recipe, Regressor
from marineguard_pipeline.severity.paper.records import Records

_MOST_WORKERS = 8


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    inputs: pd.DataFrame
    load: pd.Series
    grouped: bool = True


def cross_validate(data: Records, trials: Sequence[Trial]) -> list[pd.DataFrame]:
    """For each trial: `source`, `fold`, `observed` and `predicted`, by line."""
    parallel = Parallel(min(cpu_count(), _MOST_WORKERS), return_as="generator")
    done = parallel(delayed(_out_of_fold)(trial, data.cases.source) for trial in trials)
    return [found for _, found in zip(track(trials, "models"), done, strict=True)]


def fold_means(predictions: pd.DataFrame) -> dict[str, float]:
    scores = [pooled_scores(own) for _, own in predictions.groupby("fold")]
    return pd.DataFrame(scores).mean().to_dict()


def pooled_scores(predictions: pd.DataFrame) -> dict[str, float]:
    return load_scores(predictions.observed.to_numpy(), predictions.predicted.to_numpy())


def _out_of_fold(trial: Trial, source: pd.Series) -> pd.DataFrame:
    load = trial.load.dropna()
    inputs, source = trial.inputs.loc[load.index], source[load.index]
    folds = (
        GroupKFold(min(FOLDS, source.nunique())).split(load, groups=source)
        if trial.grouped
        else KFold(FOLDS, shuffle=True, random_state=SEED).split(load)
    )
    predicted: Array = np.empty(len(load))
    fold = np.empty(len(load), int)
    for number, (train, test) in enumerate(folds):
        model = Regressor.fit(trial.recipe, inputs.iloc[train], load.to_numpy()[train])
        predicted[test], fold[test] = model.predict(inputs.iloc[test]), number
    return pd.DataFrame({"source": source, "fold": fold, "observed": load, "predicted": predicted})
