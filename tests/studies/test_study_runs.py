"""Splits, scores and failures of a study's runs."""

import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from quick import blobs, make, table
from study_aids import Probe, without_timings
from tinyevo import load
from tinyevo.data.dataset import load_dataset
from tinyevo.studies import (
    Garro2012,
    Holdout,
    KFold,
    Lopez2010,
    Method,
    Study,
    run_study,
    summarize,
)


def run(folder, data, methods, protocol, **options):
    return run_study(Study(data, methods, protocol, **options), folder, n_jobs=1)


@pytest.mark.parametrize("protocol", [Holdout(3), KFold(repeats=2, folds=3)])
def test_methods_get_identical_splits_and_repeats_get_new_ones(tmp_path, protocol):
    methods = {"de": make("de"), "lm": make("lm"), "other": LogisticRegression()}
    runs = run(tmp_path, ["iris"], methods, protocol).table
    assert (runs["status"] == "ok").all()
    assert (runs.groupby(["repeat", "fold"])["split"].nunique() == 1).all()
    assert runs["split"].nunique() == protocol.repeats * protocol.n_folds


def test_the_papers_protocols():
    wine = load_dataset("wine")
    for method, sizes in (("de", [59, 58, 61]), ("lm", [71, 18, 89])):
        split = Garro2012().split(wine, 0, 0, make(method))
        parts = [split.training, split.validation, split.test]
        assert list(map(len, parts)) == sizes
        assert sorted(np.concatenate(parts)) == list(range(178))
    assert (Garro2012().repeats, Lopez2010().repeats, Lopez2010().n_folds) == (30, 5, 10)


def test_a_row_holds_what_its_kept_model_shows(tmp_path):
    study = Study(["glass"], {"de": Method(make("de"), keep_models=True)}, Garro2012(1))
    [row] = run_study(study, tmp_path, n_jobs=1).table.itertuples()
    model, glass = load(tmp_path / row.model), study.data["glass"]
    split = study.protocol.split(glass, next(study.runs()).split_seed, 0, model)
    (X, y), (X_val, y_val), (X_test, y_test) = (
        (glass.X.iloc[rows], glass.y[rows])
        for rows in (split.training, split.validation, split.test)
    )
    assert make("de").fit(X, y, X_val=X_val, y_val=y_val).network_ == model.network_
    assert row.accuracy == model.score(X_test, y_test)
    assert row.balanced_accuracy == pytest.approx(
        balanced_accuracy_score(y_test, model.predict(X_test))
    )
    assert row.weighted_recognition == pytest.approx(0.4 * model.score(X, y) + 0.6 * row.accuracy)
    assert (row.size, row.evaluations) == (model.n_parameters_, model.n_evaluations_)
    assert row.seed == 0, "a random_state that was set stays"
    assert "tinyevo" in row.versions and "scikit-learn" in row.versions


def test_fronts_hold_each_networks_test_accuracy(tmp_path):
    study = Study(["wine"], {"rbf": Method(make("emorbfn"), keep_models=True)}, Holdout(1))
    results, wine = run_study(study, tmp_path, n_jobs=1), study.data["wine"]
    model = load(tmp_path / results.table["model"][0])
    test = study.protocol.split(wine, next(study.runs()).split_seed, 0, model).test
    expected = [model.select(row).score(wine.X.iloc[test], wine.y[test]) for row in range(10)]
    assert results.fronts["accuracy"].tolist() == expected
    assert results.fronts["size"].tolist() == model.front_["n_parameters"].tolist()


def test_the_encoding_is_learned_inside_each_split(tmp_path):
    X, y = blobs(40)
    frame = pd.DataFrame(X).assign(colour=["red", "green", None, "red"] * 10)
    frame.iloc[::7, 0] = np.nan
    Probe.fits.clear()
    methods = {"encoded": Probe(), "plain": Method(Probe(), encode=False)}
    run(tmp_path, {"mixed": (frame, y)}, methods, Holdout(2))
    for encoded in Probe.fits[::2]:
        assert np.isfinite(encoded).all()
        np.testing.assert_allclose(encoded[:, 1:3].mean(axis=0), 0, atol=1e-6)
    assert [list(plain.columns) for plain in Probe.fits[1::2]] == [list(frame.columns)] * 2


def test_groups_stay_on_one_side(tmp_path):
    X, y = table()
    X.assign(plot=np.arange(150) % 15, kind=y).to_csv(tmp_path / "plots.csv", index=False)
    plots = load_dataset(tmp_path / "plots.csv", group="plot")
    for protocol in (Holdout(), KFold(folds=3)):
        split = protocol.split(plots, 0, 0, None)
        assert not set(plots.groups[split.training]) & set(plots.groups[split.test])
    with pytest.raises(ValueError, match=r"data\.plots: .*groups"):
        Study({"plots": plots}, {"p": Probe()}, Garro2012())


def test_seeds_reach_into_a_pipeline_and_follow_the_studys(tmp_path):
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(1, max_depth=2))
    methods = {"forest": Method(forest, {"randomforestclassifier__max_features": [1, 2]})}
    first, again, other = (
        without_timings(run(tmp_path / name, ["bupa"], methods, Holdout(3), seed=seed).table)
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    pd.testing.assert_frame_equal(first, again)
    assert not set(first["seed"]) & set(other["seed"])
    assert not set(first["split"]) & set(other["split"])
    assert first["param_randomforestclassifier__max_features"].tolist() == [1, 1, 1, 2, 2, 2]


def test_arrays_and_both_kinds_of_frame_give_one_result(tmp_path):
    import polars as pl

    X, y = table()
    data = {"pandas": (X, y), "array": (X.to_numpy(), list(y)), "polars": (pl.from_pandas(X), y)}
    runs = run(tmp_path, data, {"logistic": LogisticRegression()}, Holdout(1)).table
    assert runs["accuracy"].nunique() == 1
    assert runs["size"].tolist() == [15] * 3


def test_a_failed_run_is_recorded_and_the_rest_go_on(tmp_path):
    results = run(tmp_path, ["iris", "wine"], {"bad": Probe("raise"), "good": Probe()}, Holdout(2))
    runs = results.table
    assert runs["status"].tolist() == ["failed", "failed", "ok", "ok"] * 2
    assert runs["error"][0] == "RuntimeError: out of luck"
    summary = summarize(results)
    assert summary.n_failed == 4
    assert "4 of 8 runs failed" in str(summary) and "out of luck" in str(summary)


def test_a_run_that_kills_its_worker_fails_alone(tmp_path):
    study = Study(["iris"], {"p": Method(Probe(), {"mishap": [None, "die", ""]})}, Holdout(1))
    runs = run_study(study, tmp_path, n_jobs=2).table
    assert runs["status"].tolist() == ["ok", "failed", "ok"]
    assert "worker process died" in runs["error"][1]


def test_a_warning_of_many_runs_is_given_once(tmp_path):
    with pytest.warns(UserWarning) as caught:
        run(tmp_path, ["iris"], {"p": Probe("warn")}, Holdout(3))
    assert [str(warning.message) for warning in caught] == ["p on iris: not converged"]


def test_a_fit_that_swallows_ctrl_c_stops_the_study_and_is_not_stored(tmp_path):
    # A shell starts background jobs with the signal ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path, ["iris"], {"a": Probe(), "b": Probe("swallow Ctrl-C")}, Holdout(2))
    finally:
        signal.signal(signal.SIGINT, usual)
    assert pd.read_csv(tmp_path / "results.csv")["method"].tolist() == ["a"]
