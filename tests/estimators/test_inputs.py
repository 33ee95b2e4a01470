"""Tables, labels, weights and parameters as users really pass them."""

import datetime
import re
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

import tinyevo
from quick import blobs, every_method, every_search, make, table
from tinyevo.data.messages import TableWarning

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Left out")

LABELS = {
    "text": np.array(["no", "=1+1"]),
    "objects": np.array(["温度", "nan"], dtype=object),
    "booleans": np.array([True, False]),
    "gaps": np.array([4, 2]),
    "huge": np.array([-(2**62) - 1, 2**62 + 1]),
    "floats": np.array([-1.0, 1.0]),
    "digits as text": np.array(["10", "9"]),
}


@every_method
@pytest.mark.parametrize("kind", LABELS)
def test_labels_come_back_as_they_were_given(method, kind, tmp_path):
    X, codes = blobs(n_rows=40, n_classes=2, spread=0.3)
    y = LABELS[kind][codes]
    model = make(method).fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert model.classes_.tolist() == sorted(LABELS[kind].tolist())
    model.save(tmp_path / "model.json")
    for fitted in (model, tinyevo.load(tmp_path / "model.json")):
        assert repr(fitted.predict(X).tolist()) == repr(y.tolist())


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda y: pd.Series(y, dtype="category"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Series(y, dtype=object),
        lambda y: pd.Series(y.astype(str), dtype="string"),
        lambda y: pd.Series(y == 0, dtype="boolean"),
        lambda y: pl.Series(y.astype(str), dtype=pl.Categorical),
        lambda y: [datetime.date(2020, 1, 1 + int(day)) for day in y],
        lambda y: y.astype("datetime64[ns]"),
        lambda y: y.astype("S1"),
    ],
)
def test_labels_may_come_in_any_container(convert, tmp_path):
    X, y = blobs(n_classes=2, spread=0.3)
    model = make("de").fit(X, convert(y))
    assert (model.predict(X) == np.asarray(convert(y))).all()
    model.save(tmp_path / "model.json")
    assert tinyevo.load(tmp_path / "model.json").network_ == model.network_


@every_method
def test_the_layout_of_an_array_does_not_matter(method):
    X, y = blobs()
    X = np.round(X * 10)
    read_only = X.copy()
    read_only.flags.writeable = False
    expected = make(method).fit(X, y)
    for same in (
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1, ::-1].copy()[::-1, ::-1],
        read_only,
        X.astype(np.int16),
        X.astype(np.float32),
        X.astype(">f8"),
        X.tolist(),
    ):
        assert make(method).fit(same, y).model_ == expected.model_
        assert (expected.predict_proba(same) == expected.predict_proba(X)).all()


@every_method
def test_pandas_rows_are_matched_by_position_whatever_their_index(method):
    X, y = blobs()
    X[3, 1] = np.nan
    weights = np.linspace(0, 2, len(y))
    shuffled = np.random.default_rng(0).permutation(len(y))
    frame = pd.DataFrame(X, index=shuffled, dtype="Float64")
    model = make(method).fit(frame, pd.Series(y, shuffled[::-1]), pd.Series(weights, shuffled + 5))
    assert model.network_.nodes == make(method).fit(X, y, weights).network_.nodes


def mixed_frame():
    generator = np.random.default_rng(0)
    colour = generator.choice(["red", "green", "blue"], 120)
    size = np.where(generator.random(120) < 0.1, np.nan, generator.normal(size=120))
    frame = pd.DataFrame({"colour [x]": colour, " size ": size, "on": generator.random(120) < 0.5})
    return frame, pd.Series(np.where(colour == "red", "stop", "go"), name="signal")


@every_method
def test_frames_keep_their_names_and_categories(method):
    X, y = mixed_frame()
    model = make(method).fit(X, y)
    assert model.score(X, y) > 0.95
    assert model.feature_names_in_.tolist() == list(X.columns)
    assert model.model_.target == "signal"
    assert "colour [x]" in str(model.network_)
    expected = model.predict_proba(X)
    assert (model.predict_proba(X.iloc[:, ::-1].assign(extra=1)) == expected).all()
    assert (model.predict_proba(pl.DataFrame(X.to_dict("list"))) == expected).all()
    red = (X["colour [x]"] == "red").to_numpy()
    assert (model.predict_proba(X[red].astype({"colour [x]": "category"})) == expected[red]).all()
    assert (model.predict_proba(X.iloc[[7]]) == expected[7]).all()
    with pytest.raises(ValueError, match="' size '"):
        model.predict(X.drop(columns=" size "))


@every_method
def test_a_frame_read_by_columns_gives_the_model_of_its_array(method):
    X, y = blobs(n_rows=600)
    X[:, 1] = X[:, 1].round()
    weights = np.arange(600) % 7
    frame = pd.DataFrame(X).add_prefix("x").astype({"x1": "Int64"})
    first, *others = (
        make(method).fit(form, y, weights).network_ for form in (X, frame, pl.from_pandas(frame))
    )
    assert all((n.nodes, n.temperature) == (first.nodes, first.temperature) for n in others)


