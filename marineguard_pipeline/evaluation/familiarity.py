"""How far a segment lies from all that the models were trained on: the out-of-distribution score.

The spread of a model's draws says little of this, so it is a distance, in the models' features.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.evaluation.tabular import design
from marineguard_pipeline.graph.format import Fold, Graph

_FILE = "familiar_ground.npz"
# A fixed number of examples stand for the training segments, so that the cost is linear.
_ROUNDS, _EXAMPLES_A_ROUND = 8, 512
_FAMILIAR_SHARE = 0.99
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class FamiliarGround:
    names: np.ndarray
    means: Array
    """NaN for a feature that training never knew."""
    deviations: Array
    examples: Array
    """[examples, 2 × features] Training segments, as `_points` gives them."""
    reach: float
    """The distance from the nearest example within which 99% of the inner blocks' segments lie."""

    @classmethod
    def fit(cls, graph: Graph, fold: Fold, seed: int) -> "FamiliarGround":
        table = design(graph)
        # The next segments along the cable only repeat a segment's own features.
        table = table.loc[:, ~table.columns.str.startswith("adjacent.")]
        seen = table[fold.train].astype(float)
        means = seen.mean().to_numpy()
        deviations = seen.std().where(seen.max() > seen.min(), 1).to_numpy()
        examples = _examples(_points(seen, means, deviations), np.random.default_rng(seed))
        inner = _nearest(_points(table[fold.validation], means, deviations), examples)
        reach = max(float(np.quantile(inner, _FAMILIAR_SHARE)), 1.0)
        return cls(table.columns.to_numpy(str), means, deviations, examples, reach)

    def ood_scores(self, graph: Graph) -> Array:
        """[segments] Above 1, a segment is stranger than nearly all of the inner blocks are."""
        points = _points(design(graph).reindex(columns=self.names), self.means, self.deviations)
        return _nearest(points, self.examples) / self.reach

    def save(self, folder: Path) -> None:
        np.savez(folder / _FILE, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, folder: Path) -> "FamiliarGround":
        with np.load(folder / _FILE) as saved:
            return cls(**saved)


def _points(table: pd.DataFrame, means: Array, deviations: Array) -> Array:
    """Standard scores, and then a flag for each that is unknown. Nothing is clipped."""
    values = table.to_numpy(float)
    scores = np.nan_to_num((values - means) / deviations)
    return np.hstack([scores, np.isnan(values)], dtype=np.float32)


def _examples(points: Array, random: np.random.Generator) -> Array:
    """Each round favours what those before it cover badly, so that rare ground is kept too."""
    if len(points) <= _ROUNDS * _EXAMPLES_A_ROUND:
        return points
    chosen, distance = [], np.full(len(points), 1e9)
    for _ in range(_ROUNDS):
        priority = distance**2 / random.exponential(size=len(points))
        chosen.append(points[np.argsort(priority)[-_EXAMPLES_A_ROUND:]])
        distance = np.minimum(distance, _nearest(points, chosen[-1]))
    return np.concatenate(chosen)


def _nearest(points: Array, examples: Array) -> Array:
    """[points] The Euclidean distance to the nearest example."""
    half_norms = (examples**2).sum(axis=1) / 2
    parts = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
    nearest = np.concatenate([(half_norms - part @ examples.T).argmin(axis=1) for part in parts])
    return np.linalg.norm(points - examples[nearest], axis=1).astype(float)
