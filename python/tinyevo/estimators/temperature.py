"""The one number that turns outputs that are not logits into probabilities."""

import numpy as np
from numpy.typing import NDArray

from tinyevo.estimators.training import TrainingSet
from tinyevo.model.network import Network

_SAMPLE_ROWS = 512
_MAX_STEPS = 30
_TOLERANCE = 0.01
# In units of the mean gap between outputs. The upper end keeps probabilities in the outputs' order
# when a network is no better than chance.
_COLDEST, _HOTTEST = 1e-6, 100.0


def fit_temperatures(networks: list[Network], data: TrainingSet) -> list[float]:
    """For each network, the temperature of least log-loss on a sample of the rows.

    As in Platt scaling, the targets are softened as if one more row of the n had been wrong, so
    that separable rows do not give certainty. Three digits are kept, on which all machines agree.
    """
    rows, weights = _sample(data)
    sample = data.take(rows)
    raw, labels = sample.raw, sample.labels
    outputs = np.array([network.predictor.outputs(raw).T for network in networks], np.float64)
    gaps = outputs.max(axis=1, keepdims=True) - outputs  # network, class, row
    unit = gaps.mean(axis=1) @ weights
    unit[unit == 0] = 1
    gaps /= unit[:, None, None]

    doubt = 1 / (len(labels) + 2)
    wanted = (1 - doubt) * (gaps[:, labels, np.arange(len(labels))] @ weights) + doubt
    temperatures = unit / _solve(gaps, weights, wanted)
    return [float(f"{value:.3g}") for value in temperatures.clip(1e-30, 1e30)]


def _sample(data: TrainingSet) -> tuple[NDArray[np.intp] | slice, NDArray[np.float64]]:
    """Every row, or rows at even steps of weight through the classes. The weights sum to 1."""
    if len(data.labels) <= _SAMPLE_ROWS:
        return slice(None), data.weights / data.weights.sum()
    order = np.argsort(data.labels.astype(np.uint16), kind="stable")
    reached = np.cumsum(data.weights[order])
    steps = (np.arange(_SAMPLE_ROWS) + 0.5) * (reached[-1] / _SAMPLE_ROWS)
    return order[np.searchsorted(reached, steps)], np.full(_SAMPLE_ROWS, 1 / _SAMPLE_ROWS)


def _solve(
    gaps: NDArray[np.float64], weights: NDArray[np.float64], wanted: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The inverse temperatures at which the expected gap is `wanted`: there the loss is least.

    The expected gap falls almost exponentially, so Newton's method on its logarithm needs about
    four steps. A step is held within a factor of eight.
    """
    sharpness = np.ones(len(gaps))
    for _ in range(_MAX_STEPS):
        terms = np.exp(gaps * -sharpness[:, None, None])
        total = terms.sum(axis=1)
        terms *= gaps
        mean = terms.sum(axis=1) / total
        terms *= gaps
        variance = (terms.sum(axis=1) / total - mean * mean) @ weights + 1e-300
        expected = mean @ weights + 1e-300
        step = np.log(expected / wanted) * expected / variance
        previous = sharpness
        sharpness = (previous + step).clip(previous / 8, previous * 8)
        sharpness = sharpness.clip(1 / _HOTTEST, 1 / _COLDEST)
        if (np.abs(sharpness - previous) <= _TOLERANCE * previous).all():
            break
    return sharpness
