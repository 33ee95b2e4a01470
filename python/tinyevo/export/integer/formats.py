"""How raw values become the 16-bit integers that the header takes."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import Column, NumberColumn, Raw
from tinyevo.export.integer.points import draw_points
from tinyevo.model.network import Network

LARGEST = 2**15 - 1
MISSING = -(2**15)

# Subtracting a zero point is a chore for the caller, so it has to win at least this many bits.
_WORTH_A_ZERO_POINT = 3
# A few wild rows must not take the precision from all others. At most one row in a thousand can
# lie this many standard deviations out.
_MOST_SCALES = 32
# A column has a long tail if its middle 56% of rows would allow a format this many bits finer.
_MIDDLE_QUANTILE, _LONG_TAIL_BITS = 4, 4
# A tail is given up only to keep the class of more than one point in a thousand.
_TRIAL_POINTS, _TOLERATED_POINTS = 4000, 4


@dataclass(frozen=True)
class FixedFormat:
    """The caller passes `round(value * 2**bits) - zero`, held within ±32767."""

    bits: int = 0
    zero: int = 0

    @classmethod
    def of(cls, column: NumberColumn) -> "FixedFormat":
        """The finest format with room for the training range, and as much again on each side."""
        if column.kind == "boolean":
            return cls()
        # In eighths, so that nothing overflows near the largest double.
        reach = column.scale / 8 * _MOST_SCALES
        low = max(column.low / 8, column.shift / 8 - reach)
        high = min(column.high / 8, column.shift / 8 + reach)
        span = high - low if high > low else column.scale / 8
        middle = (low + high) / 2
        plain = _bits_to_hold(abs(middle) + 1.5 * span) - 3
        # The zero point must fit a C literal, even for a range of a few doubles.
        centred = _bits_to_hold(max(1.5 * span, abs(middle) / 2**46)) - 3
        if centred - plain < _WORTH_A_ZERO_POINT:
            return cls(plain)
        return cls(centred, round(math.ldexp(middle, centred + 3)))

    def exact(self, value: Any) -> Any:
        """The value in this format, before rounding and saturation."""
        with np.errstate(all="ignore"):
            return np.ldexp(value, self.bits) - self.zero

    def value(self, integer: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.ldexp(np.float64(self.zero) + integer, -self.bits)

    def rounded(self, values: NDArray[Any]) -> Any:
        """What is left of these values once they have been passed."""
        return self.value(np.rint(self.exact(values)).clip(-LARGEST, LARGEST))


@lru_cache(maxsize=1)
def column_formats(network: Network) -> dict[int, FixedFormat]:
    """The format of each used column. Category codes are passed as they are.

    Where 16 bits cannot serve both a long tail and the bulk of the rows, the tail is cut as far as
    changes the fewest of this network's answers.
    """
    choices = {index: _choices(network.encoding.columns[index]) for index in network.used_columns}
    formats = {index: forms[0] for index, forms in choices.items()}
    tailed = {index: forms for index, forms in choices.items() if len(forms) > 1}
    if not tailed:
        return formats
    points = draw_points(network, _TRIAL_POINTS, np.random.default_rng(1))
    expected = network.predictor.classify(points)

    def n_changed(trial: dict[int, FixedFormat]) -> int:
        passed = points.copy()
        for index, form in trial.items():
            passed[:, index] = form.rounded(points[:, index])
        return int(np.sum(network.predictor.classify(passed) != expected))

    if n_changed(formats) > _TOLERATED_POINTS:
        for index, forms in tailed.items():
            if (usual := n_changed({index: forms[0]})) > _TOLERATED_POINTS:
                counts = [usual, *(n_changed({index: form}) for form in forms[1:])]
                formats[index] = forms[np.argmax(counts <= np.min(counts) + _TOLERATED_POINTS)]
    return formats


def _choices(column: Column) -> list[FixedFormat]:
    """The usual format and, for a long tail, finer ones that hold ever fewer of the rows."""
    if not isinstance(column, NumberColumn):
        return [FixedFormat()]
    usual, marks = FixedFormat.of(column), column.quantiles
    cuts = [(marks[i], marks[-1 - i]) for i in range(_MIDDLE_QUANTILE + 1)]
    finer = [FixedFormat.of(replace(column, low=a, high=b)) for a, b in cuts if a < b]
    if not finer or finer[-1].bits - usual.bits < _LONG_TAIL_BITS:
        return [usual]
    return list(dict.fromkeys([usual, *finer]))


def integer_arguments(network: Network, raw: Raw) -> NDArray[np.int16]:
    """The rows of `x` that a caller who follows the header passes for these raw values."""
    x = np.zeros(raw.shape, dtype=np.int16)
    for index, form in column_formats(network).items():
        exact = form.exact(raw[:, index].astype(np.float64))
        x[:, index] = np.nan_to_num(np.rint(exact).clip(-LARGEST, LARGEST), nan=MISSING)
    return x


def _bits_to_hold(magnitude: float) -> int:
    return math.floor(math.log2(LARGEST) - math.log2(magnitude))
