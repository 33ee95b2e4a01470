"""Levenberg–Marquardt's step by conjugate gradients, for systems too large to factor.

JᵀJ is never formed. Its product with a vector is one pass up the network and one down, so time and
memory are linear in the rows. The preconditioner takes each layer's block of JᵀJ for a Kronecker
product, (covariance of its sensitivities) ⊗ (covariance of its inputs), whose factors are small.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from tinyevo.baselines.layers import Array, SquaredError, as_layers

# A step solved more closely than this lowers the error no further, and float32 is enough for it.
_TOLERANCE = 0.01
_MOST_ITERATIONS = 200
_WIDEST_PRECONDITIONED = 4096
# As a share of the largest. Smaller eigenvalues are rounding, which must not be magnified.
_LEAST_EIGENVALUE = 1e-6

_Eigen: TypeAlias = tuple[Array, Array]


class ConjugateGradients:
    """Holds what all epochs share: the table's rows, and their covariance."""

    def __init__(self, error: SquaredError) -> None:
        self._error = error
        self._shares = error.shares.astype(np.float32)
        self._rows = error.layer_inputs[0].astype(np.float32)

    def damped_step(self) -> Callable[[float], Array]:
        """The step to subtract from the present parameters, as a function of the damping μ."""
        error = self._error
        hidden = [values.astype(np.float32) for values in error.layer_inputs[1:]]
        slopes = [1 - values[:-1] ** 2 for values in hidden]
        onward = [layer[:, :-1].astype(np.float32) for layer in error.layers[1:]]
        product = partial(self._product, hidden, slopes, onward)
        is_narrow = max(error.widths) <= _WIDEST_PRECONDITIONED
        factors = self._factors(hidden, slopes, onward) if is_narrow else []
        gradient = error.gradient()
        unit = np.abs(gradient).max() or 1.0  # keeps a tiny gradient's squares from underflow
        right = (gradient / (2 * unit)).astype(np.float32)
        operator = partial(LinearOperator, (len(right), len(right)), dtype=np.float32)

        def step(damping: float) -> Array:
            ridge = damping + error.decay
            solution, _ = cg(
                operator(lambda vector: product(vector) + ridge * vector),
                right,
                rtol=_TOLERANCE,
                maxiter=_MOST_ITERATIONS,
                M=operator(_inverse(factors, ridge, error.widths)) if factors else None,
            )
            return unit * solution.astype(np.float64)

        return step

    def _product(
        self, hidden: list[Array], slopes: list[Array], onward: list[Array], vector: Array
    ) -> Array:
        """JᵀJ · vector: how the outputs move along `vector`, propagated back."""
        first, *moves = as_layers(vector, self._error.widths)
        change = first @ self._rows
        for values, slope, weights, move in zip(hidden, slopes, onward, moves, strict=True):
            change *= slope
            change = weights @ change + move @ values
        change *= self._shares
        layers = []
        for values, slope, weights in zip(hidden[::-1], slopes[::-1], onward[::-1], strict=True):
            layers.append(change @ values.T)
            change = weights.T @ change
            change *= slope
        layers.append(change @ self._rows.T)
        return np.concatenate([layer.ravel() for layer in reversed(layers)])

    def _factors(
        self, hidden: list[Array], slopes: list[Array], onward: list[Array]
    ) -> list[tuple[_Eigen, _Eigen]]:
        """For each layer, the covariances of its sensitivities and of its inputs, decomposed."""
        above: list[Array] = [np.eye(self._error.widths[-1], dtype=np.float32)]
        for slope, weights in zip(slopes[::-1], onward[::-1], strict=True):
            above.append((weights.T @ above[-1] @ weights) * self._covariance(slope))
        below = [self._eigen_of_rows, *(np.linalg.eigh(self._covariance(v)) for v in hidden)]
        return list(zip(map(np.linalg.eigh, reversed(above)), below, strict=True))

    @cached_property
    def _eigen_of_rows(self) -> _Eigen:
        return np.linalg.eigh(self._covariance(self._rows))

    def _covariance(self, values: Array) -> Array:
        weighted = values * np.sqrt(self._shares)
        return weighted @ weighted.T


def _inverse(
    factors: list[tuple[_Eigen, _Eigen]], ridge: float, widths: tuple[int, ...]
) -> Callable[[Array], Array]:
    """Solves with each layer's Kronecker product plus the ridge, in its factors' eigenvectors."""
    parts = []
    for (above, left), (below, right) in factors:
        eigenvalues = np.outer(above, below)
        parts.append((left, right, eigenvalues.clip(_LEAST_EIGENVALUE * eigenvalues.max()) + ridge))

    def solve(vector: Array) -> Array:
        layers = zip(as_layers(vector, widths), parts, strict=True)
        solved = [u @ (u.T @ layer @ v / divisors) @ v.T for layer, (u, v, divisors) in layers]
        return np.concatenate([layer.ravel() for layer in solved])

    return solve
