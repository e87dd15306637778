"""Landslide load severity: the conditions that users bring, and the tables that come of them."""

from dataclasses import dataclass, replace

from marineguard_pipeline.core.schemas.cables import BRANCH, CABLE, KP, LENGTH, SEGMENT_ID
from marineguard_pipeline.core.schemas.table import LAT, LON, Column, Table, count

FLOW_TYPES = ("debris flow", "mud flow", "turbidity current", "block sliding")
CATEGORIES = ("Low", "Moderate", "High", "Extreme")
TARGETS = ("peak_drag", "sustained_drag", "peak_lift", "sustained_lift")
PEAKS = ("peak_drag", "peak_lift")
FOLDS = 5
CAUTION = "Low does not mean safe. Not a design load."


@dataclass(frozen=True)
class Quantity:
    column: Column
    units: dict[str, float]
    """What one of each unit is in the column's own."""


def _number(name: str, text: str, low: float | None = None, high: float | None = None) -> Column:
    return Column(name, "float", text, nullable=True, low=low, high=high)


def _text(name: str, text: str) -> Column:
    return Column(name, "text", text)


_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "μm": 1e-3, "um": 1e-3}
_DENSITY = {"kg/m3": 1.0, "g/cm3": 1000.0, "t/m3": 1000.0}
_RATIO = {"": 1.0}
QUANTITIES = {
    "velocity": Quantity(
        _number("velocity_m_s", "The flow's speed.", 0, 100),
        {"m/s": 1.0, "cm/s": 0.01, "km/h": 1 / 3.6, "kn": 1852 / 3600, "ft/s": 0.3048},
    ),
    "density": Quantity(_number("density_kg_m3", "The flow's bulk density.", 900, 4000), _DENSITY),
    "diameter": Quantity(_number("diameter_mm", "The cable's outer diameter.", 1, 10_000), _MM),
    "yield_stress": Quantity(
        _number("yield_stress_pa", "The flow's yield stress.", 0, 1e6), {"Pa": 1.0, "kPa": 1000.0}
    ),
    "consistency": Quantity(
        _number("consistency_pa_sn", "Herschel-Bulkley K. Empty: 0.", 0, 1e6),
        {"Pa s^n": 1.0, "Pa s": 1.0},
    ),
    "flow_index": Quantity(_number("flow_index", "Herschel-Bulkley n. Empty: 1.", 0, 2), _RATIO),
    "shear_strength": Quantity(
        _number("shear_strength_kpa", "Undrained; stands in for an empty yield stress.", 0, 1000),
        {"kPa": 1.0, "Pa": 1e-3},
    ),
    "ambient_density": Quantity(
        _number("ambient_density_kg_m3", "Of the water. Empty: 1,000.", 900, 1300), _DENSITY
    ),
    "cover_ratio": Quantity(
        _number("cover_ratio", "Depth of the underside in the bed, in diameters.", 0, 1000), _RATIO
    ),
    "span_ratio": Quantity(
        _number("span_ratio", "The gap under the cable, in diameters.", 0, 1000), _RATIO
    ),
    "roughness": Quantity(_number("roughness_mm", "Of the surface. Empty: 0.", 0, 200), _MM),
    "angle": Quantity(
        _number("angle_deg", "Between the flow and the cable's axis. Empty: 90.", 0, 180),
        {"deg": 1.0, "degrees": 1.0, "": 1.0, "rad": 57.29577951308232},
    ),
}
"""The conditions of a case, by the name that a column map uses."""
TEST_LENGTH = Quantity(
    _number("test_length_m", "The length that a force in newtons acted on.", 1e-4, 1000),
    {unit: factor / 1000 for unit, factor in _MM.items()},
)
FORCE_UNITS = {"N": 1.0, "kN": 1000.0, "N/m": 1.0, "kN/m": 1000.0}
LABELS = ("source", "flow_type", "force_unit", "simulated")

FLOW_TYPE = Column("flow_type", "text", "The kind of flow.", values=FLOW_TYPES)
CONDITIONS = (FLOW_TYPE, *(quantity.column for quantity in QUANTITIES.values()))
_SOURCE = _text("source", "The study that reports it. Only ever used to group.")
_LINE = count("line", "Its line or row in the evidence table.")
_TARGET = Column("target", "text", "The load.", values=TARGETS)
_UNIT = Column("unit", "text", "Of the loads in this row.", values=("N", "N/m"))

