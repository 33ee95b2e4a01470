"""Each analytic derivative, and each short cut to a step, against its plain twin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinyevo.baselines import levenberg
from tinyevo.baselines.descent import gradient_descent
from tinyevo.baselines.layers import Examples, SquaredError, as_layers

SHAPES = pytest.mark.parametrize("widths", [(3, 2), (3, 4, 2), (2, 5, 3, 4), (1, 2, 3, 2, 3)])


def problem(widths, n_rows=7, decay=0.0):
    random = np.random.default_rng(0)
    training, validation = (
        Examples(
            random.normal(size=(n, widths[0])),
            random.integers(widths[-1], size=n),
            random.uniform(0.2, 3, n),
        )
        for n in (n_rows, 5)
    )
    error = SquaredError(widths, training, validation, decay)
    error.parameters[:] = random.normal(size=len(error.parameters))
    error.evaluate()
    return error, training, validation


def plain_residuals(parameters, widths, rows, clip=False):
    *hidden, output = as_layers(parameters, widths)
    values = rows.inputs
    for layer in hidden:
        values = np.tanh(values @ layer[:, :-1].T + layer[:, -1])
    outputs = values @ output[:, :-1].T + output[:, -1]
    residuals = (outputs.clip(0, 1) if clip else outputs) - np.eye(widths[-1])[rows.labels]
    return (residuals.T * np.sqrt(rows.weights / rows.weights.sum())).ravel()


def finite_differences(function, point, step=1e-6):
    moves = step * np.eye(len(point))
    return np.array([(function(point + m) - function(point - m)) / (2 * step) for m in moves])


@SHAPES
def test_errors_match_a_plain_forward_pass(widths):
    error, training, validation = problem(widths, decay=0.01)
    point = error.parameters
    expected = (
        np.sum(plain_residuals(point, widths, training) ** 2) + 0.01 * point @ point,
        np.sum(plain_residuals(point, widths, validation, clip=True) ** 2),
    )
    assert_allclose(error.evaluate(), expected)


@SHAPES
def test_gradient_matches_finite_differences(widths):
    error, training, _ = problem(widths, decay=0.01)

    def loss(point):
        return np.sum(plain_residuals(point, widths, training) ** 2) + 0.01 * point @ point

    assert_allclose(error.gradient(), finite_differences(loss, error.parameters), atol=1e-7)


@SHAPES
def test_jacobian_matches_finite_differences(widths):
    error, training, _ = problem(widths)
    expected = finite_differences(lambda p: plain_residuals(p, widths, training), error.parameters)
    assert_allclose(error.jacobian(slice(None)), expected, atol=1e-7)


@SHAPES
@pytest.mark.parametrize("n_rows", [3, 40], ids=["by residuals", "by parameters"])
@pytest.mark.parametrize("decay", [0.0, 0.05])
def test_every_route_gives_the_textbook_step(widths, n_rows, decay, monkeypatch):
    monkeypatch.setattr(levenberg, "_BLOCK_ELEMENTS", 300)
    error, training, _ = problem(widths, n_rows, decay)
    point, jacobian = error.parameters.copy(), error.jacobian(slice(None))
    slope = jacobian @ plain_residuals(point, widths, training) + decay * point
    step = levenberg.damped_step(error)
    for damping in (1e-3, 10.0):
        matrix = jacobian @ jacobian.T + (damping + decay) * np.eye(len(point))
        assert_allclose(step(damping), np.linalg.solve(matrix, slope), atol=1e-9)
        # A rejected trial moves the network, and must not move the next step.
        error.parameters += 1
        error.evaluate()


def test_descent_steps_by_its_rate():
    error, _, _ = problem((3, 4, 2))
    expected = error.parameters - 0.01 * error.gradient()
    epochs = gradient_descent(error, 0.01)
    next(epochs), next(epochs)
    assert_allclose(error.parameters, expected)
