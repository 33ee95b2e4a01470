"""Everything that a fit leaves behind, as plain data."""

from dataclasses import dataclass, field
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
