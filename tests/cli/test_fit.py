import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tinyevo
from quick import every_method, posix_only, table
from tinyevo.cli.trial import Trial
from tinyevo.data.splits import holdout

QUICK = {
    "tiny": "--max-generations 2",
    "de": "--method de --max-generations 20",
    "emorbfn": "--method emorbfn --max-generations 5",
    "gd": "--method gd --set max_epochs=100",
    "lm": "--method lm --set max_epochs=10 --set hidden_layer_sizes=3,2",
}
DE, EMORBFN = QUICK["de"], QUICK["emorbfn"]


@every_method
def test_the_score_is_the_saved_models_on_unseen_rows(method, run, plant):
    result = json.loads(run(f"fit plant.csv {QUICK[method]} --json -o model.json").out)
    model = tinyevo.load("model.json")
    train, test = holdout(plant["fault"])
    held_out = plant.iloc[test]
    assert (result["method"], result["target"]) == (method, "fault")
    assert (result["n_rows"], result["n_test"], result["classes"]) == (160, 40, ["ok", "worn"])
    assert result["test_accuracy"] == model.score(held_out, held_out["fault"]) > 0.7
    assert result["n_parameters"] == model.n_parameters_
    flow = next(column for column in model.network_.encoding.columns if column.name == "flow")
    assert flow.fill == np.sort(plant["flow"].iloc[train])[59]


def test_the_summary_has_the_decisions_the_network_and_the_baseline(run, plant):
    printed = run(f"fit plant.csv {DE} -o model.json")
    model = tinyevo.load("model.json")
    for part in ("'fault'", "'id'", str(model.network_), f"{model.n_parameters_} parameters"):
        assert part in printed.out
    assert "on 40 unseen rows (logistic regression: " in printed.out
    assert printed.err == ""


def test_the_baseline_is_logistic_regression_on_the_same_split(run):
    X, y = table("bupa")
    train, test = holdout(y, seed=3)
    baseline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X.iloc[train], y[train])
    result = json.loads(run(f"fit bupa {DE} --seed 3 --json").out)
    assert result["baseline_accuracy"] == pytest.approx(baseline.score(X.iloc[test], y[test]))


@every_method
def test_held_out_rows_change_nothing_that_is_fitted(method, run, plant, monkeypatch):
    train, test = holdout(plant["fault"])
    monkeypatch.setattr("tinyevo.cli.trial.holdout", lambda *arguments: (train, test))
    run(f"fit plant.csv {QUICK[method]} -o first.json")
    plant.loc[test, "fault"] = np.random.default_rng(0).permutation(plant.loc[test, "fault"])
    plant.loc[test, "flow"] += 100
    plant.to_csv("plant.csv", index=False)
    run(f"fit plant.csv {QUICK[method]} -o second.json")
    first, second = (tinyevo.load(name).model_ for name in ("first.json", "second.json"))
    assert [row.network for row in first.front] == [row.network for row in second.front]
    assert (first.chosen, first.history) == (second.chosen, second.history)
    assert first.notes["holdout"]["accuracy"] > second.notes["holdout"]["accuracy"]


@pytest.mark.parametrize("method", ["emorbfn", "tiny"])
def test_the_front_has_a_held_out_score_for_each_size_and_keeps_to_a_limit(method, run):
    printed = run(f"fit iris {QUICK[method]} --max-parameters 33 -o model.json").out
    assert "optimistic" in printed
    assert printed.count("<- chosen") == 1
    model, (X, y) = tinyevo.load("model.json"), table()
    assert model.n_parameters_ <= 33
    test = holdout(y)[1]
    for row, accuracy in model.front_["test_accuracy"].items():
        assert accuracy == model.select(row).score(X.iloc[test], y[test])
        assert f"{accuracy:.1%}" in printed


def test_it_says_when_a_linear_model_is_enough(run):
    printed = run(f"fit wisconsin {QUICK['tiny']} --set transfer_functions=linear").out
    assert "A linear model is enough" in printed


def test_refit_saves_a_fit_on_all_rows_and_says_whose_the_score_is(run):
    scored = json.loads(run(f"fit wine {EMORBFN} --json").out)
    printed = run(f"fit wine {EMORBFN} --refit -o model.json").out
    assert f"{scored['test_accuracy']:.1%}" in printed
    assert "no held-out score of its own" in printed
    model = tinyevo.load("model.json")
    assert "test_accuracy" not in model.front_
    assert model.network_ == tinyevo.load("model.json").fit(*table("wine")).network_


def test_cross_validation_adds_a_score_and_leaves_the_model_as_it_is(run, plant):
    plain = json.loads(run(f"fit plant.csv {DE} --json").out)
    crossed = json.loads(run(f"fit plant.csv {DE} --cv 4 --json").out)
    assert crossed["cv"]["folds"] == 4
    assert crossed["cv"]["accuracy"] > 0.7
    assert crossed | {"cv": None} == plain


def test_a_class_of_one_row_does_not_shift_the_scores_of_the_others(run):
    X, y = table()
    X.assign(label=["a lone row", *y[1:]]).to_csv("rare.csv", index=False)
    assert json.loads(run(f"fit rare.csv {EMORBFN} --cv 3 --json").out)["cv"]["accuracy"] > 0.75


