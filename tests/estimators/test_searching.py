"""What a search reports is true, and a seed decides it all."""

import copy
import itertools
import random

import numpy as np
import pytest
from sklearn.metrics import log_loss

import plain
from quick import blobs, every_front, every_method, every_search, make, table
from tinyevo import _core
from tinyevo.model.network import RadialUnit


@every_method
def test_it_learns_and_reports_its_own_error_and_size(method):
    X, y = table()
    model = make(method).fit(X, y)
    assert model.score(X, y) > 0.85
    scores = model.model_.front[model.model_.chosen].scores
    assert scores["train_error"] == pytest.approx(1 - model.score(X, y), abs=1e-12)
    assert model.n_parameters_ == sum(
        1 + len(node.centre)
        if isinstance(node, RadialUnit)
        else np.count_nonzero([node.bias, *node.weights])
        for node in model.network_.nodes
    )
    np.testing.assert_allclose(
        model.predict_proba(X), plain.probabilities(model.network_, X), atol=1e-3
    )


@every_method
def test_no_neuron_is_dead(method):
    for row in make(method).fit(*table("wine")).model_.front:
        network = row.network
        read = {source for node in network.nodes for source in node.sources}
        assert read >= set(range(network.n_inputs, network.n_inputs + len(network.hidden)))


@every_search
def test_history_has_a_row_for_each_generation(method):
    model = make(method, max_generations=3).fit(*blobs())
    history = model.history_
    assert history["generation"].tolist() == [0, 1, 2, 3]
    assert history["n_evaluations"].is_monotonic_increasing
    assert history["n_evaluations"].iloc[-1] == model.n_evaluations_ > 0
    assert np.isfinite(history.to_numpy()).all()


@every_front
def test_each_row_of_the_front_is_what_its_selected_model_shows(method):
    X, y = table("wine")
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    model = make(method).fit(X, y, sample_weight=weights)
    front, network = model.front_, model.network_
    assert len(front) > 2
    assert front["n_parameters"].is_monotonic_increasing
    assert front["chosen"].sum() == 1
    for index, row in front.iterrows():
        chosen = model.select(index)
        assert (chosen.n_parameters_, chosen.network_.n_units) == (row.n_parameters, row.n_units)
        assert 1 - chosen.score(X, y, weights) == pytest.approx(row.train_error, abs=1e-12)
        assert chosen.model_.history is model.model_.history
    assert model.network_ is network


@every_front
def test_a_size_limit_selects_the_best_within_it(method):
    model = make(method).fit(*table("wine"))
    front, objective = model.front_, model.model_.objective
    for limit in front["n_parameters"]:
        row = model.select(max_parameters=limit).front_.query("chosen").iloc[0]
        assert row["n_parameters"] <= limit
        assert row[objective] == front.loc[front["n_parameters"] <= limit, objective].min()


@every_search
def test_one_seed_gives_one_model_on_any_threads_and_vectors(method, monkeypatch):
    # Few distinct rows make many scores tie, and enough rows make threads worth using.
    generator = np.random.default_rng(0)
    X = generator.integers(0, 3, size=(1500, 4)).astype(float)
    y = (X[:, 0] + X[:, 1] * X[:, 2] + (generator.random(len(X)) < 0.1)) % 3
    expected = make(method, n_jobs=1).fit(X, y).model_
    for n_jobs in (2, 8):
        assert make(method, n_jobs=n_jobs).fit(X, y).model_ == expected
    for level in _core.vector_levels():
        monkeypatch.setenv("TINYEVO_SIMD", level)
        assert make(method, n_jobs=2).fit(X, y).model_ == expected, level
    assert make(method, random_state=1).fit(X, y).model_.history != expected.history


def test_threads_change_no_prediction_and_hide_no_bad_row():
    model = make("emorbfn", n_jobs=1).fit(*blobs())
    X = blobs(n_rows=400_001, spread=3)[0]
    labels, probabilities = model.predict(X), model.predict_proba(X)
    model.set_params(n_jobs=3)
    assert np.array_equal(model.predict(X), labels)
    assert np.array_equal(model.predict_proba(X), probabilities)
    X[[250_000, 400_000], 1] = np.inf
    with pytest.raises(ValueError, match="row 250000"):
        model.predict(X)


@every_search
def test_watching_a_search_does_not_change_it(method, capsys):
    seen = []
    watched = make(method, max_generations=3, verbose=True, callback=seen.append).fit(*blobs())
    printed = capsys.readouterr()
    assert (printed.out, "generation" in printed.err) == ("", True)
    assert [progress.generation for progress in seen] == [1, 2, 3]
    assert watched.model_ == make(method, max_generations=3).fit(*blobs()).model_
    assert capsys.readouterr() == ("", "")


def global_random_state():
    return np.random.get_state(), random.getstate()  # noqa: NPY002


@every_method
@pytest.mark.parametrize("random_state", [None, 0])
def test_a_fit_leaves_global_random_state_and_its_arguments_alone(method, random_state):
    X, y = blobs()
    X[0, 0] = np.nan
    arguments = (X, y, np.linspace(0, 2, len(y)))
    copies = copy.deepcopy(arguments)
    before = global_random_state()
    make(method, random_state=random_state, class_weight="balanced").fit(*arguments).predict(X)
    np.testing.assert_equal(global_random_state(), before)
    np.testing.assert_equal(arguments, copies)


