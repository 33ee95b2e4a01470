"""Each analytic derivative, and each short cut to a step, against its plain twin."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from tinyevo.baselines import conjugate, levenberg
from tinyevo.baselines.descent import gradient_descent
from tinyevo.baselines.layers import Examples, SquaredError, as_layers, initial_parameters
from tinyevo.baselines.pieces import PiecewiseError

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
@pytest.mark.parametrize("n_pieces", [2, 6])  # With six, one has no validation rows.
def test_descent_in_pieces_takes_the_same_steps(widths, n_pieces):
    whole, training, validation = problem(widths, decay=0.01)
    in_pieces = PiecewiseError(widths, training, validation, 0.01, np.float64, n_pieces)
    in_pieces.parameters[:] = whole.parameters
    # So large a rate makes it take steps again.
    found, expected = (list(islice(gradient_descent(e, 50.0), 5)) for e in (in_pieces, whole))
    assert_allclose(found, expected)
    assert_allclose(in_pieces.parameters, whole.parameters)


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


@SHAPES
@pytest.mark.parametrize("n_rows", [3, 40])
@pytest.mark.parametrize("decay", [0.0, 0.05])
@pytest.mark.parametrize("widest", [0, 10], ids=["plain", "preconditioned"])
def test_conjugate_gradients_reach_the_exact_step(widths, n_rows, decay, widest, monkeypatch):
    monkeypatch.setattr(conjugate, "_TOLERANCE", 1e-6)
    monkeypatch.setattr(conjugate, "_WIDEST_PRECONDITIONED", widest)
    error, _, _ = problem(widths, n_rows, decay)
    exact, step = levenberg.damped_step(error), conjugate.ConjugateGradients(error).damped_step()
    for damping in (1e-2, 10.0):
        assert_allclose(step(damping), exact(damping), atol=1e-3 * np.abs(exact(damping)).max())
        error.parameters += 1
        error.evaluate()


def test_the_preconditioner_is_exact_without_hidden_layers(monkeypatch):
    monkeypatch.setattr(conjugate, "_MOST_ITERATIONS", 1)
    error, _, _ = problem((6, 3), 40)
    step = conjugate.ConjugateGradients(error).damped_step()
    assert_allclose(step(0.01), levenberg.damped_step(error)(0.01), atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("widths", [(30, 3), (30, 6, 3), (30, 6, 4, 3)])
def test_iterated_steps_train_as_exact_ones_do(widths, monkeypatch):
    random = np.random.default_rng(0)
    causes = random.normal(size=(1000, 5))
    labels = np.digitize(causes[:, 0] * causes[:, 1] + causes[:, 2], [-0.5, 0.5])
    # Thirty columns from five causes, so that JᵀJ is singular.
    rows = Examples(causes @ random.normal(size=(5, 30)) / 2, labels, np.ones(1000))

    def train(most_factored):
        monkeypatch.setattr(levenberg, "_MOST_FACTORED", most_factored)
        error = SquaredError(widths, rows, rows)
        error.parameters[:] = initial_parameters(widths, np.random.default_rng(0))
        with threadpool_limits(1):
            losses = [loss for loss, _ in islice(levenberg.levenberg_marquardt(error), 50)]
        return losses, np.linalg.norm(error.parameters)

    (exact, exact_norm), (iterated, norm) = train(1000), train(0)
    assert iterated != exact
    # Later the two paths part, and either may find the lower minimum.
    assert_allclose(iterated[:8], exact[:8], rtol=0.02)
    assert iterated[-1] <= 1.001 * exact[min(20, len(exact) - 1)]
    assert norm < 3 * exact_norm


@pytest.mark.parametrize(
    ("widths", "n_rows", "expected"),
    [
        pytest.param((13, 24, 3), 10_000, True, id="few weights"),
        pytest.param((500, 4, 3), 300, True, id="few rows"),
        pytest.param((500, 754, 3), 1000, True, id="few rows for so many weights"),
        pytest.param((500, 4, 3), 1000, False, id="many of both"),
        pytest.param((5000, 4, 100), 90, False, id="too large for memory"),
    ],
)
def test_which_systems_are_factored(widths, n_rows, expected):
    assert levenberg.is_factored(problem(widths, n_rows)[0]) == expected


def test_descent_steps_by_its_rate():
    error, _, _ = problem((3, 4, 2))
    expected = error.parameters - 0.01 * error.gradient()
    epochs = gradient_descent(error, 0.01)
    next(epochs), next(epochs)
    assert_allclose(error.parameters, expected)
