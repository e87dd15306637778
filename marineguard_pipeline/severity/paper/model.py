"""The paper's two selected models, fitted to all the evidence, with the loads that they rank in."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from joblib import Parallel, delayed

from marineguard_pipeline.core.schemas.severity import PEAKS
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.severity.index import rank_in
from marineguard_pipeline.severity.paper.learners import Recipe, Regressor
from marineguard_pipeline.severity.paper.predictors import Preparation, predictors
from marineguard_pipeline.severity.paper.records import Records

_FILE = "paper_model.json"
_TRUSTED = [
    *("collections.OrderedDict", "lightgbm.basic.Booster", "lightgbm.sklearn.LGBMRegressor"),
    *("sklearn.tree._tree.Tree", "sklearn._loss._loss.CyHalfSquaredError"),
]


@dataclass(frozen=True)
class PaperModel:
    unit: str
    regressors: dict[str, Regressor]
    references: dict[str, list[float]]

    @classmethod
    def fit(cls, data: Records, recipes: dict[str, Recipe]) -> "PaperModel":
        loads = {peak: data.loads[peak].dropna() for peak in PEAKS if peak in recipes}
        regressors = {
            peak: Regressor.fit(recipes[peak], data.inputs.loc[load.index], load.to_numpy())
            for peak, load in loads.items()
        }
        return cls(data.unit, regressors, {peak: sorted(load) for peak, load in loads.items()})

    def loads(self, conditions: pd.DataFrame) -> pd.DataFrame:
        """Each fitted peak, in `unit`, and its `drag_rank` or `lift_rank`."""
        inputs, found = predictors(conditions), {}
        predicted = Parallel(2, prefer="threads")(
            delayed(own.predict)(inputs) for own in self.regressors.values()
        )
        for peak, load in zip(self.regressors, predicted, strict=True):
            found[peak] = np.maximum(load, 0)
            found[f"{peak.removeprefix('peak_')}_rank"] = rank_in(self.references[peak], load)
        return pd.DataFrame(found, conditions.index).assign(unit=self.unit)

    def save(self, folder: Path) -> None:
        parts = {}
        for peak, own in self.regressors.items():
            skops.io.dump(own.learner, folder / f"{peak}.skops")
            parts[peak] = [asdict(own.recipe), asdict(own.preparation), own.load_range]
        write_json({"unit": self.unit, "parts": parts, "loads": self.references}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> "PaperModel":
        saved = read_json(folder / _FILE)
        regressors = {
            peak: Regressor(
                Recipe(**recipe),
                Preparation(**preparation),
                skops.io.load(folder / f"{peak}.skops", trusted=_TRUSTED),
                load_range,
            )
            for peak, (recipe, preparation, load_range) in saved["parts"].items()
        }
        return cls(saved["unit"], regressors, saved["loads"])
