"""Out-of-fold predictions, and how good they are."""

from dataclasses import replace
from typing import Any

from marineguard_pipeline.core.schemas.cables import BASINS, LABEL, LABELS, REGIONS, SEGMENT_ID
from marineguard_pipeline.core.schemas.table import Column, Table

NETWORK, PRIOR_MODEL, BLEND, CHOSEN = "marineguard", "prior", "blend", "chosen"
BLENDED = (NETWORK, "lightgbm", "poisson")
"""The learned models that can give a register. `blend` is the mean of their rates."""
_NO_DROPOUT = {"dropout": 0.0, "draws": 1}
_PLAIN = {"physics_weight": 0.0, "edge_bias": False, **_NO_DROPOUT}
GRAPH_BASELINES: dict[str, dict[str, Any]] = {
    **{layer: {"layer_type": layer, **_PLAIN} for layer in ("gcn", "gat", "graphsage")},
    "vanilla_hgt": {"layer_type": "hgt", **_PLAIN},
}
"""The paper's graph baselines, and the settings of the network that make each."""
BASELINES = (
    *GRAPH_BASELINES,
    *("lightgbm", "poisson", "random_forest", "depth", "landing_distance", PRIOR_MODEL),
)
WITHOUT_TOKENIZER = "without_tokenizer"
ABLATIONS: dict[str, dict[str, Any]] = {
    "without_physics": {"physics_weight": 0.0},
    WITHOUT_TOKENIZER: {},
    "without_dropout": _NO_DROPOUT,
}
"""Each ablation of the network, and the settings that make it."""
VARIANTS = GRAPH_BASELINES | ABLATIONS
"""Trained like the network, on its seeds, but only to be compared: never on all basins."""
MODELS = (CHOSEN, BLEND, NETWORK, *BASELINES, *ABLATIONS)
POOLED, TEMPORAL = "pooled", "temporal"

METRICS = {
    "auc": "Area under the ROC curve of `probability`.",
    "auc_mean": "The mean of the folds' `auc`; pooled only.",
    "auc_rate": "`auc` of the rate, which gets no help from length or years of service.",
    "auc_shallow": "`auc` within water under 1,000 m.",
    "ap": "Average precision.",
    "ap_lift": "`ap` over the fold's own prevalence.",
    "capture_top5": "The share of faults in the 5% of kilometres with the highest rate.",
    "f1": "Flagging as many segments as the model expects to fail; in the paper, those above 0.5.",
    "mae": "Mean absolute error of `probability`.",
    "rmse": "Its root mean square error.",
    "brier": "Its mean square error.",
    "brier_skill": "1 less `brier` over that of the fold's own prevalence.",
    "log_loss": "Mean negative log likelihood.",
    "ece": "Expected calibration error over 10 bins of equal count; in the paper, of equal width.",
    "observed_over_expected": "Located faults over rate × exposure.",
    "risk_coverage_area": "The mean of the risk-coverage curve.",
    "ood_auroc": "How well the log rate's variance tells held-out segments from inner blocks.",
    "ood_score_auroc": "How well `ood_score` does.",
}
OOD_METRICS = ("ood_auroc", "ood_score_auroc")

OOD_SCORE = Column(
    "ood_score",
    "float",
    "How unlike the training segments this one is. Above 1, it is stranger than 99% of the inner "
    "blocks, and a learned rate is an extrapolation. Empty where nothing was learned.",
    nullable=True,
    low=0,
)

_MODEL = Column(
    "model", "text", "`chosen` is whichever the fold's inner blocks chose.", values=MODELS
)
_FOLD = Column("fold", "text", "What was held out.", values=(*BASINS, *REGIONS, TEMPORAL))
_ANY_FOLD = replace(
    _FOLD, description="What was held out, or all places.", values=(*_FOLD.values, POOLED)
)
_METRIC = Column("metric", "text", "The metric.", values=tuple(METRICS))


