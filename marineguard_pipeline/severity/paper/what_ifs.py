"""C8 and C9: the paper's model on sweeps and on scenarios drawn from the evidence's quantiles."""

from itertools import product

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.severity import CONDITIONS, PEAKS
from marineguard_pipeline.core.study.severity import IndexSettings
from marineguard_pipeline.severity.index import category, peak_mean
from marineguard_pipeline.severity.paper.model import PaperModel
from marineguard_pipeline.severity.paper.records import Records

_NUMBERS = [column.name for column in CONDITIONS if column.type == "float"]
_SWEPT = ("diameter_mm", "density_kg_m3", "cover_ratio")
_STEPS = 30
_RANGES = {"min_max": (0, 1), "p1_p99": (0.01, 0.99), "p5_p95": (0.05, 0.95)}
# The paper names its scenarios, but not their quantiles of speed, density, diameter and cover.
_VARIED = ("velocity_m_s", "density_kg_m3", "diameter_mm", "cover_ratio")
_SCENARIOS = {
    "S1 low-energy mud flow": ("mud flow", 0.1, 0.25, 0.5, 0.5),
    "S2 median mud flow": ("mud flow", 0.5, 0.5, 0.5, 0.5),
    "S3 moderate debris flow": ("debris flow", 0.5, 0.6, 0.5, 0.5),
    "S4 fast dense flow": ("debris flow", 0.9, 0.9, 0.5, 0.5),
    "S5 exposed, moderate flow": ("mud flow", 0.5, 0.5, 0.5, 0.1),
    "S6 exposed, fast dense flow": ("debris flow", 0.9, 0.9, 0.9, 0.1),
    "S7 partly buried, moderate flow": ("mud flow", 0.5, 0.5, 0.5, 0.9),
    "S8 upper tail": ("debris flow", 0.975, 0.975, 0.975, 0.025),
}


def response_maps(data: Records, model: PaperModel, settings: IndexSettings) -> pd.DataFrame:
    cases = _training(data)
    typical = {**cases[_NUMBERS].median(), "flow_type": cases.flow_type.mode()[0]}

    def sweep(name: str) -> np.ndarray:
        low, high = cases[name].quantile([0.01, 0.99])
        spaced = np.geomspace if high > 5 * low > 0 else np.linspace
        return np.unique(spaced(low, high, _STEPS)) if high >= low else np.array([])

    rows = [
        typical | {"against": name, "value": value, name: value, "velocity_m_s": speed}
        for name in _SWEPT
        for value, speed in product(sweep(name), sweep("velocity_m_s"))
    ]
    return _appraised(pd.DataFrame(rows), model, settings)


def quantile_scenarios(data: Records, model: PaperModel, settings: IndexSettings) -> pd.DataFrame:
    cases = _training(data)[_NUMBERS]
    rows = []
    for name, (flow_type, *quantiles) in _SCENARIOS.items():
        row = cases.median()
        for varied, quantile in zip(_VARIED, quantiles, strict=True):
            row[varied] = cases[varied].quantile(quantile)
        outside = {
            f"outside_{span}": " ".join(
                row.index[(row < cases.quantile(low)) | (row > cases.quantile(high))]
            )
            for span, (low, high) in _RANGES.items()
        }
        rows.append({"scenario": name, "flow_type": flow_type, **row, **outside})
    return _appraised(pd.DataFrame(rows), model, settings)


def _training(data: Records) -> pd.DataFrame:
    return data.cases[data.loads[list(PEAKS)].notna().any(axis=1)]


def _appraised(cases: pd.DataFrame, model: PaperModel, settings: IndexSettings) -> pd.DataFrame:
    loads = model.loads(cases)
    index = peak_mean(loads.drag_rank.to_numpy(), loads.lift_rank.to_numpy(), settings.drag_weight)
    return cases.join(loads).assign(index=index, category=category(index, settings.thresholds))
