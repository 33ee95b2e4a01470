"""How often the integer program gives the class that the network gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.messages import quoted
from tinyevo.export.integer.formats import LARGEST, column_formats, integer_arguments
from tinyevo.export.integer.points import draw_points
from tinyevo.export.integer.program import Program
from tinyevo.model.network import Network

LEAST_AGREEMENT = 0.98
_DRAWN_POINTS = 10_000
_BLOCK = 2048
_BLAMED_ROWS = 200
_LEAST_BLAME = 0.25
_MOST_BLAMED = 3


@dataclass(frozen=True)
class Agreement:
    n_agreeing: int
    n_rows: int
    drawn: bool
    differing: NDArray[Any] = field(compare=False)
    """The raw values of the first rows on which the two disagree."""

    @property
    def fraction(self) -> float:
        return self.n_agreeing / self.n_rows

    def __str__(self) -> str:
        # Rounded down, so that 100% means every row.
        percent = 10_000 * self.n_agreeing // self.n_rows / 100
        rows = "points drawn like the training rows" if self.drawn else "rows given"
        return f"{percent:g}% of the {self.n_rows:,} {rows}"


def measure_agreement(network: Network, program: Program, X: Any = None) -> Agreement:
    """On the rows of `X`, or without it on points that are drawn the same way each time."""
    raw = None if X is None else network.encoding.raw(X)
    n_rows = _DRAWN_POINTS if raw is None else len(raw)
    if n_rows == 0:
        raise ValueError("The table has no rows on which to check the integer export")
    rng = np.random.default_rng(0)
    n_agreeing, differing = 0, np.empty((0, len(network.encoding.columns)))
    for start in range(0, n_rows, _BLOCK):
        size = min(_BLOCK, n_rows - start)
        block = draw_points(network, size, rng) if raw is None else raw[start : start + size]
        expected = network.predictor.classify(block)
        agrees = program.classify(integer_arguments(network, block)) == expected
        n_agreeing += int(agrees.sum())
        if len(differing) < _BLAMED_ROWS:
            differing = np.vstack([differing, block[~agrees]])
    return Agreement(n_agreeing, n_rows, raw is None, differing[:_BLAMED_ROWS])


def blame_formats(network: Network, differing: NDArray[Any]) -> list[str]:
    """A sentence on each column whose format alone changes the class of many of these rows."""
    expected, passed = network.predictor.classify(differing), integer_arguments(network, differing)
    sentences = []
    for index, form in column_formats(network).items():
        rounded, integers = differing.copy(), passed[:, index]
        rounded[:, index] = form.rounded(differing[:, index])
        if np.mean(network.predictor.classify(rounded) != expected) >= _LEAST_BLAME:
            fault = "narrow" if np.mean(np.abs(integers) == LARGEST) >= _LEAST_BLAME else "coarse"
            sentences.append(
                f"The format of column {quoted(network.encoding.columns[index].name)} is too "
                f"{fault}: 16 bits give it steps of {form.value(1) - form.value(0):.3g}, from "
                f"{form.value(-LARGEST):.6g} to {form.value(LARGEST):.6g}."
            )
    return sentences[:_MOST_BLAMED]
