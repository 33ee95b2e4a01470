"""Which network of TinyNet's front is used by default."""

import numpy as np
from numpy.typing import NDArray

from tinyevo.estimators.training import TrainingSet
from tinyevo.model.model import Candidate

# A class with less than the first share of its rows right is lost, and with the second is found.
_LOST, _FOUND = 0.7, 0.95
_MOST_GROWTH = 3


def choose(front: tuple[Candidate, ...], data: TrainingSet) -> int:
    """The best loss for its size, unless that gives up a whole class to save a few numbers."""
    best = min(row.scores["validation_loss"] for row in front)
    within_noise = [
        index
        for index, row in enumerate(front)
        if row.scores["validation_loss"] <= best + row.scores["loss_noise"]
    ]
    within_noise.sort(key=lambda index: front[index].scores["priced_loss"])
    cheapest = within_noise[0]
    is_lost = _recalls(front[cheapest], data) < _LOST
    if not is_lost.any():
        return cheapest

    def n_found(index: int) -> int:
        return int(np.sum(_recalls(front[index], data)[is_lost] >= _FOUND))

    most = _MOST_GROWTH * front[cheapest].network.n_parameters
    return max((i for i in within_noise if front[i].network.n_parameters <= most), key=n_found)


def _recalls(candidate: Candidate, data: TrainingSet) -> NDArray[np.float64]:
    """For each class that has rows, the share of their weight that the network gets right."""
    is_right = candidate.network.predictor.classify(data.raw) == data.labels
    totals = np.bincount(data.labels, data.weights)
    return np.bincount(data.labels, data.weights * is_right)[totals > 0] / totals[totals > 0]