def _number(name: str, description: str) -> Column:
    return Column(name, "float", description, nullable=True)


PREDICTIONS = Table(
    "predictions",
    "Each segment in service, predicted by each model with its basin held out.",
    (
        SEGMENT_ID,
        _MODEL,
        _FOLD,
        Column("probability", "float", "Of a located fault in the window.", low=0, high=1),
        Column("variance", "float", "Of that probability, over the model's draws.", low=0),
        LABEL,
        Column("rate_per_km_year", "float", "Located faults; for the prior, all faults.", low=0),
        *(column for column in LABELS.columns if column.name in ("exposure_km_years", "faults")),
        OOD_SCORE,
    ),
    key=("segment_id", "model"),
)
TEMPORAL_PREDICTIONS = replace(
    PREDICTIONS,
    name="temporal_predictions",
    description="The years from `folds.temporal_from`, predicted from what was known before them.",
)

CALIBRATION = Table(
    "calibration",
    "What each fold's inner blocks made of each model.",
    (
        _MODEL,
        _FOLD,
        _number("slope", "On the log rate; 1 over the temperature under the paper's method."),
        _number("inner_gain", "Log likelihood of the inner blocks' faults, over the prior's."),
        Column("chosen", "bool", "Whether this model was chosen."),
        _number("ood_auroc", "As the metric; for models with a network."),
        _number("ood_score_auroc", "As the metric; for the same models."),
    ),
    key=("model", "fold"),
)

TEMPERATURE = Table(
    "temperature_scaling",
    "The paper's temperature scaling of the network, beside the line on the log rate.",
    (
        _FOLD,
        Column("method", "text", "The calibration.", values=("none", "temperature", "line")),
        _number("temperature", "Fitted on the inner blocks."),
        _number("ece", "On the fold held out."),
        _number("log_loss", "On the fold held out."),
    ),
    key=("fold", "method"),
)

METRIC_VALUES = Table(
    "metrics",
    "One row for each model, fold and metric.",
    (
        _MODEL,
        _ANY_FOLD,
        _METRIC,
        _number("value", "Empty where it has no meaning."),
        Column("note", "text", "Why the value is empty.", nullable=True),
    ),
    key=("model", "fold", "metric"),
)

RELIABILITY = Table(
    "reliability",
    "The bins behind `ece`.",
    (
        _MODEL,
        _ANY_FOLD,
        Column("bin", "int", "From 0, lowest probability first.", low=0),
        Column("segments", "int", "How many it holds.", low=1),
        Column("predicted", "float", "Their mean probability.", low=0, high=1),
        Column("observed", "float", "The share of them with a fault.", low=0, high=1),
    ),
    key=("model", "fold", "bin"),
)

RISK_COVERAGE = Table(
    "risk_coverage",
    "The error on the segments that a model is surest of.",
    (
        _MODEL,
        _ANY_FOLD,
        Column("coverage", "float", "The share kept, least `variance` first.", low=0, high=1),
        Column("brier", "float", "The mean square error on them.", low=0, high=1),
    ),
    key=("model", "fold", "coverage"),
)

COMPARISONS = Table(
    "comparisons",
    "The chosen model against each baseline, on the same resamples of the pooled folds.",
    (
        _MODEL,
        Column("baseline", "text", "What it is compared with.", values=MODELS),
        _METRIC,
        _number("delta", "The model's value less the baseline's."),
        _number("ci_low", "The lower end of its 95% percentile interval."),
        _number("ci_high", "The upper end."),
        _number("p", "Two-sided, from the resamples; DeLong's for `auc` under the paper's method."),
        _number("p_holm", "`p`, with Holm's correction over the baselines."),
        _number("delong_z", "Under the paper's method, for `auc`."),
        Column("note", "text", "Why there is no interval.", nullable=True),
    ),
    key=("model", "baseline", "metric"),
)