@every_method
def test_the_recorded_seed_repeats_an_unseeded_fit(method):
    first, second = (make(method, random_state=None).fit(*blobs()).model_ for _ in range(2))
    assert first.settings["random_state"] != second.settings["random_state"]
    assert make(method, random_state=first.settings["random_state"]).fit(*blobs()).model_ == first


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.default_rng])
def test_a_generator_can_give_the_seed(kind):
    models = [make("de", random_state=kind(seed)).fit(*blobs()).model_ for seed in (1, 1, 2)]
    assert models[0] == models[1] != models[2]


@every_search
def test_the_smallest_population_runs_and_smaller_ones_are_refused(method):
    X, y = blobs()
    for size in range(41):
        try:
            model = make(method, population_size=size).fit(X, y)
            break
        except ValueError as error:
            assert "population_size" in str(error) and str(size) in str(error)
    assert size > 0
    assert np.isfinite(model.predict_proba(X)).all()


@every_search
def test_a_flat_objective_gives_finite_scores(method):
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.arange(40) % 2
    model = make(method).fit(X, y)
    assert all(np.isfinite(list(row.scores.values())).all() for row in model.model_.front)
    assert np.isfinite(model.history_.to_numpy()).all()
    np.testing.assert_allclose(model.predict_proba(X), 0.5, atol=0.1)


@pytest.mark.parametrize("method", ["de", "emorbfn", "lm"])
def test_the_temperature_has_the_least_log_loss(method):
    X, y = blobs(n_rows=400, spread=2.5)
    network = make(method).fit(X, y).network_
    outputs = plain.outputs(network, X)

    def loss(factor):
        terms = np.exp((outputs - outputs.max(1, keepdims=True)) / (network.temperature * factor))
        return log_loss(y, terms / terms.sum(1, keepdims=True))

    assert loss(1) < min(loss(0.85), loss(1.2))


@pytest.mark.parametrize("method", ["de", "emorbfn", "lm"])
def test_separable_rows_give_confidence_but_not_certainty(method):
    X, y = blobs(n_rows=40, n_classes=2, spread=0.1)
    model = make(method).fit(X, y)
    assert model.score(X, y) == 1
    assert 0.9 < model.predict_proba(X).max(axis=1).mean() < 0.995


@pytest.mark.parametrize("fitness", ["error", "mse"])
def test_de_fitness_is_the_papers_sum_of_two_parts(fitness):
    X, y = blobs(n_rows=150, spread=2)
    model = make("de", fitness=fitness).fit(X[:100], y[:100], X_val=X[100:], y_val=y[100:])
    if fitness == "error":
        losses = model.predict(X) != y
    else:
        losses = ((plain.outputs(model.network_, X) - np.eye(3)[y]) ** 2).mean(axis=1)
    expected = 0.4 * losses[:100].mean() + 0.6 * losses[100:].mean()
    assert model.fitness_ == pytest.approx(expected, rel=1e-4)
    assert model.history_["best_fitness"].is_monotonic_decreasing
    assert model.history_["best_fitness"].iloc[-1] == pytest.approx(model.fitness_)


@pytest.mark.parametrize(("ours", "papers"), [("error", "F2"), ("mse", "F1")])
def test_de_takes_the_papers_names_for_its_fitness(ours, papers):
    first, second = (make("de", fitness=name).fit(*blobs()) for name in (ours, papers))
    assert first.network_ == second.network_


def test_de_splits_each_class_evenly():
    # With equal rows a network gives one class, so its fitness is the share of the other.
    model = make("de").fit(np.zeros((40, 1)), np.arange(40) < 10)
    assert model.fitness_ == pytest.approx(0.25)


@pytest.mark.parametrize(
    "strategy", ["/".join(s) for s in itertools.product(["rand", "best"], "12", ["bin", "exp"])]
)
def test_de_improves_even_without_crossover(strategy):
    history = make("de", strategy=strategy, crossover=0, fitness="mse").fit(*blobs()).history_
    assert history["mean_fitness"].iloc[-1] < history["mean_fitness"].iloc[0]


def test_de_is_not_won_by_an_overflowing_network():
    model = make("de", weight_bound=1e6, fitness="mse", max_hidden=30).fit(*blobs())
    assert np.isfinite(model.fitness_)
    assert model.fitness_ == model.history_["best_fitness"].min()


def test_emorbfn_uses_the_smallest_network_within_a_standard_error():
    X, y = table("bupa")
    front = make("emorbfn").fit(X, y).front_
    assert front["n_units"].tolist() == list(range(2, 9))
    best = front["train_error"].min()
    good_enough = front["train_error"] <= best + np.sqrt(best * (1 - best) / len(y))
    assert front["chosen"].idxmax() == good_enough.idxmax()


def test_tiny_uses_the_best_network_for_its_size_within_noise():
    front = make("tiny").fit(*table("glass")).front_
    good_enough = front["validation_loss"] <= front["validation_loss"].min() + front["loss_noise"]
    assert front["chosen"].idxmax() == front["priced_loss"][good_enough].idxmin()


def test_tiny_says_when_a_linear_model_is_enough():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(600, 3))
    y = X @ [2, -1, 1] + generator.logistic(size=len(X)) > 0
    assert make("tiny").fit(X, y).is_linear_
    assert not make("tiny").fit(X, X[:, 0] * X[:, 1] > 0).is_linear_


def test_tiny_keeps_to_its_size_and_transfer_functions():
    model = make("tiny", max_parameters=25, transfer_functions=["relu"]).fit(*table("glass"))
    assert model.front_["n_parameters"].max() <= 25
    used = {node.flat()[0] for row in model.model_.front for node in row.network.nodes}
    assert used <= {"relu", "linear"}
