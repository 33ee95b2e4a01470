"""TinyNet on rows that would fool its cross-validation, its choice or its scaling."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss, roc_auc_score

from tinyevo import TinyNetClassifier
from tinyevo.estimators.repeats import one_row_a_case
from tinyevo.estimators.training import prepare


def tiny(**settings):
    return TinyNetClassifier(max_generations=2, random_state=0, n_jobs=1, **settings)


def noisy_line(n_rows, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, 5))
    return X, X[:, 0] + X[:, 1] + 1.5 * generator.normal(size=n_rows) > 0


def noisy_xor(n_rows):
    generator = np.random.default_rng(0)
    X = generator.integers(0, 2, (n_rows, 3))
    return X, (X[:, 0] != X[:, 1]) != (generator.random(n_rows) < 0.2)


def cases(X, y, weights=None):
    return one_row_a_case(prepare(X, y, weights, None, "robust"))


def test_a_label_that_one_column_gives_takes_two_numbers():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    X[:, 0] = X[:, 0] > 0.5
    assert tiny().fit(X, X[:, 0]).n_parameters_ == 2


def test_a_rare_class_that_is_never_the_likeliest_is_still_ranked():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(6000, 5))
    y = generator.random(6000) < 1 / (1 + np.exp(4.5 - X[:, 0] - 0.5 * X[:, 1]))
    model = tiny().fit(X[:2000], y[:2000])
    assert roc_auc_score(y[2000:], model.predict_proba(X[2000:])[:, 1]) > 0.7  # a constant has 0.5


def test_a_rare_class_is_not_given_up_to_save_a_few_numbers():
    y = np.repeat([0, 1, 2], [3500, 3500, 5])
    X = np.random.default_rng(0).normal(size=(len(y), 8))
    X[np.arange(len(y)), y] += 6
    model = tiny().fit(X, y)
    assert model.predict(X[-5:]).tolist() == [2] * 5
    assert model.n_parameters_ < 10


def test_columns_of_mostly_zeros_give_more_than_a_linear_model():
    """Only whether a value is present tells of the class, and those present vary a hundredfold."""
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=6000)
    logits = np.outer(2 * y - 1, generator.normal(size=20)) - 2.5
    X = (generator.logistic(size=logits.shape) < logits) * generator.lognormal(0, 1.5, logits.shape)
    linear, best = (
        tiny(transfer_functions=kinds).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])
        for kinds in (["linear"], None)
    )
    assert best > linear + 0.01


def test_copies_are_not_learned_by_heart():
    X, y = noisy_line(300, seed=1)
    rows = np.r_[:300, :300, :60]
    assert tiny().fit(X[rows], y[rows]).is_linear_


def test_copies_become_one_row_of_their_weight():
    X, y = noisy_line(20, seed=0)
    X[3, 2] = np.nan
    rows = np.r_[:20, 3, 3, 7]
    with pytest.warns(match="Left out 'id'"):
        data = cases(pd.DataFrame(X[rows]).assign(id=range(23)), y[rows])
    np.testing.assert_array_equal([data.raw_column(i) for i in range(5)], X.T)
    np.testing.assert_array_equal(data.weights, np.bincount(rows))


@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param([*product(range(3), range(2))] * 2, [0, 1] * 6, id="full"),
        pytest.param(np.tile(np.eye(8), (2, 1)), [0] * 9 + [1] * 7, id="labels disagree"),
        pytest.param(np.tile(np.eye(8), (5, 1)), [0, 1] * 20, id="many repeats"),
    ],
)
def test_rows_that_repeat_by_themselves_stay(X, y):
    assert len(cases(X, y).labels) == len(y)


@pytest.mark.parametrize(("n_bits", "n_copies"), [(1, 1), (2, 1), (2, 2), (4, 1)])
@pytest.mark.parametrize("gate", [np.bitwise_and, np.bitwise_or, np.bitwise_xor])
def test_a_truth_table_is_learned(gate, n_bits, n_copies):
    X = np.array([*product((0, 1), repeat=n_bits)] * n_copies)
    y = gate.reduce(X, axis=1)
    np.testing.assert_array_equal(tiny().fit(X, y).predict(X), y)


def test_a_truth_table_may_be_in_words():
    X = pd.DataFrame(product(["off", "on"], ["shut", "open"]), columns=["switch", "door"])
    y = ["dark", "lit", "lit", "dark"]
    assert tiny().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param([[0, 0], [0, 1], [1, 0]], [0, 1, 1], id="a row is missing"),
        pytest.param([[0], [1], [1]], [0, 1, 0], id="labels disagree"),
        pytest.param([*product(range(3), range(2))], [0, 1] * 3, id="a grid"),
    ],
)
def test_what_is_no_truth_table_is_not_repeated(X, y):
    assert len(cases(X, y).labels) == len(y)


@pytest.mark.parametrize("n_columns", [1, 5])
@pytest.mark.parametrize("n_copies", [2, 7])
def test_measurements_do_not_repeat_by_themselves(n_columns, n_copies):
    X, y = noisy_line(50, seed=0)
    assert len(cases(X[:, :n_columns].repeat(n_copies, axis=0), y.repeat(n_copies)).labels) == 50


def test_a_table_of_counts_is_as_good_as_its_rows():
    X, y = noisy_xor(3000)
    counted, counts = np.unique(np.c_[X, y], axis=0, return_counts=True)
    model = tiny().fit(counted[:, :3], counted[:, 3], sample_weight=counts)
    np.testing.assert_array_equal(model.predict(X), X[:, 0] != X[:, 1])


def test_huge_counts_keep_their_ratios_in_few_rows():
    data = cases([[0], [0], [1]], [0, 1, 1], [10**9, 1, 3 * 10**9])
    assert len(data.labels) <= 20_003
    totals = np.bincount(data.labels + data.raw_column(0).astype(int), data.weights)
    np.testing.assert_allclose(totals / totals[1], [1e9, 1, 3e9])


@pytest.mark.parametrize("n_columns", [1, 5])
def test_survey_weights_are_no_counts(n_columns):
    X, y = noisy_line(50, seed=0)
    assert len(cases(X[:, :n_columns], y, np.arange(1000, 1050)).labels) == 50


def test_groups_keep_related_rows_from_vouching_for_each_other():
    generator = np.random.default_rng(0)
    patient = np.arange(600) // 10
    X = generator.normal(size=(60, 5))[patient] + 0.05 * generator.normal(size=(600, 5))
    y = generator.integers(2, size=60)[patient]
    losses = [tiny().fit(X, y, groups=g).front_["validation_loss"].min() for g in (None, patient)]
    assert losses[0] < 0.1
    assert losses[1] > 0.42  # the labels are coin tosses, and a guess scores 0.5


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "groups must hold one value"), ([1] * 4, "2 groups")]
)
def test_unusable_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        tiny().fit(np.eye(4), [0, 1, 0, 1], groups=groups)


@pytest.mark.filterwarnings("ignore:All rows of")
@pytest.mark.parametrize("rare_groups", [[0], [0] * 5, [0, 0, 2, 2]])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_class_that_no_fold_can_spare_is_still_learned(rare_groups, class_weight):
    y = np.repeat([0, 1], [300, len(rare_groups)])
    X = np.random.default_rng(0).normal(size=(len(y), 8))
    X[:, 0] += 8 * y
    groups = np.concatenate([np.arange(300) // 5, rare_groups])
    assert tiny(class_weight=class_weight).fit(X, y, groups=groups).score(X, y) == 1


def test_wrong_labels_among_many_weak_columns_are_not_learned():
    generator = np.random.default_rng(0)
    y = generator.integers(0, 3, 3300)
    X = generator.normal(size=(3300, 40)) + 0.5 * generator.normal(size=(3, 40))[y]
    given = np.where(generator.random(300) < 0.3, generator.integers(0, 3, 300), y[:300])
    model = tiny().fit(X[:300], given)
    assert model.is_linear_
    assert model.score(X[300:], y[300:]) > 0.93


def test_a_class_within_one_group_is_warned_of():
    X, y = noisy_line(40, seed=0)
    with pytest.warns(match="All rows of 'True' lie in one group"):
        tiny().fit(X, y, groups=np.where(y, -1, np.arange(40)))


@pytest.mark.parametrize("wild", [999, -1e12])
def test_one_wild_value_costs_neither_the_column_nor_the_integer_export(wild, tmp_path):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = X[:, 0] + X[:, 1] > 0
    X[0, 0] = wild
    model = tiny().fit(X[:800], y[:800])
    assert model.score(X[800:], y[800:]) > 0.98
    model.export(tmp_path / "m.h", integer=True, X=X[800:])  # refuses below 98% agreement


def test_a_search_with_no_time_is_not_overconfident():
    X, y = make_classification(900, 200, n_informative=10, n_classes=5, random_state=0)
    model = tiny(max_time=0).fit(X[:400], y[:400])
    assert log_loss(y[400:], model.predict_proba(X[400:])) < np.log(5)
