"""The ways to colour a register's segments on a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from marineguard_pipeline.core.arrays import Indices, Mask
from marineguard_pipeline.core.schemas.risk import CAUSES
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.words import label

WORLD_MEAN = 0.1
"""Faults per 1,000 km-year on telecom cables (ICPC)."""
SHALLOW_M = 1000
"""Nets and anchors seldom reach deeper."""
RATE_BREAKS = (0.03, WORLD_MEAN, 0.3, 1, 3)
RATE_UNIT = "Faults per 1,000 km-year"
_RATIO_BREAKS = (5, 10, 15, 25)
_NOVELTY_BREAKS = (0.5, 1, 2)

Legend = list[tuple[str, str]]
"""Each class's name and colour. Later classes are drawn over earlier ones."""


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    legend: Legend
    classes: Indices
    """Each segment's place in the legend."""
    note: str = ""


def poorly_known(segments: pd.DataFrame) -> Mask:
    """Where the depth is unknown, or ships could reach the cable and none would be heard."""
    unheard = (segments.depth_m < SHALLOW_M) & (segments.coverage_ais < 0.5)
    return (unheard | (segments.coverage_bathymetry < 0.5)).to_numpy()


def rate_classes(rate: ArrayLike) -> tuple[Legend, Indices]:
    return _binned(rate, RATE_BREAKS, palette.RISK_RAMP)


def risk_layer(segments: pd.DataFrame) -> Layer:
    rate = segments.faults_per_1000km_year
    legend, classes = rate_classes(rate)
    return Layer(
        "Risk",
        RATE_UNIT,
        [("Unknown", palette.UNKNOWN), *legend],
        np.where(poorly_known(segments) & (rate < WORLD_MEAN), 0, classes + 1),
        f"The world’s mean for telecom cables is {WORLD_MEAN}. Unknown: estimated below that, but "
        f"with no depth, or with no AIS in water under {SHALLOW_M:,} m.",
    )


def uncertainty_layer(segments: pd.DataFrame) -> Layer:
    ratio = segments.faults_per_year_p95 / segments.faults_per_year_p05
    return Layer(
        "Uncertainty",
        "Top of the 90% interval over its bottom",
        *_binned(ratio, _RATIO_BREAKS, palette.DOUBT_RAMP, "×"),
    )


def register_layers(segments: pd.DataFrame) -> list[Layer]:
    cause = Layer(
        "Cause",
        "The most frequent cause",
        [(label(name), colour) for name, colour in palette.CAUSE_COLOURS.items()],
        pd.Index(CAUSES).get_indexer(segments.main_cause),
    )
    layers = [risk_layer(segments), uncertainty_layer(segments), cause, _coverage_layer(segments)]
    return [*layers, _novelty_layer(segments)] if segments.ood_score.notna().any() else layers


def _novelty_layer(segments: pd.DataFrame) -> Layer:
    legend, classes = _binned(segments.ood_score, _NOVELTY_BREAKS, palette.NOVELTY_RAMP)
    return Layer(
        "Unfamiliar",
        "How unlike the training segments",
        legend,
        classes,
        "Above 1, a learned rate is an extrapolation.",
    )


def _coverage_layer(segments: pd.DataFrame) -> Layer:
    cases = {
        ("No bathymetry", palette.INK): segments.coverage_bathymetry < 0.5,
        ("AIS heard", palette.BLUE): segments.coverage_ais >= 0.5,
        (f"No AIS, deeper than {SHALLOW_M:,} m", palette.SKY): segments.depth_m >= SHALLOW_M,
        ("No AIS, but fishing effort", palette.ORANGE): segments.coverage_fishing_effort >= 0.5,
    }
    return Layer(
        "Coverage",
        "What is known of ships",
        [*cases, ("Neither", palette.RED)],
        np.select(list(cases.values()), range(len(cases)), len(cases)),
        "Point at the strip chart for all the sources that a segment lacks.",
    )


def _binned(
    values: ArrayLike, breaks: Sequence[float], colours: Sequence[str], unit: str = ""
) -> tuple[Legend, Indices]:
    between = [f"{low:g}–{high:g}{unit}" for low, high in pairwise(breaks)]
    names = [f"under {breaks[0]:g}{unit}", *between, f"over {breaks[-1]:g}{unit}"]
    return list(zip(names, colours, strict=True)), np.digitize(np.asarray(values), breaks)
