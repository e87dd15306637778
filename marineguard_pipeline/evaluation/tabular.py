"""LightGBM and Poisson regression, with all that the network is told but for its tokens.

Like the network, each learns a correction to the prior's log rate, with the exposure as offset.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.graph.format import RELATIONS, Fold, Graph

if TYPE_CHECKING:
    from lightgbm import Booster

# As a prior on each standardised coefficient, a standard deviation of 0.1.
_RIDGE = 100
_MOST_SIGMAS = 4
_BOOSTING = {
    "objective": "poisson",
    "learning_rate": 0.04,
    "num_leaves": 6,
    # About four expected faults to a leaf.
    "min_sum_hessian_in_leaf": 8,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "max_bin": 31,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
# A few dozen validation faults can stop boosting by chance, so it gets this many rounds anyway.
_LEAST_ROUNDS, _MOST_ROUNDS, _PATIENCE = 100, 800, 60
# What cannot raise the rate, and what cannot lower it.
_FALLS = ("depth_m", "coast_km", "landing_km", "anchorage_km", "lane_km", "tectonic_km")
_RISES = ("fishing_effort", "pga_g", "quakes_per_decade", "slope_deg", "_per_year", "prior_rate")


def design(graph: Graph) -> pd.DataFrame:
    """Each segment's own features, and for each relation the weighted mean of its neighbours'."""
    cable = graph.nodes["cable"]
    parts = [
        pd.DataFrame(cable.features, columns=cable.names).assign(prior_rate=graph.log_prior_rate)
    ]
    for relation, kind in RELATIONS.items():
        edges, nodes = graph.edges[relation], graph.nodes[kind]
        shape = graph.cable_count, len(nodes.features)
        weights = csr_array((edges.weight, (edges.target, edges.source)), shape=shape)
        known = weights @ np.isfinite(nodes.features).astype(np.float32)
        means = weights @ np.nan_to_num(nodes.features) / np.where(known > 0, known, np.nan)
        parts.append(pd.DataFrame(means, columns=nodes.names).add_prefix(f"{relation}."))
    return pd.concat(parts, axis=1)


@dataclass(frozen=True)
class Poisson:
    means: list[float]
    scales: list[float]
    coefficients: list[float]

    @classmethod
    def fit(cls, table: pd.DataFrame, faults: Array, expected: Array) -> "Poisson":
        from sklearn.linear_model import PoissonRegressor

        spread = table.std()
        # A feature that never varied gets a coefficient of zero, whatever its scale.
        scaling = cls(table.mean().fillna(0).tolist(), spread.where(spread > 1e-6, 1).tolist(), [])
        regression = PoissonRegressor(alpha=_RIDGE / expected.sum(), solver="newton-cholesky")
        regression.fit(scaling._standardised(table), faults / expected, expected)
        return cls(scaling.means, scaling.scales, regression.coef_.tolist())

    def correction(self, table: pd.DataFrame) -> Array:
        return self._standardised(table) @ self.coefficients

    def _standardised(self, table: pd.DataFrame) -> Array:
        scaled = (table.to_numpy(float) - self.means) / self.scales
        return np.nan_to_num(scaled).clip(-_MOST_SIGMAS, _MOST_SIGMAS)


def train_tabular(graph: Graph, fold: Fold, seed: int, folder: Path) -> dict[str, Array]:
    """Saves both models, and returns their [1, segments] scores.

    Each is fitted twice: without the inner blocks, to score those, and with them, for the rest.
    """
    import lightgbm

    table, usable = design(graph), fold.train | fold.validation
    expected = np.exp(graph.log_prior_rate.astype(float)) * fold.exposure_km_years
    expected *= fold.faults[usable].sum() / expected[usable].sum()
    settings = _BOOSTING | {"seed": seed, "monotone_constraints": list(map(_direction, table))}

    def rows(mask: Mask) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            table[mask].to_numpy(), fold.faults[mask], init_score=np.log(expected[mask])
        )

    stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
    trial = lightgbm.train(
        settings, rows(fold.train), _MOST_ROUNDS, [rows(fold.validation)], callbacks=[stop]
    )
    rounds = max(trial.best_iteration, _LEAST_ROUNDS)
    corrections = []
    for mask in (fold.train, usable):
        booster = lightgbm.train(settings, rows(mask), rounds)
        poisson = Poisson.fit(table[mask], fold.faults[mask], expected[mask])
        corrections.append(
            {"lightgbm": _boosted(booster, table), "poisson": poisson.correction(table)}
        )
    write_json(asdict(poisson), folder / "poisson.json")
    (folder / "lightgbm.txt").write_text(booster.model_to_string())
    inner, whole = corrections
    return {
        name: _score(graph, np.where(fold.validation, inner[name], whole[name])) for name in whole
    }


def tabular_scores(name: str, folder: Path, graph: Graph) -> Array:
    """[1, segments] From a model that `train_tabular` saved."""
    if name == "poisson":
        return _score(
            graph, Poisson(**read_json(folder / "poisson.json")).correction(design(graph))
        )
    import lightgbm

    booster = lightgbm.Booster(model_str=(folder / "lightgbm.txt").read_text())
    return _score(graph, _boosted(booster, design(graph)))


def _boosted(booster: "Booster", table: pd.DataFrame) -> Array:
    return np.asarray(booster.predict(table.to_numpy(), raw_score=True))


def _score(graph: Graph, correction: Array) -> Array:
    return (graph.log_prior_rate + correction)[None].astype(np.float32)


def _direction(feature: str) -> int:
    own = feature.removeprefix("adjacent.")
    if own.startswith(tuple(f"{relation}." for relation in RELATIONS)):
        return 0
    return -1 if own in _FALLS else int(own.endswith(_RISES))
