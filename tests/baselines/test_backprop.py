"""What is particular to BackpropClassifier. tests/estimators holds what all estimators share."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from quick import blobs, table
from tinyevo import BackpropClassifier

both_solvers = pytest.mark.parametrize("solver", ["gd", "lm"])


def squared_error(model, X, y):
    targets = np.asarray(y)[:, None] == model.classes_
    return np.mean(np.sum((model.network_.outputs(X).clip(0, 1) - targets) ** 2, axis=1))


@both_solvers
@pytest.mark.parametrize("sizes", [None, "pyramid"])
def test_learns_what_no_line_separates(solver, sizes):
    X, y = table("synthetic2")
    model = BackpropClassifier(solver=solver, hidden_layer_sizes=sizes, random_state=0)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.88


@pytest.mark.parametrize(
    ("sizes", "n_hidden", "n_parameters"),
    [(None, 10, 83), ("pyramid", 10, 30 + 28 + 15), (2, 2, 19), ([3, 2], 5, 32), ((), 0, 15)],
)
def test_ends_in_a_graph_of_tanh_neurons_and_linear_outputs(sizes, n_hidden, n_parameters):
    model = BackpropClassifier(hidden_layer_sizes=sizes, max_epochs=2, random_state=0).fit(*table())
    transfers = [node.transfer for node in model.network_.nodes]
    assert transfers == ["tanh"] * n_hidden + ["linear"] * 3
    assert model.n_parameters_ == n_parameters


@pytest.mark.parametrize(("solver", "patience"), [("gd", 200), ("lm", 20)])
def test_keeps_the_best_validation_epoch_and_stops_when_it_stalls(solver, patience):
    X, y = table("bupa")
    model = BackpropClassifier(solver=solver, random_state=0)
    model.fit(X[::3], y[::3], X_val=X[1::3], y_val=y[1::3])
    losses = model.history_["validation_loss"]
    assert len(losses) - 1 == model.model_.notes["epoch"] + patience
    assert squared_error(model, X[1::3], y[1::3]) == pytest.approx(losses.min(), rel=1e-4)


def test_validation_labels_do_not_reach_the_probabilities():
    X, y = blobs()
    model = BackpropClassifier(early_stopping=False, max_epochs=5, random_state=0)
    right, wrong = (
        model.fit(X, y, X_val=X, y_val=labels).predict_proba(X) for labels in (y, np.roll(y, 1))
    )
    np.testing.assert_array_equal(right, wrong)


def test_without_early_stopping_it_trains_on_all_rows_down_to_the_goal():
    X, y = blobs(30, spread=3.0)
    model = BackpropClassifier(early_stopping=False, random_state=0).fit(X, y)
    losses = model.history_["train_loss"]
    assert losses.iloc[-1] <= 1e-6 < losses.iloc[-2]
    assert model.score(X, y) == 1


def test_descent_survives_a_rate_that_would_diverge():
    model = BackpropClassifier(solver="gd", learning_rate=1e6, max_epochs=200, random_state=0)
    assert model.fit(*blobs()).score(*blobs(seed=1)) > 0.9
    assert (np.diff(model.history_["train_loss"]) < 1e-4).all()


@both_solvers
def test_weight_decay_shrinks_the_weights(solver):
    def norm(decay):
        model = BackpropClassifier(
            solver=solver, weight_decay=decay, max_epochs=60, early_stopping=False, random_state=0
        )
        return sum(w**2 for node in model.fit(*table()).network_.nodes for w in node.weights)

    assert norm(0.1) < norm(0) / 2


def test_blas_threads_do_not_change_the_network():
    def fit(threads):
        with threadpool_limits(threads):
            return BackpropClassifier(max_epochs=3, random_state=0).fit(*table("glass")).network_

    assert fit(1) == fit(2)


def test_lm_trains_where_its_matrix_would_fill_the_memory():
    X, y = blobs(12_000, 100, 2)
    model = BackpropClassifier(max_epochs=3, random_state=0).fit(X, y)
    assert model.n_parameters_ > 15_000
    assert model.score(*blobs(500, 100, 2, seed=1)) > 0.98


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("solver", "adam"),
        ("solver", ["lm"]),
        ("hidden_layer_sizes", (4, 0)),
        ("hidden_layer_sizes", "two"),
        ("hidden_layer_sizes", 2.5),
        ("hidden_layer_sizes", (10**9,)),
        ("learning_rate", 0),
        ("learning_rate", float("nan")),
        ("weight_decay", -1.0),
        ("max_epochs", 1.5),
        ("tol", None),
        ("patience", 0),
        ("early_stopping", "no"),
        ("validation_fraction", 1),
    ],
)
def test_a_bad_parameter_is_named_and_quoted(name, value):
    with pytest.raises(ValueError, match=name) as raised:
        BackpropClassifier(**{name: value}).fit(*table())
    assert repr(value) in str(raised.value)
