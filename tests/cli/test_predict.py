import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinyevo
from quick import blobs, make


@pytest.fixture
def model(run, plant):
    run("fit plant.csv --method emorbfn --max-generations 5 -o model.json")
    return tinyevo.load("model.json")


def read(text):
    return pd.read_csv(io.StringIO(text))


def test_columns_are_found_by_name_and_rows_keep_their_order(run, plant, model):
    new = plant.drop(columns=["fault", "id"]).iloc[::-1, ::-1].assign(note="x")
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    table = read(run("predict model.json new.csv --probabilities").out)
    assert list(table) == ["fault", "p(ok)", "p(worn)"]
    assert (table["fault"] == model.predict(new)).all()
    np.testing.assert_allclose(table.iloc[:, 1:], model.predict_proba(new), rtol=1e-10)


def test_a_file_of_many_batches_gives_every_row_once(run, plant, model):
    long = plant.sample(250_000, replace=True, random_state=0)
    long.to_csv("long.csv", index=False)
    assert run("predict model.json long.csv -o out.csv").out == ""
    assert (pd.read_csv("out.csv")["fault"].to_numpy() == model.predict(long)).all()


def test_any_network_of_the_front_can_be_used(run, plant, model):
    for option, chosen in (
        ("--row 6", model.select(6)),
        ("--max-parameters 20", model.select(max_parameters=20)),
    ):
        table = read(run(f"predict model.json plant.csv --probabilities {option}").out)
        np.testing.assert_allclose(table["p(ok)"], chosen.predict_proba(plant)[:, 0], rtol=1e-10)


def test_a_new_category_is_mentioned_apart_from_the_result(run, plant, model):
    plant.assign(line="west").to_csv("new.csv", index=False)
    printed = run("predict model.json new.csv")
    assert "'west'" in printed.err
    assert printed.err.count("\n") == 1
    assert len(read(printed.out)) == len(plant)


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_row_of_missing_values_keeps_its_place(run, plant, model, name):
    new = plant[["heat", "line", "flow"]].drop([0, 5, 6]).reindex(plant.index)
    (new.to_csv if name.endswith("csv") else new.to_excel)(name, index=False)
    table = read(run(f"predict model.json {name} --probabilities").out)
    np.testing.assert_allclose(table.iloc[:, 1:], model.predict_proba(new), rtol=1e-10)


def test_labels_stay_text(run):
    labels = ["=1+1", "@sum", "-2+x", 'a"b,c', "two\nlines", "温度", "-1", "+", "<=50K", "007"]
    X, y = blobs(n_rows=100, n_columns=10, n_classes=10, spread=0.1)
    X = pd.DataFrame(X).add_prefix("c")
    X.to_csv("rows.csv", index=False)
    make("lm", hidden_layer_sizes=()).fit(X, np.array(labels)[y]).save("model.json")

    def predicted(*options):
        printed = run("predict model.json rows.csv", *options).out
        return [cell for (cell,) in csv.reader(io.StringIO(printed))][:11]

    assert predicted() == ["prediction", "'=1+1", "'@sum", "'-2+x", *labels[3:]]
    assert predicted("--verbatim") == ["prediction", *labels]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plant.csv plant.csv", "not a tinyevo model file"),
        ("absent.json plant.csv", "absent.json"),
        ("model.json iris", "'heat'"),
        ("model.json plant.csv --row 7", "rows 0 to 6"),
        ("model.json plant.csv --max-parameters 1", "the smallest has"),
        ("model.json plant.csv -o plant.csv", "overwrite the input"),
        ("model.json plant.csv -o out.xlsx", "CSV"),
    ],
)
def test_a_mistake_is_one_message(arguments, message, run, model):
    printed = run(f"predict {arguments}", status=2)
    assert printed.out == ""
    assert message in printed.err
    assert printed.err.count("\n") == 1


def test_a_bad_row_leaves_the_earlier_output(run, plant, model):
    Path("out.csv").write_text("earlier")
    Path("new.csv").write_text("heat,line,flow\n61,east,5\nwarm,east,5\n")
    assert "'warm'" in run("predict model.json new.csv -o out.csv", status=2).err
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        ("--help", {"numpy", "pandas", "rich"}),
        ("predict model.json plant.csv", {"sklearn", "scipy", "matplotlib"}),
    ],
)
def test_quick_commands_leave_slow_imports_alone(arguments, heavy, model):
    command = [sys.executable, "-X", "importtime", "-m", "tinyevo", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & heavy
