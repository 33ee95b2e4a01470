"""The reproductions, on a few runs."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from tinyevo import DENetClassifier, EMORBFNClassifier, load
from tinyevo.cli import main
from tinyevo.studies import load_results
from tinyevo.studies.papers import garro2012, lopez2010, published
from tinyevo.studies.papers.data import load_sets, notes_on


@pytest.fixture(scope="module")
def garro(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garro")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(garro2012, "DENetClassifier", lambda **_: DENetClassifier(max_generations=5))
        sets = load_sets(["spiral", "synthetic1"], None)
        return garro2012.reproduce(sets, folder, sensitivity=True, repeats=2, n_jobs=1), folder


def test_table_4_sets_the_paper_beside_ours_but_never_beside_a_stand_in(garro):
    summary, folder = garro
    runs = load_results(folder / "paper").table.query("data == 'spiral' and method == 'DE'")
    scores = 100 * runs["weighted_recognition"]
    cells = summary.tables["table-4"].cells.set_index("data")
    assert cells["DE"]["spiral"] == f"{scores.mean():.2f} ± {scores.std():.1f} (66.62)"
    assert cells["DE"]["mean"] == f"{scores.mean():.2f} (66.62)"
    assert cells["LM 1"]["spiral"].endswith("(50.92)")
    extremes = summary.tables["worst-and-best"].cells
    assert extremes["worst"][0] == f"{scores.min():.2f} (57.66)"
    for name in ("table-2", "table-3", "table-4", "worst-and-best"):
        values = summary.tables[name].values
        assert values["paper"].isna().tolist() == (values["data"] == "synthetic1").tolist()


def test_table_3_counts_the_winners_neurons(garro):
    summary, folder = garro
    paths = load_results(folder / "paper").table.query("data == 'spiral'")["model"].dropna()
    nodes = [node for path in paths for node in load(folder / "paper" / path).network_.nodes]
    counts = summary.tables["table-3"].values.query("data == 'spiral'").set_index("function")
    assert counts["count"].sum() == len(nodes)
    assert counts.loc["SN"].tolist()[1:] == [sum(node.transfer == "sine" for node in nodes), 41]


def test_table_2_holds_the_best_of_72_settings(garro):
    summary, folder = garro
    runs = load_results(folder / "sensitivity").table.query("data == 'spiral'")
    assert runs["setting"].nunique() == 72
    means = runs.groupby(["param_fitness", "setting"])["weighted_recognition"].mean()
    best = summary.tables["table-2"].values.query("data == 'spiral'")
    assert best["error"].tolist() == pytest.approx([1 - means["F1"].max(), 1 - means["F2"].max()])
    assert "the paper's choice" in summary.tables["table-2-overall"].cells["which"].tolist()


def test_the_fair_comparison_has_identical_splits_and_logistic_regression(garro):
    runs = load_results(garro[1] / "same-splits").table
    assert {"DE", "LM 1", "logistic"} < set(runs["method"])
    assert (runs.groupby("repeat")["split"].nunique() == 1).all()


def test_garros_figures_are_saved(garro):
    summary, folder = garro
    summary.save(folder)
    names = {path.stem for path in (folder / "figures").glob("*.png")}
    assert names == {"error-curves", "run-scores", "networks-spiral", "networks-synthetic1"}
    assert "pima was left out" in (folder / "summary.md").read_text("utf-8")


def test_lopez_counts_the_runs_behind_each_mean(tmp_path, monkeypatch):
    monkeypatch.setattr(
        lopez2010, "EMORBFNClassifier", partial(EMORBFNClassifier, max_generations=50)
    )
    summary = lopez2010.reproduce(load_sets(["wine"], None), tmp_path, repeats=1, n_jobs=1)
    summary.save(tmp_path)
    values = summary.tables["table-4"].values.set_index(["method", "equivalence", "n_units"])
    assert values.loc["elitist", "runs"].tolist() == [10] * 20
    assert values.loc["basic", "runs"].min() < 10
    fronts = pd.read_csv(tmp_path / "fronts.csv")
    own = fronts.query("method == 'basic' and setting == 'equivalence=closest' and n_units == 5")
    assert values.loc["basic", "closest", 5].tolist()[1:] == pytest.approx(
        [len(own), own["accuracy"].mean(), own["accuracy"].std(), 0.9333]
    )
    assert summary.tables["over-sizes"].cells["ours"].astype(float).min() > 94
    assert (tmp_path / "figures" / "accuracy-against-size.png").exists()


def test_published_figures_add_up_to_their_known_means():
    assert round(np.mean([row[-1] for row in published.GARRO_RECOGNITION.values()]), 2) == 80.69
    means = [round(np.mean(rows["elitist"]), 2) for rows in published.LOPEZ_ACCURACY.values()]
    assert means == [75.61, 96.71, 95.01]


def test_pima_comes_from_the_users_folder_and_must_have_its_shape(tmp_path):
    assert list(load_sets(lopez2010.SETS, None)) == ["wisconsin", "wine"]
    made_up = pd.DataFrame(np.random.default_rng(0).random((768, 8))).add_prefix("x")
    made_up["Outcome"] = np.arange(768) % 2
    made_up.to_csv(tmp_path / "pima.csv", index=False)
    sets = load_sets(lopez2010.SETS, tmp_path)
    assert list(sets) == list(lopez2010.SETS) and notes_on(sets) == []
    made_up[:532].to_csv(tmp_path / "pima.csv", index=False)
    with pytest.raises(ValueError, match="532 rows"):
        load_sets(lopez2010.SETS, tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("garro", "not 'garro'"),
        ("lopez2010 --sensitivity", "belongs to garro2012"),
        ("lopez2010 --data .", "holds pima.csv"),
    ],
)
def test_mistakes_in_the_command(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exit:
        main(["reproduce", "-o", "out", *arguments.split()])
    assert exit.value.code == 2
    assert message in capsys.readouterr().err