def test_groups_stay_on_one_side_of_every_split(run, plant, monkeypatch):
    plant.assign(batch=plant.index // 8).to_csv("plant.csv", index=False)
    fitted, fit = [], Trial._fit
    monkeypatch.setattr(Trial, "_fit", lambda *a: fitted.append(a[2]) or fit(*a))
    run(f"fit plant.csv --target fault --group batch --cv 3 {DE} -o model.json")
    assert len(fitted) == 4
    assert all(set(np.bincount(rows // 8)) <= {0, 8} for rows in fitted)
    assert "batch" not in tinyevo.load("model.json").feature_names_in_


def test_decisions_and_parameters_can_be_overridden(run, plant):
    plant.assign(flow=plant["flow"].round()).to_csv("plant.csv", index=False, sep="|")
    run(
        f"fit plant.csv {DE} --separator | --drop line --kind flow=category --balanced "
        "--set strategy=best/1/exp --set max_hidden=None --test-share 0.5 -o model.json"
    )
    model = tinyevo.load("model.json")
    names = [spec.name for spec in model.network_.encoding.inputs]
    assert names[0] == "heat" and all(name.startswith("flow=") for name in names[1:])
    assert (model.strategy, model.class_weight) == ("best/1/exp", "balanced")
    assert model.model_.notes["holdout"]["n_test"] == 80


def test_a_table_too_small_to_split_says_so(run):
    Path("two.csv").write_text("x,label\n1.5,a\n2.5,b\n")
    assert "accuracy on new rows is unknown" in run(f"fit two.csv {DE}").out
    assert json.loads(run(f"fit two.csv {DE} --json").out)["test_accuracy"] is None


def test_names_do_not_act_on_the_terminal(run, plant):
    plant["fault"] = plant["fault"].replace({"ok": "[red]\x1b[2J"})
    plant.rename(columns={"heat": "[/b]\x07温度"}).to_csv("plant.csv", index=False)
    printed = run(f"fit plant.csv {EMORBFN}")
    assert "[red]" in printed.out and "[/b]" in printed.out
    assert not set(printed.out + printed.err) & {"\x1b", "\x07"}


def test_a_size_that_emorbfn_cannot_reach_is_refused_before_the_search(run):
    line = "fit wine --method emorbfn --max-generations 1000000000 --max-parameters 5"
    assert "the smallest has 51" in run(line, status=2).err


def test_copies_of_training_rows_are_not_scored_as_unseen(run):
    generator = np.random.default_rng(0)
    rows = np.c_[generator.normal(size=(100, 5)), generator.integers(2, size=100)]
    np.savetxt("copies.csv", np.tile(rows, (3, 1)), "%.4g", ",", header="a,b,c,d,e,y", comments="")
    printed = run("fit copies.csv --method lm --cv 3 --json")
    assert "Copies: 200 rows" in printed.err
    summary = json.loads(printed.out)
    assert max(summary["test_accuracy"], summary["cv"]["accuracy"]) < 0.75  # the labels are random


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv"),
        ("plant.csv --target faults", "'faults'"),
        ("plant.csv --target flow", "continuous"),
        ("plant.csv -o plant.csv", "overwrite the input"),
        ("plant.csv -o absent/model.json", "absent/model.json"),
        ("plant.csv -o model.h", "should end in .json"),
        ("plant.csv -o .", "directory"),
        ("plant.csv --cv 1", "folds"),
        ("plant.csv --test-share 2", "2"),
        ("plant.csv --max-time -1", "-1"),
        ("plant.csv --max-parameters 9", "--max-parameters does not apply"),
        ("plant.csv --set colour=red", "'colour'"),
        ("plant.csv --set crossover=3", "crossover"),
        ("plant.csv --kind heat", "COLUMN=KIND"),
        ("plant.csv --header 1 --no-header", "not both"),
        ("plant.csv --checkpoint plant.csv", "is a file"),
    ],
)
def test_a_mistake_is_one_message_before_any_search(arguments, message, run, plant):
    before = Path("plant.csv").read_bytes()
    printed = run(f"fit {arguments} --method de --max-generations 1000000000 --json", status=2)
    assert printed.out == ""
    assert printed.err.count("tinyevo: error:") == 1
    assert message in printed.err.partition("tinyevo: error:")[2]
    assert Path("plant.csv").read_bytes() == before


def test_the_same_command_resumes_and_writes_the_same_file(run):
    run("fit iris --method de --max-generations 7 --checkpoint runs")
    assert "at generation 7" in run(f"fit iris {DE} --checkpoint runs -o resumed.json").out
    run(f"fit iris {DE} -o unbroken.json")
    assert Path("resumed.json").read_bytes() == Path("unbroken.json").read_bytes()


def test_ctrl_c_after_the_search_saves_its_model_under_a_new_name(run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trial, "_cross_validate", interrupt)
    Path("iris-interrupted.json").write_text("taken")
    printed = run(f"fit iris {DE} --cv 3 --refit", status=130)
    assert "iris-interrupted-2.json" in printed.err
    assert tinyevo.load("iris-interrupted-2.json").model_.notes["holdout"]["refit"] is False
    assert Path("iris-interrupted.json").read_text() == "taken"


@posix_only
def test_a_terminal_shows_the_time_left_and_ctrl_c_saves_the_best_so_far(tmp_path):
    import pty

    screen, terminal = pty.openpty()
    arguments = "fit wine --method de --max-generations 1000000000 --json -o model.json"
    process = subprocess.Popen(
        [sys.executable, "-m", "tinyevo", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    try:
        shown, deadline = b"", time.monotonic() + 120
        while b"left, generation" not in shown:
            assert time.monotonic() < deadline
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=120)[0])
    finally:
        process.kill()
        os.close(screen)
    assert (process.returncode, result["interrupted"]) == (130, True)
    assert tinyevo.load(tmp_path / "model.json").n_parameters_ == result["n_parameters"]