EVIDENCE = Table(
    "evidence",
    "Measured or computed loads. A force is in both units only where its test length is known.",
    (
        *(_LINE, _SOURCE, *CONDITIONS, TEST_LENGTH.column),
        *(_number(f"{target}_n", "On the tested length.") for target in TARGETS),
        *(_number(f"{target}_n_per_m", "On a metre.") for target in TARGETS),
    ),
    key=("line",),
)

_INDEX = _number("index", "The weighted mean of the two loads' ranks in the evidence.", 0, 1)
_CATEGORY = Column("category", "text", "The index's class.", nullable=True, values=CATEGORIES)
APPRAISAL = (
    Column("drag_n_per_m", "float", "Peak drag, normal to the cable.", low=0),
    _number("lift_n_per_m", "Peak lift.", 0),
    _INDEX,
    _CATEGORY,
    _text("evidence", "`inside evidence`, `published law only`, or `outside evidence` and why."),
    Column("escalate", "text", "Whether to send it for CFD or tests.", True, values=("yes", "no")),
    *(
        _number(f"{load}_n_per_m_{end}", f"The {side} end of its 90% interval.", 0)
        for load in ("drag", "lift")
        for end, side in (("p05", "lower"), ("p95", "upper"))
    ),
    _number("drag_rank", "The share of the evidence with less drag.", 0, 1),
    _number("lift_rank", "The same for lift.", 0, 1),
    _text("note", "The method, why any cell is empty, and that Low does not mean safe."),
)
SCENARIOS = Table(
    "scenarios", "Conditions, and the loads that they give.", (*CONDITIONS, *APPRAISAL), open=True
)

_FLOWS = Column("flows_per_year", "float", "How often a flow passes, at the most.", low=0)
SEGMENT_LOADS = Table(
    "segment_loads",
    "Each assumed flow on each segment that a runout path reaches.",
    (SEGMENT_ID, CABLE, BRANCH, KP, LENGTH, LON, LAT, _FLOWS, *CONDITIONS, *APPRAISAL),
)
KP_RANGES = Table(
    "kp_ranges",
    "Where to spend CFD or physical tests first, each range with its heaviest assumed flow.",
    (
        count("rank", "By load band, then by how often a flow passes."),
        *(CABLE, BRANCH, _number("from_kp_km", "Its start."), _number("to_kp_km", "Its end.")),
        count("load_band", "1 within a factor of two of the study's greatest drag, and so on."),
        *(_FLOWS, *CONDITIONS, *APPRAISAL),
    ),
    key=("rank",),
)

_FOLD = count("fold", "The fold in which it was held out.")
_MODEL = _text("model", "The candidate.")
_OBSERVED = _number("observed", "The reported load.")
_PREDICTED = _number("predicted", "The load by a model that did not see its source.")
HELD_OUT = Table(
    "held_out",
    "The default method on each record, in N/m, with its source held out of fit and selection.",
    (
        *(_LINE, _SOURCE, _TARGET, _FOLD, _MODEL, _OBSERVED, _PREDICTED),
        _number("p05", "The 90% interval's lower end, from the other sources' errors."),
        _number("p95", "Its upper end."),
    ),
)
_SPEARMAN = _number("spearman", "Rank correlation; empty for a constant prediction.", -1, 1)
_FACTOR_OF_TWO = _number("factor_of_two", "The share within a factor of two.", 0, 1)
_SCORES = (_SPEARMAN, _FACTOR_OF_TWO, _number("mae", "Mean absolute error."), _number("r2", "R²."))
_RECORDS = count("records", "How many there are.")
_SOURCES = count("sources", "How many sources they come from.")
VALIDATION = Table(
    "validation",
    "The default method's scores, pooled over `held_out`.",
    (
        *(_TARGET, _MODEL, _RECORDS, _SOURCES, *_SCORES),
        _number("coverage", "The share inside the 90% interval.", 0, 1),
        _number("interval_factor", "The interval is the load times and over this."),
    ),
)

