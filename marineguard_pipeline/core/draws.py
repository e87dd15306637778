"""Draws that stand for an uncertain rate."""

import numpy as np
from scipy.special import ndtri

from marineguard_pipeline.core.arrays import Array

Z95 = float(ndtri(0.95))
"""Half of a 90% range, in standard deviations."""


def even_normals(count: int) -> Array:
    """The middles of `count` equally likely slices of the standard normal, lowest first."""
    return ndtri((np.arange(count) + 0.5) / count)


def lognormal(spread: Array, normal: Array | float) -> Array:
    """A factor with a mean of 1."""
    return np.exp(spread * normal - spread**2 / 2)
