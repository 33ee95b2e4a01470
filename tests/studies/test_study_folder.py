"""Resuming a study, and refusing to mix two."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from quick import blobs, make
from study_aids import Probe, without_timings
from tinyevo.studies import Holdout, KFold, Method, Study, load_results, run_study, summarize

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1"


def run(folder, **changes):
    plan = {
        "data": {"blobs": blobs()},
        "methods": {"p": Method(Probe(), {"pause": [0.0, 1e-9]})},
        "protocol": Holdout(3),
    }
    Probe.fits.clear()
    return without_timings(run_study(Study(**plan | changes), folder, n_jobs=1).table)


def test_a_finished_study_runs_nothing_again(tmp_path):
    first = run(tmp_path)
    pd.testing.assert_frame_equal(run(tmp_path, metric="balanced_accuracy"), first)
    assert Probe.fits == []


def test_only_the_runs_lost_with_a_torn_line_are_done_again(tmp_path):
    whole, journal = run(tmp_path), tmp_path / "runs.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[:4]) + lines[4][:50])
    assert len(load_results(tmp_path).table) == 4
    pd.testing.assert_frame_equal(run(tmp_path), whole)
    assert len(Probe.fits) == 2


def test_failed_runs_are_tried_again(tmp_path, monkeypatch):
    methods = {"p": Probe(mishap="BAD_DAY")}
    monkeypatch.setenv("BAD_DAY", "1")
    assert run(tmp_path, methods=methods)["status"].tolist() == ["failed"] * 3
    monkeypatch.delenv("BAD_DAY")
    assert run(tmp_path, methods=methods)["status"].tolist() == ["ok"] * 3


def test_data_sets_and_methods_may_be_added(tmp_path):
    larger = {
        "data": {"iris": "iris", "blobs": blobs()},
        "methods": {"q": Probe(), "p": Method(Probe(), {"pause": [0.0, 1e-9]})},
    }
    fresh = run(tmp_path / "fresh", **larger)
    run(tmp_path / "grown")
    pd.testing.assert_frame_equal(run(tmp_path / "grown", **larger), fresh)
    assert len(Probe.fits) == 18 - 6


def one_cell_changed():
    X, y = blobs()
    X[50, 1] += 1e-9
    return X, y


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"protocol": Holdout(3, 0.3)}, "protocol.test_size"),
        ({"protocol": KFold(3)}, "protocol.kind"),
        ({"data": {"blobs": one_cell_changed()}}, "data.blobs"),
        ({"data": {"blobs": (blobs()[0], blobs()[1][::-1])}}, "data.blobs"),
        ({"data": ["iris"]}, "data.blobs"),
        ({"methods": {"p": Method(Probe(), {"pause": [0.0]})}}, "methods.p.settings.*pause=1e-09"),
        ({"methods": {"p": Method(Probe(""), {"pause": [0.0, 1e-9]})}}, "p.parameters.mishap"),
        ({"methods": {"p": LogisticRegression()}}, "methods.p.estimator"),
        ({"methods": {"renamed": Probe()}}, "methods.p"),
    ],
)
def test_other_data_or_settings_are_refused_and_nothing_is_lost(tmp_path, change, key):
    run(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=f"other data or settings: .*{key}"):
        run(tmp_path, **change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["results.csv", "tables/means.csv", "figures/a.png"])
def test_somebody_elses_results_are_not_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=f"holds '{name.partition('/')[0]}'"):
        run(tmp_path)
    assert (tmp_path / name).read_text("utf-8") == "mine"


def test_data_among_a_studys_own_outputs_are_refused(tmp_path):
    run(tmp_path)
    (tmp_path / "tables").mkdir()
    X, y = blobs()
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(path := tmp_path / "tables/means.csv", index=False)
    with pytest.raises(ValueError, match=r"overwrite the data in .*means\.csv"):
        run(tmp_path, data={"blobs": blobs(), "more": path})


@pytest.mark.parametrize(
    ("before", "after", "n_fits"),
    [
        ({"q": Probe("raise")}, {"q": Probe()}, 3),
        ({"q": Probe("raise")}, {}, 0),
        (*({"q": Method(Probe(), {"mishap": ["", last]})} for last in ("raise", None)), 3),
    ],
)
def test_what_only_failed_may_be_corrected_or_removed(tmp_path, before, after, n_fits):
    fresh = run(tmp_path / "fresh", methods={"p": Probe()} | after)
    run(tmp_path / "mended", methods={"p": Probe()} | before)
    pd.testing.assert_frame_equal(run(tmp_path / "mended", methods={"p": Probe()} | after), fresh)
    assert len(Probe.fits) == n_fits


def test_4_is_4_point_0_except_where_a_count_differs_from_a_share(tmp_path):
    def methods(number, max_features=1.0):
        de = Method(make("de", weight_bound=number(4)), {"crossover": [0.5, number(1)]})
        return {"de": de, "tree": DecisionTreeClassifier(max_features=max_features)}

    run(tmp_path, methods=methods(float))
    journal = (tmp_path / "runs.jsonl").read_bytes()
    assert len(run(tmp_path, methods=methods(int))) == 9
    assert (tmp_path / "runs.jsonl").read_bytes() == journal
    with pytest.raises(ValueError, match=r"max_features was 1\.0 and is now 1\."):
        run(tmp_path, methods=methods(int, 1))


def test_results_of_version_1_still_open():
    results = load_results(VERSION_1)
    assert results.table["status"].tolist() == ["ok"] * 4 + ["failed"] * 2
    assert results.table["param_elitism"].tolist()[:4] == [True, True, False, False]
    assert results.fronts["n_units"].tolist()[:2] == [3, 4]
    assert "hypervolume" in summarize(results).tables


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:40], "damaged"),
        (lambda text: "[]", "does not describe"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "Upgrade"),
        (lambda text: json.dumps(json.loads(text) | {"methods": {"a": 1}}), "damaged"),
    ],
)
def test_a_damaged_or_newer_folder_gets_a_clear_message(tmp_path, spoil, message):
    manifest = shutil.copytree(VERSION_1, tmp_path / "copy") / "study.json"
    manifest.write_text(spoil(manifest.read_text("utf-8")))
    with pytest.raises(ValueError, match=message):
        load_results(manifest.parent)
