import json
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest

from export.host import run_headers, run_onnx
from tinyevo import BackpropClassifier, DENetClassifier, EMORBFNClassifier, TinyNetClassifier
from tinyevo.cli import main
from tinyevo.data.builtin import load_builtin
from tinyevo.export.integer.formats import integer_arguments

IRIS = load_builtin("iris")
X, Y = IRIS.drop(columns="class"), IRIS["class"]
SEARCH = {"max_generations": 20, "random_state": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def fitted():
    return EMORBFNClassifier(**SEARCH).fit(X, Y)


@pytest.fixture
def command(fitted, tmp_path, monkeypatch, capsys):
    """Runs `tinyevo export model.json …`, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    fitted.save("model.json")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["export", "model.json", *arguments])
        return stop.value.code or 0, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    "model",
    [
        TinyNetClassifier(**SEARCH),
        DENetClassifier(**SEARCH),
        EMORBFNClassifier(**SEARCH),
        BackpropClassifier(max_epochs=20, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_estimator_ships_in_every_form(tmp_path, model):
    table = X.assign(side=np.where(X.iloc[:, 1] > 3, "wide", "slim"))
    table.iloc[::9, 2] = np.nan
    expected = model.fit(table, Y).predict(table)
    raw = model.network_.encoding.raw(table)
    single, fixed = model.export(tmp_path / "a.h"), model.export(tmp_path / "b.h", integer=True)
    jobs = [(single.path, np.float32(raw)), (fixed.path, integer_arguments(model.network_, raw))]
    (in_float, _), (in_integers, _) = run_headers(jobs)
    in_onnx, _ = run_onnx(model.export(tmp_path / "c.onnx").path, model.network_, raw)
    assert model.classes_[in_float].tolist() == in_onnx.tolist() == expected.tolist()
    assert np.mean(model.classes_[in_integers] == expected) >= 0.99


def test_the_command_writes_the_network_that_is_asked_for(command, fitted, tmp_path):
    (tmp_path / "expected").mkdir()
    smallest = fitted.select(0)
    expected = smallest.export("expected/m.h").path.read_text("utf-8")
    for choice in (["--row", "0"], ["--max-parameters", str(smallest.n_parameters_)]):
        status, printed = command("-o", "m.h", *choice)
        assert status == 0 and "m_predict(const float *x)" in printed
        assert (tmp_path / "m.h").read_text("utf-8") == expected


def test_an_integer_export_is_checked_on_the_file_given(command):
    IRIS.iloc[:40, ::-1].to_csv("rows.csv", index=False, sep="!")
    status, printed = command("rows.csv", "-o", "m.h", "--integer", "--separator", "!")
    assert status == 0 and "100% of the 40 rows given" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "m.c"], "must end in .h or .onnx"),
        (["-o", "m.onnx", "--integer"], "is a C header"),
        (["-o", "model.json"], "overwrite"),
        (["-o", "nowhere/m.h"], "nowhere"),
        (["-o", "m.h", "--row", "99"], "99"),
        (["wine", "-o", "m.h", "--integer"], "sepal"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(command, tmp_path, arguments, message):
    status, printed = command(*arguments)
    assert status == 2 and message in printed
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_a_missing_onnx_package_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    status, printed = command("-o", "m.onnx")
    assert status == 2 and "tinyevo[onnx]" in printed


def test_export_runs_without_scikit_learn(command):
    script = (
        "import sys; sys.modules['sklearn'] = None; from tinyevo.cli import main;"
        "main(['export', 'model.json', '-o', 'm.h', '--integer'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"Wrote m.h" in done.stdout


def test_units_and_renamed_inputs_are_told_from_the_fit_to_every_export(command, tmp_path, capsys):
    rows = [
        f"{7 * i % 100}%,{i % 24:02}:30,${i % 9},{'uv'[i % 2]},{'ab'[i % 24 > 9]}"
        for i in range(90)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["wet,clock,price,label,y", *rows]))
    with pytest.raises(SystemExit):
        main(["fit", "t.csv", "--method", "lm", "-o", "model.json"])
    printed = capsys.readouterr().out
    units = {"wet": "fraction (55% is 0.55)", "clock": "seconds since midnight"}
    assert all(f"Read as {unit}: '{name}'\n" in printed for name, unit in units.items())
    assert "0.55 for 55%: wet\n" in printed and "# In seconds since midnight: clock\n" in printed
    for arguments in (["m.h"], ["m.h", "--integer"], ["m.onnx"]):
        _, printed = command("-o", *arguments)
        for name, unit in units.items():
            assert f"Unit of '{name}': {unit}." in printed
            assert re.search(f'"{name}" +{re.escape(unit)}', (tmp_path / "m.h").read_text("utf-8"))
    exported = onnx.load("m.onnx")
    assert {note.key: json.loads(note.value) for note in exported.metadata_props}["units"] == units
    assert f"column 'label' is named {exported.graph.input[3].name!r}" in printed
