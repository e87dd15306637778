"""Each model judged on the basins and the years that it never saw."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.schemas.cables import FAULT_MATCHES, SEGMENTS
from marineguard_pipeline.core.schemas.evaluation import (
    BASELINES,
    CALIBRATION,
    CHOSEN,
    COMPARISONS,
    METRIC_VALUES,
    MODELS,
    NETWORK,
    POOLED,
    PREDICTIONS,
    RELIABILITY,
    RISK_COVERAGE,
    TEMPERATURE,
    TEMPORAL,
    TEMPORAL_PREDICTIONS,
    VARIANTS,
)
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.schemas.traffic import AUDIT
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import graphs, models, temporal
from marineguard_pipeline.orchestration.step import Check, Metadata, Need, Step, Work

if TYPE_CHECKING:
    import pandas as pd

    from marineguard_pipeline.evaluation.predictions import Trial

_OFF_LEVEL = 2
_HEADLINE = ["auc_mean", "auc", "auc_shallow", "ap", "capture_top5"]


def steps(study: Study, folds: tuple[str, ...]) -> list[Step]:
    if not study.sources.faults:
        return []

    def step(
        name: str, description: str, build: Callable[[Work], Metadata], **declared: Any
    ) -> Step:
        settings = ("method", "simulated", *declared.pop("settings", ()))
        return Step(
            name, "evaluation", description, build, "reports", settings=settings, **declared
        )

    trials = (
        *models.by_basin(study),
        Need(graphs.TRAINING_GRAPH, only=("folds/",)),
        "training_prior",
        "labels",
        "cables",
    )
    repeated = (*models.ON_ALL_BASINS, graphs.TRAINING_GRAPH, "training_prior", "faults")
    later = step(
        "temporal_predictions",
        "The later years, as the models of the earlier ones predicted them: "
        "results/temporal_predictions.parquet.",
        _temporal_predictions,
        needs=(*(temporal.PREFIX + name for name in repeated), "faults", "cables"),
        settings=("sources.cables.accuracy_km",),
        tables=(TEMPORAL_PREDICTIONS,),
    )
    holdout = [later] if temporal.has_holdout(study) else []
    return [
        step(
            "predictions",
            "Each model calibrated on inner blocks, the choice among them, and what they predict "
            "for the basin held out: results/calibration.csv and predictions.parquet.",
            partial(_predictions, folds),
            needs=trials,
            tables=(PREDICTIONS, CALIBRATION),
        ),
        step(
            "temperature_scaling",
            "The paper's calibration beside the default: results/temperature_scaling.csv.",
            partial(_temperature_scaling, folds),
            needs=trials,
            tables=(TEMPERATURE,),
        ),
        *holdout,
        step(
            "metrics",
            "Every metric, by fold and pooled: results/metrics.csv, reliability.csv and "
            "risk_coverage.csv.",
            partial(_metrics, folds),
            needs=(
                "predictions",
                *(s.name for s in holdout),
                "cables",
                Need("features", only=(FEATURES.name,)),
            ),
            settings=("evaluation.ablations", "evaluation.graph_baselines"),
            tables=(METRIC_VALUES, RELIABILITY, RISK_COVERAGE),
            checks=(
                Check("network_leads", "The network's mean AUC beats every baseline's.", _beaten),
                Check(
                    "level_holds",
                    "The chosen model expects about as many faults as fell.",
                    _off_level,
                ),
            ),
        ),
        step(
            "comparisons",
            "Paired bootstrap tests against each baseline: results/comparisons.csv.",
            _comparisons,
            needs=("predictions", "labels", "cables"),
            settings=("evaluation.resamples", "folds.block_km", "seed"),
            tables=(COMPARISONS,),
        ),
        step(
            "paper_tables",
            "The paper's Tables 2 to 7, from this study's results: results/paper/.",
            _paper_tables,
            needs=(
                "metrics",
                "comparisons",
                graphs.TRAINING_GRAPH,
                *(["episodes"] if study.sources.ais else []),
            ),
            settings=("graph",),
        ),
    ]


def _publish(work: Work, table: Table, rows: "pd.DataFrame", suffix: str = "csv") -> None:
    from marineguard_pipeline.reports.export import write_table

    table.write(rows, work.out)
    path = work.results / f"{table.name}.{suffix}"
    write_table(table.conform(rows), path, simulated=work.study.simulated)


def _predict(work: Work, trials: Iterable["Trial"], table: Table) -> "pd.DataFrame":
    """Publishes the predictions, and returns what calibration made of each model."""
    import pandas as pd

    from marineguard_pipeline.evaluation.predictions import describe, predict
    from marineguard_pipeline.evaluation.selection import select

    predicted, calibrated = [], [CALIBRATION.empty()]
    for trial in trials:
        selection = None
        if trial.scores:
            rate, paper = trial.prior.rate.to_numpy(), work.study.follows_paper
            selection = select(trial.scores, rate, trial.fold, trial.located_faults, paper)
            calibrated.append(describe(trial, selection))
        predicted.append(predict(trial, selection))
    _publish(work, table, pd.concat(predicted).sort_values(["model", "segment_id"]), "parquet")
    return pd.concat(calibrated)


def _predictions(folds: tuple[str, ...], work: Work) -> Metadata:
    from marineguard_pipeline.orchestration.trials import spatial_trials

    calibration = _predict(work, spatial_trials(work, folds), PREDICTIONS)
    _publish(work, CALIBRATION, calibration)
    return {"chosen": calibration[calibration.chosen][["fold", "model", "inner_gain"]].round(2)}


def _temporal_predictions(work: Work) -> Metadata:
    from marineguard_pipeline.orchestration.trials import temporal_trial

    calibration = _predict(work, [temporal_trial(work)], TEMPORAL_PREDICTIONS)
    return {"chosen": ", ".join(calibration.model[calibration.chosen]) or "prior"}


def _temperature_scaling(folds: tuple[str, ...], work: Work) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.evaluation.predictions import compare_calibrations
    from marineguard_pipeline.orchestration.trials import spatial_trials

    trained = (trial for trial in spatial_trials(work, folds) if trial.scores)
    parts = [compare_calibrations(trial, work.study.follows_paper) for trial in trained]
    table = pd.concat([TEMPERATURE.empty(), *parts])
    _publish(work, TEMPERATURE, table)
    return {"calibrations": table.round(5)}


def _metrics(folds: tuple[str, ...], work: Work) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.evaluation.metrics import reliability, risk_coverage, score_models

    study, predictions = work.study, work.read(PREDICTIONS, "predictions")
    if temporal.has_holdout(study):
        predictions = pd.concat(
            [predictions, work.read(TEMPORAL_PREDICTIONS, "temporal_predictions")]
        )
        folds = (*folds, TEMPORAL)
    places = work.read(SEGMENTS, "cables")[["length_km"]].join(
        work.read(FEATURES, "features").depth_m
    )
    predictions = predictions.join(places, on="segment_id").reset_index(drop=True)
    names = [name for name in MODELS if name not in VARIANTS or name in models.variants(study)]
    metrics = score_models(
        predictions, work.read(CALIBRATION, "predictions"), names, folds, study.follows_paper
    )
    _publish(
        work,
        METRIC_VALUES,
        metrics[~(metrics.model.isin(list(VARIANTS)) & (metrics.fold == TEMPORAL))],
    )
    _publish(work, RELIABILITY, reliability(predictions, study.follows_paper))
    _publish(work, RISK_COVERAGE, risk_coverage(predictions))
    pooled = metrics[metrics.fold == POOLED].pivot(index="model", columns="metric", values="value")
    return {"pooled": pooled.loc[names, _HEADLINE].round(3).reset_index()}


def _beaten(work: Work) -> str | None:
    metrics = METRIC_VALUES.read(work.out)
    auc = metrics[metrics.metric == "auc_mean"].set_index("model").value.dropna()
    rivals = auc[auc.index.isin(BASELINES)]
    if NETWORK not in auc or auc[NETWORK] > rivals.max():
        return None
    return (
        f"Out of fold, the network does not beat {rivals.idxmax()}: a mean AUC of "
        f"{auc[NETWORK]:.3f} against {rivals.max():.3f}."
    )


def _off_level(work: Work) -> str | None:
    values = METRIC_VALUES.read(work.out).set_index(["model", "fold", "metric"]).value
    ratio = values[CHOSEN, POOLED, "observed_over_expected"]
    if ratio < 1 / _OFF_LEVEL or ratio > _OFF_LEVEL:
        return f"Out of fold, faults were {ratio:.2g} times what the chosen model expected."
    return None


def _comparisons(work: Work) -> Metadata:
    from marineguard_pipeline.cables.folds import spatial_blocks
    from marineguard_pipeline.cables.labels import located_faults
    from marineguard_pipeline.evaluation.comparisons import compare
    from marineguard_pipeline.reports.export import write_table

    study, segments = work.study, work.read(SEGMENTS, "cables")
    located = located_faults(work.read(FAULT_MATCHES, "labels"))
    comparisons = compare(
        work.read(PREDICTIONS, "predictions").join(segments.length_km, on="segment_id"),
        spatial_blocks(segments, located, study.folds.block_km),
        (CHOSEN, NETWORK),
        study.evaluation.resamples,
        study.seed,
        study.follows_paper,
    )
    COMPARISONS.write(comparisons, work.out)
    chosen = comparisons[comparisons.model == CHOSEN]
    write_table(chosen, work.results / "comparisons.csv", simulated=study.simulated)
    shown = chosen[chosen.metric.isin(["auc_mean", "capture_top5"])]
    return {"chosen_against": shown.drop(columns=["model", "p", "delong_z"]).round(4)}


def _paper_tables(work: Work) -> Metadata:
    from marineguard_pipeline.evaluation import paper_tables
    from marineguard_pipeline.graph.format import load_graph
    from marineguard_pipeline.reports.export import write_table

    study, metrics = work.study, work.read(METRIC_VALUES, "metrics")
    tables = {
        "table_3_graph": paper_tables.graph_scales(
            load_graph(work.folder(graphs.TRAINING_GRAPH)), study.graph
        ),
        "table_4_fold_means": paper_tables.fold_means(metrics),
        "table_5_fold_ranges": paper_tables.fold_ranges(metrics),
        "table_6_paired_tests": paper_tables.paired_inference(
            work.read(COMPARISONS, "comparisons")
        ),
        "table_7_ablations": paper_tables.ablations(metrics),
    }
    if study.sources.ais:
        tables = {
            "table_2_ais_audit": paper_tables.ais_audit(work.read(AUDIT, "episodes"))
        } | tables
    for name, table in tables.items():
        write_table(table, work.results / "paper" / f"{name}.csv", simulated=study.simulated)
    return {name: table.round(4) for name, table in tables.items()}
