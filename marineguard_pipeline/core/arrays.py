"""Names for the array types that appear in signatures, and ranges of indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def ranges(first: Indices | int, count: Indices) -> Indices:
    """`arange(first, first + count)` for each pair, one after another."""
    return np.arange(count.sum()) + np.repeat(first - (count.cumsum() - count), count)
