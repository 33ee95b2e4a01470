"""A layered network on fixed rows: its squared error and the derivatives of that.

Hidden neurons are tanh and outputs linear. Arrays hold one column a row of the table. Every layer's
input ends in a line of ones, so a layer is one matrix whose last column is its biases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Examples:
    """Encoded rows, their class indices and their positive weights."""

    inputs: Array
    labels: NDArray[np.integer[Any]]
    weights: Array


def count_parameters(widths: Sequence[int]) -> int:
    return sum((below + 1) * above for below, above in pairwise(widths))


def as_layers(parameters: Array, widths: Sequence[int]) -> list[Array]:
    """Views in which the first axis is cut into one (neurons, sources + 1) matrix a layer."""
    layers, start = [], 0
    for below, above in pairwise(widths):
        end = start + above * (below + 1)
        layers.append(parameters[start:end].reshape(above, below + 1, *parameters.shape[1:]))
        start = end
    return layers


def initial_parameters(widths: Sequence[int], random: np.random.Generator) -> Array:
    """Hidden neurons start in tanh's bend, each at its own offset; outputs start near chance."""
    parameters = random.standard_normal(count_parameters(widths))
    *hidden, output = as_layers(parameters, widths)
    for layer in hidden:
        layer[:, :-1] /= np.sqrt(max(layer.shape[1] - 1, 1))
        layer[:, -1] *= 0.5
    output *= 0.1 / np.sqrt(output.shape[1])
    output[:, -1] = 1 / widths[-1]
    return parameters


class SquaredError:
    """The weighted mean over rows of ‖outputs − one-hot target‖², as `parameters` changes.

    The training error adds `decay` · ‖parameters‖². The validation error first clips the outputs to
    [0, 1]: passing a target is no mistake, and one far-off row must not outweigh all the others.

    An epoch on a small table costs little more than its NumPy calls, so training and validation
    rows share one forward pass and nothing is allocated in it. Derivatives are those of the
    training rows at the last `evaluate`.
    """

    def __init__(
        self,
        widths: Sequence[int],
        training: Examples,
        validation: Examples,
        decay: float = 0.0,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self.widths = tuple(widths)
        self.decay = decay
        self.n_training = n = len(training.labels)
        self.parameters: Array = np.zeros(count_parameters(widths), dtype)
        self.layers = as_layers(self.parameters, widths)

        labels = np.concatenate([training.labels, validation.labels])
        self._values = [np.ones((width + 1, len(labels)), dtype) for width in widths[:-1]]
        self._values[0][:-1, :n] = training.inputs.T
        self._values[0][:-1, n:] = validation.inputs.T
        self._neurons = [values[:-1] for values in self._values[1:]]
        self._targets = (np.arange(widths[-1])[:, None] == labels).astype(dtype)
        self._residuals = np.empty_like(self._targets)
        self._squares = np.empty_like(self._targets)
        self._least, self._most = -self._targets, 1 - self._targets
        self._least[:, :n], self._most[:, :n] = -np.inf, np.inf

        # Each row's share of the training error, and of the validation error.
        self._shares = np.zeros((len(labels), 2), dtype)
        self._shares[:n, 0] = training.weights / training.weights.sum()
        self._shares[n:, 1] = validation.weights / validation.weights.sum()
        self._twice_shares = 2 * self._shares[:, 0]

        self._gradient = np.empty_like(self.parameters)
        self._layer_gradients = as_layers(self._gradient, widths)
        self._slopes = [np.empty_like(neurons) for neurons in self._neurons]
        self._deltas = [np.empty_like(part) for part in (*self._neurons, self._targets)]

    @property
    def shares(self) -> Array:
        return self._shares[: self.n_training, 0]

    @property
    def residuals(self) -> Array:
        return self._residuals[:, : self.n_training]

    @property
    def layer_inputs(self) -> list[Array]:
        return [values[:, : self.n_training] for values in self._values]

    def evaluate(self) -> tuple[float, float]:
        """The training error and the validation error."""
        for layer, below, neurons in zip(self.layers, self._values, self._neurons, strict=False):
            np.tanh(np.dot(layer, below, neurons), neurons)
        np.dot(self.layers[-1], self._values[-1], self._residuals)
        self._residuals -= self._targets
        squares = np.maximum(self._residuals, self._least, out=self._squares)
        np.square(np.minimum(squares, self._most, out=squares), squares)
        training, validation = zip(*np.dot(squares, self._shares).tolist(), strict=True)
        penalty = self.decay and self.decay * float(self.parameters @ self.parameters)
        return sum(training) + penalty, sum(validation)

    def gradient(self) -> Array:
        """By backpropagation. The next call overwrites the array."""
        delta = np.multiply(self._residuals, self._twice_shares, self._deltas[-1])
        for index in range(len(self.layers) - 1, 0, -1):
            np.dot(delta, self._values[index].T, self._layer_gradients[index])
            slope = np.square(self._neurons[index - 1], self._slopes[index - 1])
            delta = np.dot(self.layers[index][:, :-1].T, delta, self._deltas[index - 1])
            delta *= np.subtract(1, slope, slope)
        np.dot(delta, self._values[0].T, self._layer_gradients[0])
        if self.decay:
            self._gradient += 2 * self.decay * self.parameters
        return self._gradient

    def sensitivities(self, rows: slice) -> list[Array]:
        """For each layer, ∂(√share · output) / ∂(a neuron's sum), as (neurons, outputs, rows)."""
        found: list[Array] = [np.eye(self.widths[-1])[:, :, None] * np.sqrt(self.shares[rows])]
        for layer, values in zip(self.layers[:0:-1], self.layer_inputs[:0:-1], strict=True):
            slopes = 1 - values[:-1, None, rows] ** 2
            found.append(np.tensordot(layer[:, :-1].T, found[-1], axes=1) * slopes)
        return found[::-1]

    def jacobian(self, rows: slice) -> Array:
        """∂(√share · output) / ∂parameter, as (parameters, outputs × rows)."""
        sensitivities = self.sensitivities(rows)
        jacobian = np.empty((len(self.parameters), *sensitivities[0].shape[1:]))
        blocks = as_layers(jacobian, self.widths)
        for above, below, block in zip(sensitivities, self.layer_inputs, blocks, strict=True):
            np.multiply(above[:, None], below[:, None, rows], block)
        return jacobian.reshape(len(jacobian), -1)
