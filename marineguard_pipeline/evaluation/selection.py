"""A fold's models, calibrated, and the one that its inner blocks choose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.evaluation import (
    BLEND,
    BLENDED,
    NETWORK,
    PRIOR_MODEL,
    VARIANTS,
)
from marineguard_pipeline.evaluation.calibration import Calibration, fit_line, fit_temperature
from marineguard_pipeline.graph.format import Fold

# Among near equals the best on a few dozen faults is mostly the luckiest, so a single model has to
# beat the blend by this much log likelihood, and by this many standard errors.
_HEAD_START, _STANDARD_ERRORS = 2.0, 2.0
# So that each member of the blend has draws, however few the network makes.
_LEAST_DRAWS = 12
_LOGITS = (NETWORK, "random_forest", *VARIANTS)


@dataclass(frozen=True)
class Selection:
    calibrations: dict[str, Calibration]
    inner_gains: dict[str, float]
    """Each model's log likelihood of where the inner blocks' faults fell, over the prior's."""
    chosen: str


def members_of(model: str) -> tuple[str, ...]:
    return BLENDED if model == BLEND else (model,)


def rate_draws(
    model: str, scores: Mapping[str, Array], calibrations: Mapping[str, Calibration]
) -> Array:
    """[draws, segments] Faults per km-year. The blend's draws come from its members in turn."""
    first, *others = members = members_of(model)
    draws = calibrations[first].rates(scores[first])
    for turn, member in enumerate(others, 1):
        draws[turn :: len(members)] = calibrations[member].rates(scores[member])[
            turn :: len(members)
        ]
    return draws


def select(
    scores: Mapping[str, Array], prior_rate: Array, fold: Fold, faults: float, paper: bool
) -> Selection:
    """Slopes come from the inner blocks. Levels are those at which all blocks expect `faults`."""
    inner, usable = fold.validation, fold.train | fold.validation
    observed, exposure = fold.faults[inner].astype(float), fold.exposure_km_years[inner]
    calibrations = {}
    for model, score in scores.items():
        draws = score[np.arange(max(len(scores[NETWORK]), _LEAST_DRAWS)) % len(score)]
        if paper and model in _LOGITS:
            calibrations[model] = fit_temperature(draws[:, inner], observed, exposure)
        else:
            line = fit_line(draws[:, inner], observed, exposure)
            calibrations[model] = line.levelled(
                draws[:, usable], fold.exposure_km_years[usable], faults
            )

    at_inner = {model: score[:, inner] for model, score in scores.items()}
    rates = {m: rate_draws(m, at_inner, calibrations).mean(axis=0) for m in (BLEND, *scores)}
    log_shares = {
        m: np.log(rate / (rate @ exposure))
        for m, rate in (rates | {PRIOR_MODEL: prior_rate[inner]}).items()
    }
    gains = {
        m: float(observed @ (share - log_shares[PRIOR_MODEL])) for m, share in log_shares.items()
    }

    def beats_blend(model: str) -> bool:
        lead = log_shares[model] - log_shares[BLEND]
        return bool(
            observed @ lead > max(_HEAD_START, _STANDARD_ERRORS * np.sqrt(observed @ lead**2))
        )

    best = max(filter(beats_blend, (*BLENDED, PRIOR_MODEL)), key=gains.__getitem__, default=BLEND)
    return Selection(calibrations, gains, NETWORK if paper else best)