@pytest.mark.parametrize("form", ["polars", "pandas, a block a column", "pandas, one of integers"])
def test_fitting_does_not_copy_a_frame(form):
    X, y = blobs(n_rows=10_000, n_columns=60)
    frame = pd.DataFrame(X).add_prefix("x")
    if form == "polars":
        frame = pl.from_pandas(frame)
    elif form == "pandas, a block a column":
        frame = pd.DataFrame({name: frame[name].copy() for name in frame}, copy=False)
    else:
        frame.insert(30, "level", y)
    model = make("de", max_generations=0, max_hidden=2)
    tracemalloc.start()
    model.fit(frame, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@every_method
def test_a_missing_value_stands_for_the_median(method):
    X, y = blobs(n_rows=91)
    model = make(method).fit(X, y)
    holed, filled = X.copy(), X.copy()
    holed[:, 0], filled[:, 0] = np.nan, np.median(X[:, 0])
    assert (model.predict_proba(holed) == model.predict_proba(filled)).all()
    assert len(set(model.predict(holed))) > 1


@every_method
def test_rows_that_cannot_be_predicted_are_refused(method):
    X, y = blobs()
    with pytest.raises(NotFittedError):
        make(method).predict(X)
    model = make(method).fit(X, y)
    for predict in (model.predict, model.predict_proba):
        with pytest.raises(ValueError, match="2 features"):
            predict(X[:, :2])
        with pytest.raises(ValueError, match="Reshape"):
            predict(X[0])
        with pytest.raises(ValueError, match="inf"):
            predict(np.full((1, 3), np.inf))


def awkward_tables():
    X, y = blobs(n_rows=60, spread=0.5)
    wide = np.random.default_rng(0).normal(size=(6, 30))
    return {
        "a class of one row": (X, np.where(np.arange(60) == 0, 7, y)),
        "constant and duplicate columns": (np.c_[X, X, np.ones(60)], y),
        "only constants": (np.ones((60, 2)), y),
        "duplicate rows": (np.tile(X[:3], (20, 1)), y),
        "more columns than rows": (wide, y[:6]),
        "two rows": (X[:2], y[:2]),
        "huge": (X * 1e300, y),
        "minute": (X * 1e-300, y),
    }


def assert_sound_probabilities(model, X):
    probabilities = model.predict_proba(X)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(X)).all()


@every_method
@pytest.mark.parametrize("name", awkward_tables())
def test_awkward_tables_give_a_sound_model(method, name, tmp_path):
    X, y = awkward_tables()[name]
    model = make(method).fit(X, y)
    assert_sound_probabilities(model, X)
    model.save(tmp_path / "model.json")
    assert tinyevo.load(tmp_path / "model.json").model_.front == model.model_.front


@every_method
def test_timestamps_keep_their_differences(method):
    seconds = np.random.default_rng(0).uniform(0, 60, 100)
    X, y = (1.7e9 + seconds)[:, None], seconds > 30
    assert make(method).fit(X, y).score(X, y) > 0.9


@every_method
def test_probabilities_are_sound_near_and_far(method):
    X, y = table("glass")
    model = make(method).fit(X.to_numpy(), y)
    directions = np.random.default_rng(0).normal(size=(200, X.shape[1]))
    for distance in (0.1, 10, 1e6, 1e30, 1e300):
        assert_sound_probabilities(model, X.to_numpy()[:200] + directions * distance)


@every_method
def test_rows_without_weight_change_nothing(method):
    X, y = blobs()
    junk = np.full((5, 3), 1e9)
    weights = np.r_[np.zeros(5), np.full(len(y), 1e300)]
    padded = make(method).fit(np.r_[junk, X], np.r_[y[:5], y], weights)
    assert padded.model_ == make(method).fit(X, y).model_


@every_method
def test_a_class_without_weight_keeps_its_column(method):
    X, y = blobs(spread=0.5)
    model = make(method, class_weight={0: 0}).fit(X, y)
    assert model.predict_proba(X).shape == (len(y), 3)
    assert model.score(X[y > 0], y[y > 0]) > 0.9


@every_method
def test_a_class_of_negligible_weight_is_left_out_with_a_warning(method):
    X, y = blobs(n_classes=2, spread=0.5)
    with pytest.warns(TableWarning, match="Left out the rows of '0'"):
        model = make(method, class_weight={0: 1e-9}).fit(X, y)
    assert (model.predict(X[y == 1]) == 1).all()


@every_method
def test_weights_move_the_boundary(method):
    X, y = blobs(n_rows=300, n_classes=2, spread=5)
    shares = []
    for factor in (0.1, 10):
        by_class = make(method, class_weight={1: factor}).fit(X, y)
        by_row = make(method).fit(X, y, np.where(y == 1, factor, 1))
        assert by_class.network_ == by_row.network_
        shares.append(by_class.predict(X).mean())
    assert shares[0] < 0.35 and shares[1] > 0.65


