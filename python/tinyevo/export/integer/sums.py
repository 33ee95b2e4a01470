"""Weighted sums of the program's values: exact while they are folded, then rounded to a step."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tinyevo.export.integer.formats import LARGEST
from tinyevo.export.integer.program import Kind, Step

# Half of int32, which leaves room for what rounding adds.
_SUM_LIMIT = 2**30


class Spread(NamedTuple):
    """Where a value is expected. It only steers precision: no bound depends on it."""

    low: float
    typical: float
    high: float


@dataclass(frozen=True)
class Sum:
    """constant + Σ terms[slot] · the integer in that slot"""

    constant: float
    terms: dict[int, float]

    @staticmethod
    def of(constant: float, parts: Iterable[tuple[float, "Sum"]]) -> "Sum":
        """constant + Σ factor · part"""
        terms: defaultdict[int, float] = defaultdict(float)
        for factor, part in parts:
            constant += factor * part.constant
            for slot, weight in part.terms.items():
                terms[slot] += factor * weight
        return Sum(constant, {slot: weight for slot, weight in sorted(terms.items()) if weight})

    def spread(self, spreads: Sequence[Spread]) -> Spread:
        low = typical = high = self.constant
        for slot, weight in self.terms.items():
            ends = weight * spreads[slot].low, weight * spreads[slot].high
            low, high = low + min(ends), high + max(ends)
            typical += weight * spreads[slot].typical
        return Spread(low, typical, high)

    def finest_unit(self) -> float:
        """The largest integer that can stand for 1, with weights in int16 and the sum in int32."""
        sizes = [abs(weight) for weight in self.terms.values()]
        reach = abs(self.constant) + 2**15 * sum(sizes)
        strain = max(reach / _SUM_LIMIT, 256 * max(sizes, default=0) / LARGEST)
        return 1 / strain if strain else math.inf

    def step(
        self, kind: Kind, unit: float, spreads: Sequence[Spread], longest_shift: int = 23
    ) -> Step:
        """The step whose h is this sum times `unit`, with as many bits in its weights as fit."""
        shift = math.floor(math.log2(min(self.finest_unit() / unit, 2**longest_shift)))
        if not self.terms:
            shift = min(shift, 0)
        unit = math.ldexp(unit, shift)
        weights = {slot: round(256 * unit * weight) for slot, weight in self.terms.items()}
        weights = {slot: weight for slot, weight in weights.items() if weight}
        # The bias takes up the weights' rounding errors, so that they cancel on a typical row.
        rounded = sum(weight * spreads[slot].typical / 256 for slot, weight in weights.items())
        bias = unit * self.spread(spreads).typical - rounded
        half = 2**shift // 2 if shift > 0 and kind != "step" else 0
        return Step(
            kind, round(bias) + half, tuple(weights), tuple(weights.values()), max(shift, -31)
        )
