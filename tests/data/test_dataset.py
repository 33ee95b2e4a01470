import json
import subprocess
import sys
from datetime import time

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from pump_table import pump_text, pumps
from tinyevo.data import limits
from tinyevo.data.builtin import BUILTIN_NAMES, STAND_INS, load_builtin
from tinyevo.data.dataset import load_dataset
from tinyevo.data.schema import learn_encoding

SHAPES = {
    "iris": (150, 4, 3),
    "wine": (178, 13, 3),
    "wisconsin": (683, 9, 2),
    "bupa": (345, 6, 2),
    "glass": (214, 9, 6),
    "spiral": (194, 2, 2),
    "synthetic1": (300, 2, 2),
    "synthetic2": (450, 2, 2),
    "objects": (100, 7, 5),
}


@pytest.fixture
def labelled(save):
    def load(labels, **options):
        rows = "".join(f"{i % 7}.5,{label}\n" for i, label in enumerate(labels))
        return load_dataset(save("x,y\n" + rows), **options)

    return load


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_builtin_sets(name):
    data = load_dataset(name)
    assert (*data.X.shape, len(set(data.y))) == SHAPES[name]
    assert data.target == "class"
    assert ("stand-in" in data.lines[0]) == (name in STAND_INS)
    np.testing.assert_array_equal(data.X, load_builtin(name).iloc[:, :-1])


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_copies_are_scikit_learns(name):
    theirs, ours = getattr(datasets, f"load_{name}")(), load_builtin(name)
    np.testing.assert_array_equal(ours.iloc[:, :-1], theirs.data)
    assert ours["class"].tolist() == theirs.target_names[theirs.target].tolist()


def test_spiral():
    points = load_builtin("spiral").to_numpy()
    np.testing.assert_allclose(points[[0, 8, 96]], [[0, 6.5, 0], [6, 0, 0], [0, 0.5, 0]], atol=1e-9)
    np.testing.assert_array_equal(points[97:, :2], -points[:97, :2])


def test_heavy_libraries_stay_unimported():
    code = """if True:
        import sys, numpy
        from tinyevo.data.schema import learn_encoding
        learn_encoding(numpy.eye(3)).raw([[1, 2, 3]])
        assert "pandas" not in sys.modules
        import tinyevo.data.batches, tinyevo.data.dataset
        tinyevo.data.dataset.load_dataset("iris")
        assert "sklearn" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_unknown_source():
    with pytest.raises(FileNotFoundError, match=r"'pima'.*iris"):
        load_dataset("pima")


def test_decisions_are_told_and_are_json(save):
    data = load_dataset(save("Survey\n" + pump_text(";")), drop=["starts"])
    assert data.lines[0].endswith("table.csv: semicolon-separated text; 30 rows")
    assert data.lines[1:] == (
        "Skipped 1 row above the table, from 'Survey'.",
        "Target: 'state', with 2 classes: 'réglé', 'usé'",
        "Numbers: 'tilt', 'flow'",
        "Categories: 'seal'",
        "Left out 'starts', as asked.",
    )
    assert json.loads(json.dumps(data.decisions)) == data.decisions


def test_target_and_unlabelled_rows(save):
    data = load_dataset(save(pump_text()), "Seal")
    assert list(data.X.columns) == ["tilt", "flow", "starts", "state"]
    assert data.y.tolist() == pumps()["seal"].dropna().tolist()
    assert data.X["flow"].tolist() == pumps()["flow"].drop(9).tolist()
    assert "Left out 1 row without a label; the first is row 11." in data.lines
    assert any(line.startswith("'NA', 'None' count as classes") for line in data.lines)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["2", "4", "", "2.0", "NA"], [2, 4, 2]),
        (["TRUE", "false", "?"], [True, False]),
        (["01", "1"], ["01", "1"]),
        (["NA", "None"] * 3, ["NA", "None"] * 3),
        (["Yes", "yes ", "Yes", "No"], ["Yes", "Yes", "Yes", "No"]),
        (["10%", "20%", "NA"] * 2, ["10%", "20%"] * 2),
        (["0%", "100%"] * 2, ["0%", "100%"] * 2),
        (["08:30", "17:00"] * 2, ["08:30", "17:00"] * 2),
        (["1.1", "1.10", "2", ""] * 2, ["1.1", "1.10", "2"] * 2),
        (["1.0", "2.0"] * 2, [1, 2] * 2),
        (["WAHR", "FALSCH"], [True, False]),
        (list(range(50)) * 6, list(range(50)) * 6),
    ],
)
def test_labels(labelled, labels, expected):
    assert repr(labelled(labels).y.tolist()) == repr(expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1", "2.5", "3"], "looks continuous.*2.5 in row 3"),
        ([i % 13 / 2 for i in range(200)], "looks continuous"),
        ([i * i % 997 for i in range(60)], "looks continuous"),
        ([20 + i % 40 for i in range(900)] + [97], "looks continuous"),
        (["2024-01-01", "2024-01-02"], "dates"),
        (["a", "a", ""], "only one class"),
        (["", ""], "empty"),
        ([f"p{i}" for i in range(20)], "20 different values"),
        ([f"p{i}" for i in range(limits.MAX_CLASSES + 1)] * 2, "limit"),
    ],
)
def test_refused_targets(labelled, labels, message):
    with pytest.raises(ValueError, match=f"target 'y'.*{message}"):
        labelled(labels, target="y")


def test_fractions_can_be_declared_classes(labelled):
    assert labelled(["0.5", "1.5"], kinds={"y": "category"}).y.tolist() == ["0.5", "1.5"]


def test_groups(save):
    path = save("x,y,who\n1.5,a,ann\n2.5,b,bo\n3.5,a,ann\n4.5,b,\n5.5,b,\n")
    data = load_dataset(path, group="who")
    assert (list(data.X.columns), data.target) == (["x"], "y")
    assert data.groups.tolist() == [0, 1, 0, 2, 3]
    with pytest.raises(ValueError, match="both target and group"):
        load_dataset(path, "who", group="who")


def test_a_kept_identifier_reaches_the_network(save):
    data = load_dataset(save(pumps().to_csv(index_label="id")), keep=["id"])
    assert learn_encoding(data.X).inputs[0].name == "id"


def test_one_column(save):
    with pytest.raises(ValueError, match="no column but the target"):
        load_dataset(save("y\na\nb\na\n"))


def test_a_column_that_gives_no_input_is_not_listed_as_one(save):
    tickets = [f"PC {max(i, 5)}" for i in range(30)]
    data = load_dataset(save(pumps().assign(ticket=tickets).to_csv(index=False)), "state")
    assert "Categories: 'seal'" in data.lines
    assert data.lines[-1].startswith("Left out 'ticket': too few rows share a value")


def test_a_percentage_is_known_however_late_its_first_value(save):
    rows = [f"{f'{i % 90}%' if i > 3000 else ''},{i % 7},{'ab'[i % 2]}" for i in range(3100)]
    data = load_dataset(save("\n".join(["wet,n,y", *rows])))
    assert [column.kind for column in learn_encoding(data.X).columns] == ["percentage", "number"]


def test_a_format_s_own_times_of_day_are_known(tmp_path):
    columns = {"at": [time(7 * i % 24) for i in range(40)], "n": [5000, 9000] * 20}
    pd.DataFrame(columns | {"y": ["a", "b"] * 20}).to_parquet(tmp_path / "t.parquet")
    encoding = learn_encoding(load_dataset(tmp_path / "t.parquet").X)
    assert [column.kind for column in encoding.columns] == ["time", "number"]
