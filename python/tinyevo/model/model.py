"""Everything that a fit leaves behind, as plain data."""

import math
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from tinyevo.model.network import Network


@dataclass(frozen=True)
class Candidate:
    """One row of a front.

    Every estimator gives "train_error". TinyNet adds "validation_loss", and `tinyevo fit` adds
    "test_accuracy", from the rows that it held back.
    """

    network: Network
    scores: dict[str, float]


@dataclass(frozen=True)
class Model:
    """A front, smallest network first, and the row in use. DE and backprop give one row."""

    estimator: str
    settings: dict[str, Any]
    front: tuple[Candidate, ...]
    chosen: int
    history: dict[str, list[float]]
    target: str | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def network(self) -> Network:
        return self.front[self.chosen].network

    @property
    def objective(self) -> str:
        """The score that ranks the rows, lowest first. It never comes from test rows."""
        return "validation_loss" if "validation_loss" in self.front[0].scores else "train_error"

    @property
    def dominated(self) -> list[bool]:
        """For each row, whether another is as small and as good, and smaller or better."""
        points = self._points()
        return [
            any(
                other != point and other[0] <= point[0] and other[1] <= point[1] for other in points
            )
            for point in points
        ]

    def front_columns(self) -> dict[str, list[Any]]:
        """The front as a table, column by column."""
        return {
            "n_units": [row.network.n_units for row in self.front],
            "n_parameters": [row.network.n_parameters for row in self.front],
            **{name: [row.scores[name] for row in self.front] for name in self.front[0].scores},
            "kind": [row.network.kind for row in self.front],
            "n_columns": [len(row.network.used_columns) for row in self.front],
            "dominated": self.dominated,
            "chosen": [index == self.chosen for index in range(len(self.front))],
        }

    def select(self, row: int | None = None, max_parameters: int | None = None) -> "Model":
        """This model with another row in use: the one given, or the best within a size.

        With neither, the row stays as it is.
        """
        if row is not None and max_parameters is not None:
            raise ValueError(
                f"give a row or a greatest size, not both; got {row!r} and {max_parameters!r}"
            )
        if max_parameters is not None:
            return replace(self, chosen=self._best_within(max_parameters))
        if row is None:
            return self
        n_rows = len(self.front)
        if not is_whole(row, -n_rows, n_rows - 1):
            raise ValueError(f"the front has rows 0 to {n_rows - 1}; got row {row!r}")
        return replace(self, chosen=int(row) % n_rows)

    def _points(self) -> list[tuple[float, int]]:
        return [(row.scores[self.objective], row.network.n_parameters) for row in self.front]

    def _best_within(self, max_parameters: int) -> int:
        if not is_whole(max_parameters):
            raise ValueError(f"max_parameters must be a whole number; got {max_parameters!r}")
        points = self._points()
        within = [row for row, (_, size) in enumerate(points) if size <= max_parameters]
        if not within:
            raise ValueError(
                f"no network has at most {max_parameters} parameters; "
                f"the smallest has {min(size for _, size in points)}"
            )
        return min(within, key=points.__getitem__)


def is_whole(value: object, low: float = -math.inf, high: float = math.inf) -> bool:
    """Whether a setting is one of Python's or NumPy's integers, within these bounds."""
    return isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high
