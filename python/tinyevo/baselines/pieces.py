"""The squared error of a long table, taken in pieces that fit a core's cache."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from tinyevo.baselines.layers import Array, Examples, SquaredError

_PIECE_VALUES = 2**17
# A network so wide that fewer rows fit gains nothing: its own weights fill the cache.
_LEAST_PIECE_ROWS = 512


def count_pieces(widths: Sequence[int], n_rows: int) -> int:
    piece_rows = _PIECE_VALUES // sum(widths)
    return max(n_rows // piece_rows, 1) if piece_rows >= _LEAST_PIECE_ROWS else 1


class PiecewiseError:
    """`SquaredError`'s errors and gradient. A piece's backward pass follows its forward pass at
    once, while its rows are still in the cache.
    """

    def __init__(
        self,
        widths: Sequence[int],
        training: Examples,
        validation: Examples,
        decay: float,
        dtype: DTypeLike,
        n_pieces: int,
    ) -> None:
        trainings, training_shares = _split(training, n_pieces)
        validations, validation_shares = _split(validation, n_pieces)
        self._shares = list(zip(training_shares, validation_shares, strict=True))
        self._pieces = [
            SquaredError(widths, *rows, decay, dtype)
            for rows in zip(trainings, validations, strict=True)
        ]
        self.parameters: Array = np.zeros_like(self._pieces[0].parameters)
        self._gradient = np.zeros_like(self.parameters)

    def evaluate(self) -> tuple[float, float]:
        training = validation = 0.0
        self._gradient[:] = 0
        for piece, shares in zip(self._pieces, self._shares, strict=True):
            piece.parameters[:] = self.parameters
            errors = piece.evaluate()
            training += shares[0] * errors[0]
            validation += shares[1] * errors[1]
            self._gradient += shares[0] * piece.gradient()
        return training, validation

    def gradient(self) -> Array:
        """A copy, since a step that is taken again needs it after the next `evaluate`."""
        return self._gradient.copy()


def _split(rows: Examples, count: int) -> tuple[list[Examples], list[float]]:
    """The pieces, and each one's share of the weight."""
    parts = (np.array_split(part, count) for part in (rows.inputs, rows.labels, rows.weights))
    pieces = [Examples(*piece) for piece in zip(*parts, strict=True)]
    total = float(rows.weights.sum()) or 1.0
    return pieces, [float(piece.weights.sum()) / total for piece in pieces]
