"""Learning an encoding, and the raw values that it takes from arrays and frames."""

import datetime
import subprocess
import sys
import tracemalloc
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from pump_table import pumps
from tinyevo import _core
from tinyevo.data import limits
from tinyevo.data.encoding import CategoryColumn, IgnoredColumn
from tinyevo.data.messages import TableWarning
from tinyevo.data.schema import learn_encoding

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan
NUMBERS = np.random.default_rng(0).integers(0, 100, (50, 3)).astype(float)
DAY = datetime.date(1970, 1, 2)
NOON = datetime.datetime(1970, 1, 1, 12)
CELLS = {
    "number": ([1.5, None, 3.0], [1.5, NAN, 3]),
    "integer": ([1, None, 3], [1, NAN, 3]),
    "decimal": ([Decimal("1.5"), None, Decimal("2.5")], [1.5, NAN, 2.5]),
    "boolean": ([True, None, False], [1, NAN, 0]),
    "text": (["b", None, "a"], [1, NAN, 0]),
    "day": ([DAY, None, datetime.date(1970, 1, 1)], [86400, NAN, 0]),
    "time": ([NOON, None, datetime.datetime(1970, 1, 1)], [43200, NAN, 0]),
    "duration": ([datetime.timedelta(hours=1), None, datetime.timedelta()], [3600, NAN, 0]),
}
COLUMNS = {name: cells * 20 for name, (cells, _) in CELLS.items()}
RAW = np.array([raw * 20 for _, raw in CELLS.values()]).T
TABLES = {
    "pandas": pd.DataFrame(COLUMNS),
    "objects": pd.DataFrame(COLUMNS, dtype=object),
    "nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "arrow": pl.DataFrame(COLUMNS).to_pandas(use_pyarrow_extension_array=True),
    "categorical": pd.DataFrame(COLUMNS).astype({"text": pd.CategoricalDtype(["z", "b", "a"])}),
    "zoned": pd.DataFrame(COLUMNS).assign(
        time=lambda t: t["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "polars": pl.DataFrame(COLUMNS),
    "polars enum": pl.DataFrame(COLUMNS).cast({"text": pl.Enum(["z", "b", "a"])}),
    "array": pd.DataFrame(COLUMNS, dtype=object).to_numpy(),
    "lists": [list(row) for row in zip(*COLUMNS.values(), strict=True)],
}


def inputs(X, scaling="standard"):
    encoding = learn_encoding(X, scaling)
    return encoding.encoder.encode(encoding.raw(X))


def learn_column(values):
    return learn_encoding(pd.DataFrame({"v": values, "x": np.arange(len(values)) / 2})).columns[0]


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_and_cell(kind):
    X = TABLES[kind]
    encoding = learn_encoding(X)
    assert encoding.named == (kind not in ("array", "lists"))
    kinds = [getattr(column, "kind", "category") for column in encoding.columns]
    assert kinds == ["number"] * 3 + ["boolean", "category", "date", "date", "number"]
    for rows in (slice(0, 1), slice(1, 2), slice(0, 5), slice(None)):
        np.testing.assert_array_equal(encoding.raw(X[rows]), RAW[rows])


@pytest.mark.parametrize("kind", TABLES)
def test_needed_columns_come_one_by_one(kind):
    encoding = learn_encoding(TABLES[kind])
    columns = encoding.raw(TABLES[kind][7:], needed=[1, 4, 6])
    np.testing.assert_array_equal(np.transpose(columns)[:, [1, 4, 6]], RAW[7:, [1, 4, 6]])


TEXT_FORMS = {
    "objects": lambda texts: pd.DataFrame({"v": texts}, dtype=object),
    "python": lambda texts: pd.DataFrame({"v": texts}, dtype="string[python]"),
    "arrow": lambda texts: pd.DataFrame({"v": texts}, dtype="string[pyarrow]"),
    "arrow in pieces": lambda texts: pd.concat(
        [TEXT_FORMS["arrow"](t) for t in (texts[:9], texts[9:])]
    ),
    "arrow slice": lambda texts: TEXT_FORMS["arrow"](["cut", None, *texts])[2:],
    "polars": lambda texts: pl.DataFrame({"v": texts}, schema={"v": pl.String}),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
@given(st.lists(st.none() | st.text("aé", max_size=5), min_size=40, max_size=60))
def test_text_is_matched_exactly_however_it_is_stored(form, texts):
    # Some of these share their length and their first, middle and last letters.
    known = ["a", "aaaaa", "aaaéa", "aéaaa", "é"]
    encoding = learn_encoding(pd.DataFrame({"v": known * 2}))
    expected = [NAN if not t else known.index(t) if t in known else -1 for t in texts]
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        np.testing.assert_array_equal(encoding.raw(TEXT_FORMS[form](texts))[:, 0], expected)


@pytest.mark.parametrize(
    "X",
    [
        np.asfortranarray(NUMBERS),
        np.repeat(NUMBERS, 2, axis=1)[:, ::2],
        NUMBERS[::-1].copy()[::-1],
        *(NUMBERS.astype(dtype) for dtype in ("f2", "f4", ">f8", "u1", "i8", "U9", "O")),
        NUMBERS.tolist(),
        np.ma.array(NUMBERS),
    ],
)
def test_any_array(X):
    encoding = learn_encoding(X)
    assert encoding == learn_encoding(NUMBERS)
    np.testing.assert_array_equal(encoding.raw(X), NUMBERS)
    assert encoding.raw(X).dtype in (np.float32, np.float64)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_neither_copied_nor_changed(dtype):
    X = np.random.default_rng(0).normal(size=(50_000, 20)).astype(dtype)
    X[3, 3] = NAN
    X.flags.writeable = False
    tracemalloc.start()
    encoding = learn_encoding(X, rows=np.arange(40_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert encoding.raw(X) is X


def test_scalings():
    X = pumps().drop(columns="tilt")
    standard, unit = inputs(X), inputs(X, "unit")
    assert standard.shape == (30, 2 + 4 + 1)
    np.testing.assert_allclose(standard.mean(axis=0), 0, atol=1e-6)
    np.testing.assert_allclose(standard.std(axis=0), 1, atol=1e-6)
    assert (unit.min(axis=0) == 0).all() and (unit.max(axis=0) == 1).all()


def test_only_the_given_rows_are_seen():
    X, rows = pumps(), np.arange(20)
    other = X.copy()
    other.loc[20:, ["flow", "seal"]] = [np.inf, "cork"]
    assert learn_encoding(other, rows=rows) == learn_encoding(X[:20])
    assert learn_encoding(other, rows=X.index < 20) == learn_encoding(X[:20])


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e298), (0, 1e-298), (1.7e9, 1), (-1e300, 1e295)])
def test_extreme_values_keep_their_differences(shift, scale):
    np.testing.assert_allclose(inputs(shift + scale * NUMBERS), inputs(NUMBERS), atol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 2, 14, 100, 5000])
@pytest.mark.parametrize("decimals", [0, 9])
def test_values_at_ranks_are_those_of_a_sort(n_rows, decimals):
    generator = np.random.default_rng(0)
    values = generator.normal(size=n_rows).round(decimals)
    ranks = np.sort(generator.integers(0, n_rows, 15))
    assert _core.values_at_ranks(values, ranks.tolist()) == np.sort(values)[ranks].tolist()
    with pytest.raises(ValueError, match=f"below {n_rows}"):
        _core.values_at_ranks(values, [n_rows])


@given(st.lists(st.floats(allow_infinity=False)), st.sampled_from(["standard", "unit"]))
def test_any_finite_column_gives_finite_inputs(values, scaling):
    X = np.array([[0.0, *values]]).T
    (column,) = learn_encoding(X, scaling).columns
    assert 1e-300 <= column.scale < np.inf
    assert column.low <= column.fill <= column.high
    assert np.isfinite(inputs(X, scaling)).all()


def test_missing_number_is_the_median():
    assert learn_column([1, 2, 90, NAN]).fill == 2


def test_two_categories_need_one_input_and_a_new_one_reads_as_the_usual():
    encoding = learn_encoding(pd.DataFrame({"v": ["b", "b", "b", "a"]}), "unit")
    assert [i.name for i in encoding.inputs] == ["v=a"]
    raw = encoding.raw(pd.DataFrame({"v": ["a", "b", "new", None]}))
    assert encoding.encoder.encode(raw).ravel().tolist() == [1, 0, 0, 0.25]


def test_a_tick_or_a_blank_is_an_input():
    assert inputs(pd.DataFrame({"v": ["x", None, ""]}), "unit").ravel().tolist() == [1, 0, 0]


@pytest.mark.parametrize("tick", [1, 7.5, True, 0])
def test_a_number_or_a_blank_is_an_input(tick):
    X = pd.DataFrame({"v": [tick, None, tick, None], "x": NUMBERS[:4, 0]})
    sign = 1 if tick else -1
    assert inputs(X)[:, 0].tolist() == [sign, -sign, sign, -sign]


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("copies", [2, 10])
def test_another_spelling_is_matched_if_only_one_fits(form, copies):
    encoding = learn_encoding(pd.DataFrame({"v": ["01", "Aa", "aa", "auto"] * 2}))
    X = TEXT_FORMS[form](["1", "AUTO ", "aa", "AA", "?", " ", "new"] * copies)
    np.testing.assert_array_equal(encoding.raw(X)[:, 0], [0, 3, 2, -1, NAN, NAN, -1] * copies)


@pytest.mark.parametrize("n_rows", [3, 60])
@pytest.mark.parametrize(
    ("trained", "given"),
    [(["01", "02"], [1, 2]), (["01", "02"], [1.0, 2.0]), (["FALSCH", "WAHR"], [False, True])],
)
def test_categories_that_pandas_has_converted(trained, given, n_rows):
    encoding = learn_encoding(pd.DataFrame({"v": trained}))
    raw = encoding.raw(pd.DataFrame({"v": given * 30})[:n_rows])
    assert raw[:, 0].tolist() == ([0, 1] * 30)[:n_rows]


@pytest.mark.parametrize("n_rows", [1, 60])
@pytest.mark.parametrize("scaling", ["standard", "unit"])
@pytest.mark.parametrize("library", [pd, pl])
def test_a_used_column_that_is_mostly_unknown_is_told(library, scaling, n_rows):
    encoding = learn_encoding(pd.DataFrame({"v": list("abc") * 2, "w": list("uv") * 3}), scaling)
    X = library.DataFrame({"v": ["x", "y", "a"] * 20, "w": ["u"] * 60})[:n_rows]
    with pytest.warns(TableWarning, match="'v' is mostly none of its categories.*'a'"):
        encoding.raw(X, needed=[0])
    encoding.raw(X, needed=[1])


@pytest.mark.parametrize("scaling", ["standard", "unit"])
def test_as_many_unknown_values_as_in_training_are_not_told(scaling):
    X = pd.DataFrame({"v": ["a", "b"] * 9 + [f"rare {i}" for i in range(42)] + [None]})
    encoding = learn_encoding(X, scaling)
    assert (encoding.raw(X) == -1).sum() == 42
    assert encoding.raw(X[20:21]) == -1


def test_a_category_that_pandas_read_as_missing_is_told():
    X = pd.DataFrame({"v": ["None", "felt", "cork"] * 20})
    with pytest.warns(TableWarning, match="'v' has missing values but not its category 'None'"):
        learn_encoding(X).raw(X.mask(X == "None"))


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(("text", "kind"), [("20{:02}-01-31", "dates"), ("{},5", "numbers")])
def test_dates_and_numbers_left_as_text_are_named_as_such(text, kind, copies):
    with pytest.warns(TableWarning, match=f"'v'.*such as '{text.format(0)}': if these are {kind}"):
        learn_column([text.format(i) for i in range(60)] * copies)


def test_rare_categories_get_no_input():
    assert learn_column(["a", "a", "b", "b", "c"]).categories == ("a", "b")
    with pytest.warns(TableWarning, match="'v' has 80 categories"):
        column = learn_column([f"c{i}" for i in range(80)] * 3)
    assert len(column.indicators) == limits.MAX_INDICATORS


def test_numbered_categories_survive_becoming_floats():
    encoding = learn_encoding(pd.DataFrame({"v": pd.Categorical([2, 4, 4])}))
    raw = encoding.raw(pd.DataFrame({"v": [4.0, NAN, 2.0, 3.0]}))
    np.testing.assert_array_equal(raw.ravel(), [1, NAN, 0, -1])


def test_numbers_stored_as_text():
    measured = [f"{i}.5" for i in range(30)]
    assert learn_column([*measured, "?"]).high == 29.5
    assert isinstance(learn_column(["01", "02"] * 5), CategoryColumn)
    with pytest.raises(ValueError, match=r"'v': 'broken' is not a number \(row 30"):
        learn_column([*measured, "broken"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("name", [f"pump {i}" for i in range(30)]),
        ("Unnamed: 0", range(30)),
        ("constant", [7.0] * 30),
        ("constant", ["a"] * 30),
        ("empty", [None] * 30),
    ],
)
def test_columns_left_out_are_named_and_not_needed(name, values):
    with pytest.warns(TableWarning, match=f"Left out '{name}'"):
        encoding = learn_encoding(pumps().assign(**{name: values}))
    assert isinstance(encoding.columns[-1], IgnoredColumn)
    assert encoding.inputs == learn_encoding(pumps()).inputs
    assert encoding.raw(pumps()).shape == (30, 6)


def test_a_table_of_constants_still_has_inputs():
    assert inputs(np.full((4, 2), 1e300)).tolist() == [[0, 0]] * 4


@pytest.mark.parametrize("n_rows", [1, 60])
@pytest.mark.parametrize("library", [pd, pl])
def test_columns_are_found_by_name(library, n_rows):
    encoding = learn_encoding(TABLES["pandas"])
    shuffled = {"extra": [[1]] * 60} | dict(reversed(COLUMNS.items()))
    np.testing.assert_array_equal(encoding.raw(library.DataFrame(shuffled)[:n_rows]), RAW[:n_rows])
    del shuffled["text"], shuffled["day"]
    with pytest.raises(ValueError, match="Missing: 'text', 'day'"):
        encoding.raw(library.DataFrame(shuffled)[:n_rows])


def test_names_that_are_no_text_or_repeat():
    X = pd.DataFrame(NUMBERS)
    np.testing.assert_array_equal(learn_encoding(X).raw(X[[2, 0, 1]]), NUMBERS)
    X.columns = ["a", " b ", "a"]
    encoding = learn_encoding(X)
    assert [column.name for column in encoding.columns] == ["a", " b ", "a"]
    np.testing.assert_array_equal(encoding.raw(X.iloc[:, [1, 0, 2]]), NUMBERS)
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        learn_encoding(X.iloc[:, :2]).raw(X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.empty((0, 3)), r"0 sample\(s\)"),
        (np.empty((3, 0)), r"0 feature\(s\) \(shape=\(3, 0\)\) while a minimum of 1 is required."),
        (np.ones(3), "Reshape your data"),
        (np.ones((2, 2, 2)), "3D"),
        (None, "NoneType"),
        ([[1, 2], [3]], "differ in length"),
        (np.array([[1, np.inf]]), "'x1'.*infinity"),
        (np.array([[1j]]), "Complex data not supported"),
        (pd.DataFrame({"z": [1j]}), "Complex data not supported"),
        (scipy.sparse.eye_array(3), "Sparse"),
        (np.array([[{}]]), "argument must be .* string.* number"),
        (pd.DataFrame({"name": list("abcdef")}), "No column can be an input.*'name'"),
        (np.broadcast_to(1.0, (2, limits.MAX_COLUMNS + 1)), "limit"),
    ],
)
def test_refused_in_training(X, message):
    with pytest.raises(ValueError, match=message):
        learn_encoding(X)


@pytest.mark.parametrize("n_rows", [2, 50])
def test_refused_in_prediction(n_rows):
    X = pumps(50)[:n_rows]
    encoding = learn_encoding(pumps(50))
    for wrong, message in [
        (NUMBERS, "X has 3 features, but tinyevo is expecting 5 features as input"),
        (NUMBERS[0], "Reshape your data"),
        (X.assign(flow="fast"), "'flow': 'fast' is not a number"),
        (X.assign(flow=NOON), "'flow'.*dates"),
        (encoding.raw(X), "'seal' takes categories"),
    ]:
        with pytest.raises(ValueError, match=message):
            encoding.raw(wrong)


def test_polars_needs_neither_pyarrow_nor_pandas():
    code = """if True:
        import sys, datetime
        sys.modules["pyarrow"] = sys.modules["pandas"] = None
        import polars
        from tinyevo.data.schema import learn_encoding
        days = [datetime.date(1970, 1, 1), datetime.date(1970, 1, 2)]
        X = polars.DataFrame({"a": ["u", "v"] * 30, "b": days * 30})
        assert learn_encoding(X).raw(X)[1].tolist() == [1, 86400]"""
    subprocess.run([sys.executable, "-c", code], check=True)
