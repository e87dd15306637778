"""Predictions for what a fold held out. Its labels are joined on only after the fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.draws import even_normals, lognormal
from marineguard_pipeline.core.schemas.evaluation import (
    BLEND,
    CALIBRATION,
    CHOSEN,
    NETWORK,
    PRIOR_MODEL,
    TEMPERATURE,
)
from marineguard_pipeline.evaluation.calibration import fit_line, fit_temperature
from marineguard_pipeline.evaluation.metrics import point_metrics
from marineguard_pipeline.evaluation.selection import Selection, members_of, rate_draws
from marineguard_pipeline.graph.format import Fold

_PRIOR_DRAWS = 100


@dataclass(frozen=True)
class Trial:
    """One fold's models, and the segments that they are to predict."""

    name: str
    fold: Fold
    scores: Mapping[str, Array]
    """Empty where there were too few faults to train on."""
    prior: pd.DataFrame
    """With `rate` per km-year and its `spread`."""
    located_faults: int
    held_out: pd.DataFrame
    """Rows of `LABELS`."""
    ood_scores: Array
    """Of every segment; NaN where nothing was trained."""


def predict(trial: Trial, selection: Selection | None) -> pd.DataFrame:
    segment = trial.held_out.segment_id.to_numpy()
    exposure = trial.held_out.exposure_km_years.to_numpy()
    rate, spread = trial.prior[["rate", "spread"]].to_numpy()[segment].T
    normal = even_normals(_PRIOR_DRAWS)[:, None]

    def from_prior(level: float) -> pd.DataFrame:
        draws = -np.expm1(-level * rate * exposure * lognormal(spread, normal))
        probability = -np.expm1(-level * rate * exposure)
        return trial.held_out.assign(
            probability=probability, variance=draws.var(axis=0), rate_per_km_year=level * rate
        )

    # The prior stands as it comes out: nothing of it is fitted, not even its level.
    rows = {PRIOR_MODEL: from_prior(1)}
    scores = {model: score[:, segment] for model, score in trial.scores.items()}
    for model in (BLEND, *scores) if selection else ():
        assert selection
        rates = rate_draws(model, scores, selection.calibrations)
        fixed = model != BLEND and selection.calibrations[model].paper_exposure_km_years
        draws = -np.expm1(-rates * (fixed or exposure))
        rows[model] = trial.held_out.assign(
            probability=draws.mean(axis=0),
            variance=draws.var(axis=0),
            rate_per_km_year=rates.mean(axis=0),
        )
    if selection and selection.chosen != PRIOR_MODEL:
        rows[CHOSEN] = rows[selection.chosen]
    else:
        usable = trial.fold.train | trial.fold.validation
        expected = trial.prior.rate[usable] @ trial.fold.exposure_km_years[usable]
        rows[CHOSEN] = from_prior((1 + trial.located_faults) / (1 + expected))
    table = pd.concat(rows, names=["model"]).reset_index("model")
    return table.assign(fold=trial.name, ood_score=trial.ood_scores[table.segment_id])


def describe(trial: Trial, selection: Selection) -> pd.DataFrame:
    """`CALIBRATION`."""
    inner, test = trial.fold.validation, trial.fold.test
    rows = []
    for model, gain in selection.inner_gains.items():
        calibration, ood = selection.calibrations.get(model), [None, None]
        if NETWORK in members_of(model) and test.any():
            doubt = np.log(rate_draws(model, trial.scores, selection.calibrations)).var(axis=0)
            ood = [
                roc_auc_score(test[inner | test], score[inner | test])
                for score in (doubt, trial.ood_scores)
            ]
        slope = calibration and np.median(calibration.slopes)
        rows.append((model, trial.name, slope, gain, model == selection.chosen, *ood))
    return CALIBRATION.conform(pd.DataFrame(rows, columns=CALIBRATION.names))


def compare_calibrations(trial: Trial, paper: bool) -> pd.DataFrame:
    """`TEMPERATURE`: the network's mean score under each calibration."""
    fold, inner, segment = trial.fold, trial.fold.validation, trial.held_out.segment_id
    score, exposure = trial.scores[NETWORK].mean(axis=0, dtype=float), fold.exposure_km_years
    raw = score if paper else logit((-np.expm1(-np.exp(score) * exposure)).clip(1e-12, 1 - 1e-12))
    target = fold.faults[inner] if paper else -np.expm1(-fold.faults[inner])
    temperature = 1 / fit_temperature(raw[None, inner], target, exposure[inner]).slopes[0]
    line = fit_line(score[None, inner], fold.faults[inner].astype(float), exposure[inner])
    expected = {
        "none": np.logaddexp(0, raw),
        "temperature": np.logaddexp(0, raw / temperature),
        "line": line.rates(score[None])[0] * exposure,
    }
    rows = []
    for method, faults in expected.items():
        found = point_metrics(trial.held_out.assign(probability=-np.expm1(-faults[segment])), paper)
        fitted = temperature if method == "temperature" else None
        rows.append((trial.name, method, fitted, found["ece"], found["log_loss"]))
    return TEMPERATURE.conform(pd.DataFrame(rows, columns=TEMPERATURE.names))
