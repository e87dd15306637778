"""The paper's learners at its settings, on raw or transformed forces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import dummy, ensemble, linear_model

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.severity.paper.predictors import Preparation

SEED = 42


def _lightgbm() -> Any:
    from lightgbm import LGBMRegressor

    # The paper names it but gives no settings, so it takes GradientBoosting's.
    return LGBMRegressor(
        n_estimators=250, learning_rate=0.04, max_depth=3, random_state=SEED, n_jobs=1, verbose=-1
    )


LEARNERS = {
    "Mean": dummy.DummyRegressor,
    "Ridge": lambda: linear_model.Ridge(alpha=1),
    "Random Forest": lambda: ensemble.RandomForestRegressor(
        300, min_samples_leaf=3, random_state=SEED
    ),
    "ExtraTrees": lambda: ensemble.ExtraTreesRegressor(
        500, min_samples_leaf=2, max_features=0.8, random_state=SEED
    ),
    "GradientBoosting": lambda: ensemble.GradientBoostingRegressor(
        n_estimators=250, learning_rate=0.04, max_depth=3, random_state=SEED
    ),
    "LightGBM": _lightgbm,
}


@dataclass(frozen=True)
class Recipe:
    model: str
    transform: str
    """`raw`, `log` or `signed log`. The last two agree on loads that are not negative."""
    indicators: bool = True


@dataclass(frozen=True)
class Regressor:
    recipe: Recipe
    preparation: Preparation
    learner: Any
    load_range: list[float]

    @classmethod
    def fit(cls, recipe: Recipe, inputs: pd.DataFrame, load: Array) -> "Regressor":
        preparation = Preparation.of(inputs, recipe.indicators)
        target = load if recipe.transform == "raw" else np.sign(load) * np.log1p(np.abs(load))
        # Checking each tree's parameters takes a fifth of the time of these small fits.
        with sklearn.config_context(skip_parameter_validation=True):
            learner = LEARNERS[recipe.model]().fit(preparation.matrix(inputs), target)
        return cls(recipe, preparation, learner, [float(load.min()), float(load.max())])

    def predict(self, inputs: pd.DataFrame) -> Array:
        # LightGBM's wrapper warns of feature names that it made up itself.
        learner = getattr(self.learner, "booster_", self.learner)
        threads = {"num_threads": 1} if self.recipe.model == "LightGBM" else {}
        value = learner.predict(self.preparation.matrix(inputs), **threads)
        if self.recipe.transform == "raw":
            return value
        with np.errstate(over="ignore"):
            return (np.sign(value) * np.expm1(np.abs(value))).clip(*self.load_range)

    def importances(self) -> pd.Series:
        """Shares by predictor: of the trees' splits, or of Ridge's scaled coefficients."""
        own = getattr(self.learner, "feature_importances_", getattr(self.learner, "coef_", 0.0))
        weights = pd.Series(np.abs(own), self.preparation.origins).groupby(level=0).sum()
        return weights / weights.sum()