@every_method
def test_balanced_weights_give_each_class_one_total(method):
    X, y = blobs(n_rows=100, n_classes=5, spread=2)
    balanced = make(method, class_weight="balanced").fit(X, y == 0)
    assert balanced.network_ == make(method, class_weight={True: 4}).fit(X, y == 0).network_


@every_method
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": ["a"] * 4}, "only one class, 'a'"),
        ({"y": [0, 1, 0]}, "4 rows; got shape (3,)"),
        ({"y": [0, 1, 0.5, 1]}, "continuous. y holds 0.5"),
        ({"y": [0, 1, np.inf, 1]}, "inf"),
        ({"y": ["a", "b", np.nan, "a"]}, "position 2"),
        ({"y": ["a", None, "b", "a"]}, "position 1"),
        ({"y": ["a", 1, "a", 1]}, "['int', 'str']"),
        ({"y": [[0, 1]] * 4}, "(4, 2)"),
        ({"X": np.zeros((0, 2)), "y": []}, "no rows"),
        ({"X": [[np.inf], [0], [1], [2]]}, "inf"),
        ({"sample_weight": [1, -2, 1, 1]}, "got -2.0"),
        ({"sample_weight": [1, np.nan, 1, 1]}, "got nan"),
        ({"sample_weight": [1, 1]}, "got shape (2,)"),
        ({"sample_weight": ["x"] * 4}, "'x'"),
        ({"sample_weight": [0] * 4}, "not zero"),
        ({"sample_weight": [1, 0, 1, 0]}, "only one class, 0"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(method, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        make(method).fit(**{"X": np.eye(4), "y": [0, 1, 0, 1], **arguments})


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="1,001 classes"):
        make("de").fit(*blobs(n_rows=1001, n_classes=1001))


def test_de_says_how_large_its_genome_would_be_before_it_allocates_it():
    with pytest.raises(ValueError, match="square"):
        make("de", population_size=100).fit(*blobs(n_rows=4, n_columns=8000, n_classes=2))


def test_validation_rows_may_bring_a_class_but_must_match_otherwise():
    X, y = blobs()
    with pytest.warns(match="y_val holds '2'"):
        model = make("de").fit(X[y < 2], y[y < 2], X_val=X, y_val=y)
    assert model.classes_.tolist() == [0, 1, 2]
    assert make("de").fit(X, y, X_val=X, y_val=y * 1.0).classes_.dtype == y.dtype
    for bad, message in (
        ({"X_val": X}, "both"),
        ({"X_val": X[:, :2], "y_val": y}, "2 features"),
        ({"X_val": X[:0], "y_val": y[:0]}, "X_val has no rows"),
        ({"X_val": X, "y_val": y.astype(str)}, "all text or all numbers"),
    ):
        with pytest.raises(ValueError, match=message):
            make("de").fit(X, y, **bad)


def assert_refused(method, name, value):
    model = make(method).fit(*blobs(n_rows=12))
    with pytest.raises(ValueError) as refusal:
        model.set_params(**{name: value}).fit(*blobs(n_rows=12))
    shown = str(refusal.value).lower()
    assert name in shown and str(value).lower().strip("[']") in shown
    assert not hasattr(model, "network_")


@every_search
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("population_size", 2.5),
        ("population_size", 10**12),
        ("max_generations", -1),
        ("max_generations", "many"),
        ("max_time", -1),
        ("max_time", np.nan),
        ("n_jobs", 0),
        ("n_jobs", 10**6),
        ("random_state", -1),
        ("random_state", "abc"),
        ("class_weight", "even"),
        ("callback", 3),
        ("checkpoint", True),
    ],
)
def test_bad_shared_parameters_are_quoted(method, name, value):
    assert_refused(method, name, value)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("de", "fitness", "F3"),
        ("de", "strategy", "rand/3/bin"),
        ("de", "mutation", np.nan),
        ("de", "crossover", 1.5),
        ("de", "weight_bound", 0),
        ("de", "max_hidden", -1),
        ("emorbfn", "elitism", "no"),
        ("emorbfn", "equivalence", "some"),
        ("emorbfn", "solver", "qr"),
        ("emorbfn", "min_units", 0),
        ("emorbfn", "max_units", 10**9),
        ("emorbfn", "mutation", -0.5),
        ("tiny", "max_parameters", -3),
        ("tiny", "transfer_functions", ["swish"]),
    ],
)
def test_bad_parameters_of_a_method_are_quoted(method, name, value):
    assert_refused(method, name, value)


def test_a_misspelt_class_in_class_weight_is_refused():
    with pytest.raises(ValueError, match="'Setosa'"):
        make("de", class_weight={"Setosa": 2}).fit(*table())
