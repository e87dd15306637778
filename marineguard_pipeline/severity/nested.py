"""The default's fit: a candidate chosen, and its error measured, on sources that it never saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.model_selection import GroupKFold

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.schemas.severity import FOLDS
from marineguard_pipeline.core.study.severity import DragLaws
from marineguard_pipeline.severity import coefficients
from marineguard_pipeline.severity.coefficients import Coefficient, fit_coefficient
from marineguard_pipeline.severity.law import Impact
from marineguard_pipeline.severity.metrics import load_scores
from marineguard_pipeline.sources.severity import lacks_rheology

_FOR_LIFT = (coefficients.SCALED, coefficients.TERMS, coefficients.BOOSTED)
_CANDIDATES = {"peak_drag": (coefficients.PUBLISHED, *_FOR_LIFT), "peak_lift": _FOR_LIFT}


@dataclass(frozen=True)
class NestedFit:
    coefficient: Coefficient
    interval_factor: float
    held_out: pd.DataFrame
    scores: dict[str, object]


def usable(evidence: pd.DataFrame, peak: str) -> pd.DataFrame:
    """The records that give a coefficient: a load per metre, and all that scales it."""
    impact = Impact.of(evidence)
    scaled = (impact.inertia_pa * impact.diameter_m > 1e-9) & ~lacks_rheology(evidence)
    return evidence[scaled & (evidence[f"{peak}_n_per_m"] > 0)]


def fit_nested(records: pd.DataFrame, peak: str, laws: DragLaws) -> NestedFit:
    impact, load = Impact.of(records), records[f"{peak}_n_per_m"].to_numpy()
    source = pd.factorize(records.source, sort=True)[0]

    def fit(name: str, rows: Indices) -> Coefficient:
        return fit_coefficient(name, impact[rows], load[rows], source[rows], laws)

    def choose(rows: Indices) -> Coefficient:
        def error(name: str) -> float:
            guess = np.full(len(load), np.nan)
            for train, test in _folds(rows, source):
                guess[test] = fit(name, train).load_n_per_m(impact[test], laws)
            return _by_source(np.log(guess / load)[rows] ** 2, source[rows]).mean()

        return fit(min(_CANDIDATES[peak], key=error), rows)

    everything = np.arange(len(load))
    predicted, fold, chosen = np.empty(len(load)), np.empty(len(load), int), []
    for number, (train, test) in enumerate(_folds(everything, source)):
        model = choose(train)
        predicted[test], fold[test] = model.load_n_per_m(impact[test], laws), number
        chosen.append(model.name)
    errors, sources = np.log(predicted / load), source.max() + 1
    others = source != np.arange(sources)[:, None]
    factor = np.array([_interval_factor(errors[rows], source[rows]) for rows in others])
    held_out = records[["line", "source"]].assign(
        target=peak,
        fold=fold,
        model=np.take(chosen, fold),
        observed=load,
        predicted=predicted,
        p05=predicted / factor[source],
        p95=predicted * factor[source],
    )
    final, final_factor = choose(everything), _interval_factor(errors, source)
    scores = {
        **{"target": peak, "model": final.name, "records": len(load), "sources": sources},
        **load_scores(load, predicted),
        "coverage": held_out.observed.between(held_out.p05, held_out.p95).mean(),
        "interval_factor": final_factor,
    }
    return NestedFit(final, final_factor, held_out, scores)


def _folds(rows: Indices, source: Indices) -> list[tuple[Indices, Indices]]:
    splitter = GroupKFold(min(FOLDS, len(set(source[rows]))))
    return [(rows[train], rows[test]) for train, test in splitter.split(rows, groups=source[rows])]


def _by_source(values: Array, source: Indices) -> Array:
    """Each source's mean, since a new project is one more source, whatever its number of cases."""
    source = np.unique(source, return_inverse=True)[1]
    return np.bincount(source, values) / np.bincount(source)


def _interval_factor(errors: Array, source: Indices) -> float:
    """Student's t, with Satterthwaite's degrees of freedom.

    The scatter within a source is known from many records, but that between sources from few.
    """
    offsets, variance = _by_source(errors, source), _by_source(errors**2, source).mean()
    # A few sources can agree by luck.
    between = max(np.mean(offsets**2) / max(variance, 1e-12), 0.25)
    return float(np.exp(student.ppf(0.95, len(offsets) / between**2) * np.sqrt(variance)))
