"""Levenberg–Marquardt: steps that solve (JᵀJ + μI) step = Jᵀr, for Jacobian J and residuals r.

The same step is Jᵀ(JJᵀ + μI)⁻¹r, so the smaller system is solved. J is never held whole.
Where both systems are large, conjugate gradients take over.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from tinyevo.baselines.conjugate import ConjugateGradients
from tinyevo.baselines.layers import Array, SquaredError

_ALWAYS_FACTORED = 1024
_MOST_FACTORED = 8192  # with its working copies, about 2 GB
_FIRST_DAMPING = 1.0
_LEAST_DAMPING = 1e-12
_MOST_DAMPING = 1e10
_DAMPING_UP = 4.0
_DAMPING_DOWN = 2.0
_BLOCK_ELEMENTS = 2**21


def levenberg_marquardt(error: SquaredError) -> Iterator[tuple[float, float]]:
    """Yields the training and validation errors at the start and after each accepted step."""
    next_step = (
        partial(damped_step, error) if is_factored(error) else ConjugateGradients(error).damped_step
    )
    damping = _FIRST_DAMPING
    errors = error.evaluate()
    while True:
        yield errors
        start, ceiling = error.parameters.copy(), errors[0]
        step = next_step()
        while damping <= _MOST_DAMPING:
            try:
                np.subtract(start, step(damping), error.parameters)
                if (errors := error.evaluate())[0] < ceiling:
                    break
            except LinAlgError:  # Rounding has swallowed so small a damping.
                pass
            damping *= _DAMPING_UP
        else:
            return
        damping = max(damping / _DAMPING_DOWN, _LEAST_DAMPING)


def is_factored(error: SquaredError) -> bool:
    """Whether the step is exact: for a small system, or where that is the quicker way.

    An iteration's cost grows with the weights and the widest layer, so on few rows of a large
    network it is cheaper to factor JJᵀ.
    """
    n_parameters = len(error.parameters)
    break_even = max(_ALWAYS_FACTORED, 8 * math.isqrt(n_parameters), 2 * max(error.widths))
    return min(n_parameters, error.residuals.size) <= min(break_even, _MOST_FACTORED)


def damped_step(error: SquaredError) -> Callable[[float], Array]:
    """The exact step to subtract from the present parameters, as a function of the damping μ."""
    if len(error.parameters) > error.residuals.size:
        return _step_by_residuals(error)
    curvature = _shallow_curvature(error) if len(error.layers) == 2 else _curvature(error)
    slope = error.gradient() / 2
    return lambda damping: _solve(curvature, damping + error.decay, slope)


def _solve(matrix: Array, damping: float, right: Array) -> Array:
    damped = matrix.copy()
    damped.flat[:: len(damped) + 1] += damping
    # The transpose is the same matrix in the order that LAPACK can factor in place.
    factor = cho_factor(damped.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def _blocks(n_rows: int, elements_a_row: int) -> list[slice]:
    size = max(_BLOCK_ELEMENTS // elements_a_row, 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def _curvature(error: SquaredError) -> Array:
    """JᵀJ, summed over blocks of rows."""
    size = len(error.parameters)
    total = np.zeros((size, size))
    for rows in _blocks(error.n_training, size * error.widths[-1]):
        jacobian = error.jacobian(rows)
        total += jacobian @ jacobian.T
    return total


def _shallow_curvature(error: SquaredError) -> Array:
    """JᵀJ for one hidden layer, at the cost of one output rather than of all.

    A hidden weight's effect on an output is its effect on its neuron, which all outputs share,
    times one output weight, which all rows share. So rows and outputs are summed apart.
    """
    inputs, hidden = error.layer_inputs
    n_lower, n_classes = error.layers[0].size, error.widths[-1]
    sums = np.zeros((n_lower + len(hidden),) * 2)
    for rows in _blocks(error.n_training, len(sums)):
        slopes = 1 - hidden[:-1, None, rows] ** 2
        effects = np.concatenate([(slopes * inputs[:, rows]).reshape(n_lower, -1), hidden[:, rows]])
        effects *= np.sqrt(error.shares[rows])
        sums += effects @ effects.T

    onward = np.repeat(error.layers[1][:, :-1], len(inputs), axis=1)  # (outputs, hidden weights)
    lower = sums[:n_lower, :n_lower] * (onward.T @ onward)
    across = (onward[:, None] * sums[n_lower:, :n_lower]).reshape(-1, n_lower)
    upper = np.kron(np.eye(n_classes), sums[n_lower:, n_lower:])
    return np.block([[lower, across.T], [across, upper]])


def _step_by_residuals(error: SquaredError) -> Callable[[float], Array]:
    """Solves with JJᵀ, to which a layer adds (products of sensitivities) × (products of inputs)."""
    shape, size = error.residuals.shape, error.residuals.size
    residuals = (error.residuals * np.sqrt(error.shares)).ravel()
    layer_inputs = [values.copy() for values in error.layer_inputs]
    parts = list(zip(error.sensitivities(slice(None)), layer_inputs, strict=True))
    kernel = np.zeros((*shape, *shape))
    for above, below in parts:
        flat = above.reshape(-1, size)
        products = (flat.T @ flat).reshape(kernel.shape)
        products *= (below.T @ below)[:, None, :]
        kernel += products

    # Decay first shrinks the parameters, which moves the residuals by a multiple of J · parameters.
    start = error.parameters.copy()
    moved = sum(
        (above * (layer @ below)[:, None]).sum(axis=0).ravel()
        for layer, (above, below) in zip(error.layers, parts, strict=True)
    )

    def step(damping: float) -> Array:
        ridge = damping + error.decay
        shrink = error.decay / ridge
        right = residuals - shrink * moved
        solution = _solve(kernel.reshape(size, size), ridge, right).reshape(shape)
        layers = [(above * solution).sum(axis=1) @ below.T for above, below in parts]
        return shrink * start + np.concatenate([layer.ravel() for layer in layers])

    return step
