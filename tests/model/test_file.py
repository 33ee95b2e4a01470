"""The model file. The fixtures were written by earlier releases: add new ones, and edit none."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tinyevo
from quick import blobs, every_method, make, table
from tinyevo.model import file
from tinyevo.model.file import load_model, save_model

FIXTURES = Path(__file__).parent / "fixtures"
TEXT = (FIXTURES / "format-1-rbf.json").read_text(encoding="utf-8")
ROWS = pd.read_csv(FIXTURES / "rows.csv", parse_dates=["day"])
GONE = object()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def edited(place, value):
    document = json.loads(TEXT)
    parent = document
    for key in place[:-1]:
        parent = parent[key]
    if value is GONE:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize("kind", ["graph", "rbf"])
def test_format_1_still_opens_and_predicts_as_it_did(kind):
    model = tinyevo.load(FIXTURES / f"format-1-{kind}.json")
    assert model.network_.kind == kind
    assert model.predict_proba(ROWS)[:, 0] == pytest.approx(ROWS[kind].to_numpy(), abs=1e-5)


@every_method
def test_a_loaded_model_is_the_saved_one_and_can_be_fitted_again(method, path):
    X, y = table()
    model = make(method, class_weight={"setosa": 2}).fit(X, y)
    model.save(path)
    written = path.read_bytes()
    loaded = tinyevo.load(path)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert loaded.model_ == model.model_
    assert loaded.history_.equals(model.history_)
    assert loaded.feature_names_in_.tolist() == list(X.columns)
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    loaded.fit(X, y).save(path)
    assert path.read_bytes() == written


def test_the_file_does_not_grow_with_the_table(path):
    make("emorbfn").fit(*blobs(n_rows=5000)).save(path)
    assert path.stat().st_size < 40_000


def test_numbers_that_json_lacks_come_back_as_nan(path):
    model = load_model(FIXTURES / "format-1-graph.json")
    save_model(replace(model, history={"mean_fitness": [math.inf, 1.0]}), path)
    assert json.loads(path.read_bytes())["history"] == {"mean_fitness": [None, 1.0]}
    assert math.isnan(load_model(path).history["mean_fitness"][0])


@given(st.lists(st.text(), min_size=3, max_size=3, unique=True))
def test_any_text_survives(path, texts):
    model = load_model(FIXTURES / "format-1-graph.json")
    network = model.network
    columns = (replace(network.encoding.columns[0], name=texts[0]), *network.encoding.columns[1:])
    network = replace(
        network, classes=tuple(texts), encoding=replace(network.encoding, columns=columns)
    )
    front = (replace(model.front[0], network=network),)
    model = replace(model, front=front, target=texts[1], notes={texts[2]: [{texts[0]: texts}, 1]})
    save_model(model, path)
    assert load_model(path) == model


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_opens(encoding, path):
    path.write_text(TEXT, encoding=encoding, newline="\r\n")
    assert load_model(path) == load_model(FIXTURES / "format-1-rbf.json")


FIRST, LAST = ("front", 0, "nodes", 0), ("front", 0, "nodes", -1)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("version",), 2, "newer tinyevo, in format version 2"),
        (("version",), "1", "version"),
        (("format",), GONE, "not a tinyevo model file"),
        (("front",), GONE, "`front`"),
        (("front",), [], "front"),
        (("extra",), 1, "`extra`"),
        (("chosen",), 99, "row 99"),
        (("chosen",), -1, "row -1"),
        (("classes",), ["a", "a", "b"], "'a' appears twice"),
        (("classes",), ["a", 1, 2], "mix"),
        (("classes",), list(range(50)), "network 0"),
        (("columns", 0, "scale"), 0, "scale"),
        (("columns", 0, "low"), 1e9, "ranges from"),
        (("columns", 0, "quantiles"), [50.0], "15 quantiles"),
        (("columns", 0, "quantiles", 3), 70.0, "in order"),
        (("columns", 0, "type"), "os.system", "'os.system'"),
        (("columns", 1, "indicators", 0, "code"), 9, "no category 9"),
        ((*LAST, "sources", 0), 500, "500"),
        ((*LAST, "sources", 0), -1, "-1"),
        ((*LAST, "sources", 0), 10**30, "network 0"),
        ((*LAST, "weights"), [1.0], "network 0"),
        ((*LAST, "weights", 0), 1e300, "network 0"),
        ((*LAST, "bias"), "0", "bias"),
        ((*LAST, "transfer"), "swish", "swish"),
        ((*LAST, "transfer"), "radial", "radial"),
        ((*LAST, "bais"), 1.0, "'bais'"),
        ((*FIRST, "radius"), 0, "radius"),
        (("front", 0, "temperature"), -1, "temperature"),
        (("front", 1, "scores"), {}, "same scores"),
        (("history", "generation"), [0], "differ in length"),
        (("history", "generation", 0), "first", "history"),
        (("notes", "deep"), json.loads("[" * 40 + "]" * 40), "nest"),
        (("estimator",), "Other", "'Other'"),
        (("settings", "colour"), 1, "colour"),
    ],
)
def test_a_wrong_field_is_named(place, value, message, path):
    path.write_text(edited(place, value))
    with pytest.raises(ValueError, match=re.escape(message)) as refusal:
        tinyevo.load(path)
    assert path.name in str(refusal.value)


@pytest.mark.parametrize(
    "data",
    [b"", b"a,b\n1,2\n", b"[]", b"\x80\x04\x95", TEXT[:900].encode(), b'{"notes":' + b"[" * 10**5],
    ids=["empty", "table", "list", "pickle", "cut short", "deep"],
)
def test_other_files_are_refused(data, path):
    path.write_bytes(data)
    with pytest.raises(ValueError, match="not a tinyevo model file"):
        load_model(path)


def test_a_model_past_the_limit_is_neither_written_nor_read(monkeypatch, tmp_path):
    model = load_model(FIXTURES / "format-1-rbf.json")
    monkeypatch.setattr(file, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="1,000"):
        load_model(FIXTURES / "format-1-rbf.json")
    with pytest.raises(ValueError, match="1,000"):
        save_model(model, tmp_path / "model.json")


def places_in(value, place=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*place, key)
            yield from places_in(item, (*place, key))


def assert_refused_or_usable(path):
    try:
        model = tinyevo.load(path)
    except ValueError as error:
        assert path.name in str(error)
        return
    assert model.history_.ndim == 2
    raw = pd.DataFrame([[1.0] * model.n_features_in_]).to_numpy()
    for row in model.front_.index:
        network = model.select(row).network_
        assert network.predictor.probabilities(raw).sum() == pytest.approx(1)
    assert str(model.network_)
    model.save(path)
    assert load_model(path).front == model.model_.front


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 20) | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.sampled_from(list(places_in(json.loads(TEXT)))), VALUES | st.just(GONE))
def test_any_edit_is_refused_or_gives_a_usable_model(path, place, value):
    path.write_text(edited(place, value))
    assert_refused_or_usable(path)


@given(st.integers(0, len(TEXT)), st.integers(0, 3), st.binary(max_size=3))
def test_any_damage_is_refused_or_gives_a_usable_model(path, start, length, junk):
    data = TEXT.encode()
    path.write_bytes(data[:start] + junk + data[start + length :])
    assert_refused_or_usable(path)
