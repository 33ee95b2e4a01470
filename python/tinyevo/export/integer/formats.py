"""How raw values become the 16-bit integers that the header takes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import NumberColumn, Raw
from tinyevo.model.network import Network

LARGEST = 2**15 - 1
MISSING = -(2**15)

# Subtracting a zero point is a chore for the caller, so it has to win at least this many bits.
_WORTH_A_ZERO_POINT = 3
# A few wild rows must not take the precision from all others. At most one row in a thousand can
# lie this many standard deviations out.
_MOST_SCALES = 32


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

    def value(self, integer: int) -> float:
        with np.errstate(all="ignore"):
            return float(np.ldexp(float(integer + self.zero), -self.bits))


def column_formats(network: Network) -> dict[int, FixedFormat]:
    """The format of each used column. Category codes are passed as they are."""
    columns = {index: network.encoding.columns[index] for index in network.used_columns}
    return {
        index: FixedFormat.of(column) if isinstance(column, NumberColumn) else FixedFormat()
        for index, column in columns.items()
    }


def integer_arguments(network: Network, raw: Raw) -> NDArray[np.int16]:
    """The rows of `x` that a caller who follows the header passes for these raw values."""
    x = np.zeros(raw.shape, dtype=np.int16)
    for index, form in column_formats(network).items():
        exact = form.exact(raw[:, index].astype(np.float64))
        x[:, index] = np.nan_to_num(np.rint(exact).clip(-LARGEST, LARGEST), nan=MISSING)
    return x


def _bits_to_hold(magnitude: float) -> int:
    return math.floor(math.log2(LARGEST) - math.log2(magnitude))
