"""How often the integer program gives the class that the network gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import CategoryColumn, Column, NumberColumn
from tinyevo.export.integer.formats import integer_arguments
from tinyevo.export.integer.program import Program
from tinyevo.model.network import Network

LEAST_AGREEMENT = 0.98
_DRAWN_POINTS = 10_000
_BLOCK = 2048


@dataclass(frozen=True)
class Agreement:
    n_agreeing: int
    n_rows: int
    drawn: bool

    @property
    def fraction(self) -> float:
        return self.n_agreeing / self.n_rows

    def __str__(self) -> str:
        # Rounded down, so that 100% means every row.
        percent = 10_000 * self.n_agreeing // self.n_rows / 100
        rows = "points drawn within the training ranges" if self.drawn else "rows given"
        return f"{percent:g}% of the {self.n_rows:,} {rows}"


def measure_agreement(network: Network, program: Program, X: Any = None) -> Agreement:
    """On the rows of `X`, or without it on points that are drawn the same way each time."""
    raw = None if X is None else network.encoding.raw(X)
    n_rows = _DRAWN_POINTS if raw is None else len(raw)
    if n_rows == 0:
        raise ValueError("The table has no rows on which to check the integer export")
    rng = np.random.default_rng(0)
    n_agreeing = 0
    for start in range(0, n_rows, _BLOCK):
        size = min(_BLOCK, n_rows - start)
        if raw is None:
            block = np.column_stack([_draw(c, size, rng) for c in network.encoding.columns])
        else:
            block = raw[start : start + size]
        expected = network.predictor.classify(block)
        n_agreeing += int((program.classify(integer_arguments(network, block)) == expected).sum())
    return Agreement(n_agreeing, n_rows, drawn=raw is None)


def _draw(column: Column, size: int, rng: np.random.Generator) -> NDArray[Any]:
    if isinstance(column, CategoryColumn):
        return rng.integers(max(len(column.categories), 1), size=size).astype(np.float64)
    if not isinstance(column, NumberColumn):
        return np.zeros(size)
    if column.kind == "boolean":
        return rng.integers(2, size=size).astype(np.float64)
    share = rng.random(size)
    anywhere = (1 - share) * column.low + share * column.high
    # Even draws alone would flatter a column with a long tail, whose rows crowd together. So every
    # other point is drawn around the fill value, in all its columns.
    spread = min(column.scale, column.high / 4 - column.low / 4)
    typical = rng.normal(column.fill, spread, size).clip(column.low, column.high)
    return np.where(np.arange(size) % 2, typical, anywhere)
