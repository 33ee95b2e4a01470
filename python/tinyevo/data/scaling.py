"""The shift and the scale that bring a column of numbers into a network's range."""

import math
import sys
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Scaling: TypeAlias = Literal["standard", "robust", "unit"]
"""Mean and deviation; the same without a few wild values; or the range as 0 to 1."""

_MOST_WILD_SHARE = 0.01
# Short of this the search copes, and a merely heavy tail is better kept within reach.
_LEAST_WILD_INFLATION = 32


def shift_and_scale(
    values: NDArray[np.float64], median: float, scaling: Scaling
) -> tuple[float, float]:
    """For finite values that are not all the same."""
    if scaling == "unit":
        low, high = float(values.min()), float(values.max())
        return low, min(high - low, sys.float_info.max)
    mean, deviation = _mean_and_deviation(values)
    if scaling == "robust":
        # Halved, so that no difference overflows.
        distances = np.abs(values / 2 - median / 2)
        n_tame = len(values) - math.ceil(_MOST_WILD_SHARE * len(values))
        tame = values[distances <= np.partition(distances, n_tame - 1)[n_tame - 1]]
        tame_mean, tame_deviation = _mean_and_deviation(tame)
        if 0 < tame_deviation < deviation / _LEAST_WILD_INFLATION:
            return tame_mean, tame_deviation
    return mean, deviation


def _mean_and_deviation(values: NDArray[np.float64]) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return low, 0.0
    # Dividing by a power of two is exact, and keeps the squares from overflow and underflow.
    unit = math.ldexp(1.0, math.frexp(max(-low, high))[1] - 1)
    scaled = values / unit
    mean = min(max(float(scaled.mean()) * unit, low), high)
    return mean, min(float(scaled.std()) * unit, sys.float_info.max)
