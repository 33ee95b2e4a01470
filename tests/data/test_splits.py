import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyevo.data.splits import folds, holdout, random_parts

Y = np.repeat(["a", "b", "c", "d"], [100, 40, 19, 1])


def test_holdout_is_stratified_and_seeded():
    train, test = holdout(Y, 0.25, seed=3)
    assert [np.sum(Y[test] == label) for label in "abcd"] == [25, 10, 5, 0]
    assert sorted([*train, *test]) == list(range(160))
    assert np.array_equal(test, holdout(Y, 0.25, seed=3)[1])
    assert not np.array_equal(test, holdout(Y, 0.25, seed=4)[1])


def test_many_small_classes_add_up_to_the_share():
    assert len(holdout(np.arange(200) // 2, 0.25)[1]) == 50


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=1), st.floats(0.01, 0.99))
def test_groups_stay_whole_and_every_class_is_trained(rows, share):
    y, groups = np.array([*rows, (0, 10)]).T
    train, test = holdout(y, share, groups=groups)
    assert set(y[train]) == set(y)
    assert not set(groups[train]) & set(groups[test])
    assert sorted([*train, *test]) == list(range(len(y)))


def test_grouped_holdout_is_near_its_share():
    assert 32 <= len(holdout(Y, 0.25, groups=np.arange(160) // 4)[1]) <= 48


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [None, np.arange(160) // 2])
def test_folds_test_each_row_once(groups):
    parts = folds(Y, 5, seed=2**40, groups=groups)
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(160))
    for train, test in parts:
        assert np.sum(Y[test] == "a") == 20
        assert groups is None or not set(groups[train]) & set(groups[test])


def test_random_parts():
    parts = random_parts(150, (33, 33, 34), seed=1)
    assert [len(part) for part in parts] == [50, 49, 51]
    assert sorted(np.concatenate(parts)) == list(range(150))


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda: holdout(Y, 1.5), "1.5"),
        (lambda: holdout(Y, groups=[1, 2]), "one value for each of 160"),
        (lambda: holdout(Y, groups=np.zeros(160)), "at least 2 groups"),
        (lambda: folds(Y, 1), "not 1"),
        (lambda: folds(Y, 101), "not 101"),
        (lambda: random_parts(2, (1, 1, 1)), "too few"),
        (lambda: random_parts(9, (1, -1)), "-1"),
    ],
)
def test_refusals(split, message):
    with pytest.raises(ValueError, match=message):
        split()