CATEGORY_SCORES = (
    _number("accuracy", "The share in the right one of four categories.", 0, 1),
    _number("macro_f1", "F1, averaged over the categories that occur.", 0, 1),
    _number("severe_recall", "The share of High and Extreme cases that are called either.", 0, 1),
    _number("severe_precision", "The share of those calls that are right.", 0, 1),
    _number("binary_accuracy", "Accuracy of High or Extreme against the rest.", 0, 1),
    _number("binary_f1", "Its F1.", 0, 1),
    _number("roc_auc", "Its ROC-AUC.", 0, 1),
    _number("pr_auc", "Its average precision.", 0, 1),
)
_DEFINITION = Column("definition", "text", "Of the index.", values=("peak-mean", "peak-max"))
_TRANSFORM = _text("transform", "Of the target: raw, log or signed log.")
_GROUP = _text("group", "Of predictors.")
_PEAK_LOADS = tuple(_number(peak, "By the paper's selected model.") for peak in PEAKS)
PROFILES = Table(
    "c1_profiles",
    "What the evidence holds of each load.",
    (
        *(_TARGET, _UNIT, _RECORDS, _SOURCES, count("flow_types", "How many.")),
        _number("missing_pct", "Records without this load.", 0, 100),
        *(_number(f"p{q:02}", "A percentile of its size.") for q in (0, 5, 25, 50, 75, 95, 100)),
    ),
)
CANDIDATES = Table(
    "c2_candidates",
    "Each model and transform: means over five source-grouped folds.",
    (
        *(_TARGET, _UNIT, _MODEL, _TRANSFORM, *_SCORES),
        _number("max_ratio", "The largest prediction over the largest observation."),
        Column("passed", "bool", "Whether it passed the filter of catastrophic predictions."),
        Column("selected", "bool", "Whether it came first."),
    ),
)
PREDICTIONS = Table(
    "c2_predictions",
    "The selected models, out of fold.",
    (_LINE, _SOURCE, _TARGET, _UNIT, _FOLD, _OBSERVED, _PREDICTED),
)
INDICES = Table(
    "c3_indices",
    "Both indices of each record that has both peak loads, ranked within those records.",
    (
        *(_LINE, _SOURCE, _DEFINITION),
        *(replace(_INDEX, name=side) for side in ("observed", "predicted")),
        *(replace(_CATEGORY, name=f"{side}_category") for side in ("observed", "predicted")),
    ),
)
CLASSES = Table("c4_categories", "Scores of the categories.", (_DEFINITION, *CATEGORY_SCORES))
WEIGHTINGS = Table(
    "c4_sensitivity",
    "The same under nine pairs of weights and thresholds.",
    (_number("drag_weight", "Lift has the rest."), _text("thresholds", "Used."), *CATEGORY_SCORES),
)
BOOTSTRAP = Table(
    "c4_bootstrap",
    "95% intervals of the peak-mean scores, from resampling whole sources. Scores of severe cases "
    "have none if those cases all come from one source.",
    (
        _text("metric", "The score."),
        *(_number(name, "Of the score.") for name in ("value", "ci_low", "ci_high")),
    ),
)
GAPS = Table(
    "c5_missing_data",
    "The selected models under each treatment of missing predictors.",
    (
        *(_text("setting", "The treatment."), count("predictors", "How many."), _RECORDS),
        *(replace(s, name=f"{p}_{s.name}") for p in PEAKS for s in (_SPEARMAN, _FACTOR_OF_TWO)),
        *CATEGORY_SCORES,
    ),
)
SPLITS = Table(
    "c6_splits",
    "The selected models under grouped and random folds.",
    (_TARGET, _text("split", "grouped or random."), *_SCORES),
)
ABLATION = Table(
    "c7_ablation",
    "Pooled out-of-fold scores from each group of predictors alone.",
    (_text("target", "A load, or the index fitted directly."), _GROUP, *_SCORES),
)
IMPORTANCES = Table(
    "c7_importances",
    "Each group's share of the fitted model's importance: association, not cause.",
    (_TARGET, _GROUP, _number("importance", "Its share.", 0, 1.001)),
)
RESPONSES = Table(
    "c8_response_maps",
    "Speed against a second condition, with the rest at their medians.",
    (
        *(_text("against", "The second condition."), _number("value", "Its value.")),
        *(QUANTITIES["velocity"].column, _UNIT, *_PEAK_LOADS, _INDEX),
    ),
)
QUANTILE_SCENARIOS = Table(
    "c9_scenarios",
    "Eight scenarios from the evidence's quantiles, by the paper's method.",
    (
        *(_text("scenario", "Its name."), *CONDITIONS, _UNIT, *_PEAK_LOADS, _INDEX, _CATEGORY),
        *(
            Column(f"outside_{span}", "text", "The conditions beyond this range.", nullable=True)
            for span in ("min_max", "p1_p99", "p5_p95")
        ),
    ),
)
