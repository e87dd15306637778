"""The model that gives the register, as a factor on the prior."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.evaluation import NETWORK, PRIOR_MODEL
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.evaluation.calibration import Calibration
from marineguard_pipeline.evaluation.familiarity import FamiliarGround
from marineguard_pipeline.evaluation.selection import members_of, rate_draws, select
from marineguard_pipeline.evaluation.tabular import tabular_scores
from marineguard_pipeline.graph.format import Fold, Graph


@dataclass(frozen=True)
class RiskModel:
    name: str = PRIOR_MODEL
    level: float = 1.0
    """Multiplies the prior, where that is the model."""
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    """Of the learned model, or of each member of the blend."""
    level_is_recorded: bool = False
    """Whether many faults, from complete records, set the level."""
    folder: Path = Path()
    """Where the learned models are saved."""

    @property
    def paper_exposure_km_years(self) -> float | None:
        return self.calibrations[NETWORK].paper_exposure_km_years if self.name == NETWORK else None

    def factors(self, prior_rate: pd.Series, graph: Callable[[], Graph]) -> Array:
        """[draws, segments] The model's rate over the prior's, both per km-year.

        Burial and armour then act through the prior, so they lower a learned rate too.
        """
        if not self.calibrations:
            return np.full((1, len(prior_rate)), self.level)
        built = graph()
        scores = {member: self._scores(member, built) for member in self.calibrations}
        return rate_draws(self.name, scores, self.calibrations) / prior_rate.to_numpy()

    def ood_scores(self, segments: int, graph: Callable[[], Graph]) -> Array:
        """[segments] NaN for the prior, which has no training data to be far from."""
        if not self.calibrations:
            return np.full(segments, np.nan)
        return FamiliarGround.load(self.folder).ood_scores(graph())

    def _scores(self, member: str, graph: Graph) -> Array:
        if member != NETWORK:
            return tabular_scores(member, self.folder, graph)
        from marineguard_pipeline.neural.checkpoint import load_ensemble
        from marineguard_pipeline.neural.inference import ensemble_draws

        return ensemble_draws(load_ensemble(self.folder / "checkpoint"), graph)

    def save(self, folder: Path) -> None:
        saved = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_json(saved, folder / "model.json")

    @classmethod
    def load(cls, folder: Path) -> "RiskModel":
        saved = read_json(folder / "model.json")
        calibrations = {name: Calibration(**fit) for name, fit in saved["calibrations"].items()}
        return cls(**saved | {"calibrations": calibrations}, folder=folder)


@dataclass(frozen=True)
class Tally:
    """The faults of the window, on the cables in service."""

    recorded: float
    expected: float
    """By the prior."""
    complete: bool


def updated_prior(tally: Tally, worth_faults: float) -> RiskModel:
    """The mean of a gamma-Poisson update. An incomplete list can raise the level, not lower it."""
    level = (worth_faults + tally.recorded) / (worth_faults + tally.expected)
    return RiskModel(level=level if tally.complete else max(level, 1.0))


def chosen_model(
    scores: Mapping[str, Array], prior_rate: Array, fold: Fold, tally: Tally, paper: bool
) -> RiskModel:
    """The best on the inner blocks. An incomplete list leaves the level to published rates."""
    faults = tally.recorded if tally.complete else max(tally.recorded, tally.expected)
    selection = select(scores, prior_rate, fold, faults, paper)
    recorded = tally.complete and not paper
    if selection.chosen == PRIOR_MODEL:
        return RiskModel(level=faults / tally.expected, level_is_recorded=recorded)
    calibrations = {
        member: selection.calibrations[member] for member in members_of(selection.chosen)
    }
    return RiskModel(selection.chosen, 1.0, calibrations, recorded)
