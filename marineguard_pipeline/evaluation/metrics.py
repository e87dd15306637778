"""How well each model did on what it never saw, by fold and pooled."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.evaluation import (
    BLEND,
    CHOSEN,
    METRIC_VALUES,
    METRICS,
    NETWORK,
    OOD_METRICS,
    POOLED,
    RELIABILITY,
    RISK_COVERAGE,
    TEMPORAL,
)
from marineguard_pipeline.evaluation import statistics
from marineguard_pipeline.evaluation.statistics import Statistic, Units

SHALLOW_M = 1000
_COVERAGES = np.arange(1, 21) / 20


def _plain(statistic: Statistic) -> dict[str, float]:
    return {name: float(values[0]) for name, values in statistic(np.ones((1, 1))).items()}


def _auc(score: pd.Series, label: pd.Series) -> float:
    return _plain(statistics.ranking(score.to_numpy(), label.to_numpy(), Units.single(len(label))))[
        "auc"
    ]


def point_metrics(rows: pd.DataFrame, paper: bool) -> dict[str, float]:
    """Those that need only `probability` and `label`."""
    given = rows.probability.to_numpy(), rows.label.to_numpy(), Units.single(len(rows))
    return _plain(statistics.ranking(*given)) | _plain(statistics.errors(*given, paper))


def _metrics(rows: pd.DataFrame, paper: bool) -> dict[str, float]:
    """Of predictions that have their segments' `length_km` and `depth_m`."""
    if not rows.label.any():
        return {}
    found, shallow = point_metrics(rows, paper), rows[rows.depth_m < SHALLOW_M]
    rate, length_km, faults = rows[["rate_per_km_year", "length_km", "faults"]].to_numpy().T
    return (
        found
        | _plain(statistics.capture(rate, length_km, faults, Units.single(len(rows))))
        | {
            "auc_rate": _auc(rows.rate_per_km_year, rows.label),
            "auc_shallow": _auc(shallow.probability, shallow.label),
            "ap_lift": found["ap"] / rows.label.mean(),
            "observed_over_expected": rows.faults.sum()
            / (rows.rate_per_km_year @ rows.exposure_km_years),
            "risk_coverage_area": _risk_coverage(rows).brier.mean(),
        }
    )


def _pooled_folds(predictions: pd.DataFrame) -> list[str]:
    """Those in which models were trained, if any were: figures on other folds would not compare."""
    in_space = predictions[predictions.fold != TEMPORAL]
    return list(in_space.fold[in_space.model == NETWORK].unique()) or list(in_space.fold.unique())


def _by_fold(predictions: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    pooled = _pooled_folds(predictions)
    for model, own in predictions.groupby("model"):
        for fold, rows in own.groupby("fold"):
            yield model, fold, rows
        if (in_space := own.fold.isin(pooled)).any():
            yield model, POOLED, own[in_space]


def score_models(
    predictions: pd.DataFrame,
    calibration: pd.DataFrame,
    models: Sequence[str],
    folds: Sequence[str],
    paper: bool,
) -> pd.DataFrame:
    """Every metric of these models and folds, with the reason wherever there is no value."""
    scored = {(model, fold): _metrics(rows, paper) for model, fold, rows in _by_fold(predictions)}
    for row in calibration.dropna(subset="ood_auroc").itertuples():
        for model in (row.model, CHOSEN) if row.chosen else (row.model,):
            scored[model, row.fold] |= {name: getattr(row, name) for name in OOD_METRICS}
    rows, pooled = [], _pooled_folds(predictions)
    for model in models:
        in_space = pd.DataFrame([scored.get((model, f), {}) for f in pooled]).mean()
        if (model, POOLED) in scored:
            scored[model, POOLED] |= {
                "auc_mean": in_space.get("auc"),
                **{name: in_space.get(name) for name in OOD_METRICS},
            }
        for fold in (*folds, POOLED):
            for metric in METRICS:
                if (metric == "auc_mean" and fold != POOLED) or (
                    metric in OOD_METRICS
                    and (fold == TEMPORAL or model not in (NETWORK, BLEND, CHOSEN))
                ):
                    continue
                value = scored.get((model, fold), {}).get(metric)
                note = _why_empty(scored, model, fold, metric) if pd.isna(value) else None
                rows.append((model, fold, metric, value, note))
    return METRIC_VALUES.conform(pd.DataFrame(rows, columns=METRIC_VALUES.names))


def _why_empty(
    scored: dict[tuple[str, str], dict[str, float]], model: str, fold: str, metric: str
) -> str:
    if (CHOSEN, fold) not in scored:
        return "no cable in service"
    if (model, fold) not in scored:
        return "too few faults elsewhere to train on"
    if metric in OOD_METRICS:
        return "the model has no network"
    if "auc" not in scored[model, fold]:
        return "no located fault"
    return "it needs segments both with and without a fault"


def reliability(predictions: pd.DataFrame, paper: bool) -> pd.DataFrame:
    parts = [RELIABILITY.empty()]
    for model, fold, rows in _by_fold(predictions):
        bins = rows.assign(
            bin=statistics.reliability_bins(rows.probability.to_numpy(), paper)
        ).groupby("bin")
        table = bins.agg(
            segments=("label", "size"),
            predicted=("probability", "mean"),
            observed=("label", "mean"),
        )
        parts.append(table.reset_index().assign(model=model, fold=fold))
    return RELIABILITY.conform(pd.concat(parts))


def risk_coverage(predictions: pd.DataFrame) -> pd.DataFrame:
    curves = (_risk_coverage(rows).assign(model=m, fold=f) for m, f, rows in _by_fold(predictions))
    return RISK_COVERAGE.conform(pd.concat([RISK_COVERAGE.empty(), *curves]))


def _risk_coverage(rows: pd.DataFrame) -> pd.DataFrame:
    square_errors = ((rows.label - rows.probability) ** 2).to_numpy()
    running = np.cumsum(square_errors[np.argsort(rows.variance.to_numpy(), kind="stable")])
    kept = np.ceil(_COVERAGES * len(rows) - 1e-9).astype(int)
    return pd.DataFrame({"coverage": _COVERAGES, "brier": running[kept - 1] / kept})
