import html
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from report.specimens import Maker, front, labelled_table, numbers
from tinyevo.cli import main
from tinyevo.data.builtin import load_builtin
from tinyevo.model.file import load_model, save_model
from tinyevo.model.model import Candidate
from tinyevo.report import write_report


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(arguments))
    return stopped.value.code


def words(*data, model="m.json"):
    assert run("report", model, *data, "-o", "r.html") == 0
    page = Path("r.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub("<.*?>", " ", page)).split())


def fit(*options):
    load_builtin("iris").to_csv("flowers.csv", index=False)
    quick = ["--method", "de", "--max-generations", "5"]
    assert run("fit", "flowers.csv", *quick, *options, "-o", "m.json") == 0
    return load_model("m.json")


def test_each_saved_score_says_which_rows_it_comes_from():
    model = fit()
    scores, split = model.front[0].scores, model.notes["holdout"]
    text = words()
    assert (
        f"Held-out accuracy {scores['test_accuracy']:.1%} On the {split['n_test']} rows held out"
        in text
    )
    assert (
        f"Training accuracy {1 - scores['train_error']:.1%} On the {split['n_train']} rows that"
        in text
    )
    assert "Confusions" not in text


def test_of_the_table_it_was_fitted_on_only_the_held_out_rows_are_used():
    n_test = fit("--seed", "3", "--test-share", "0.4").notes["holdout"]["n_test"]
    text = words("flowers.csv")
    assert f"On the {n_test} held-out rows of flowers.csv." in text
    assert "given rows" not in text


def test_a_table_that_has_changed_is_not_called_held_out():
    fit()
    table = load_builtin("iris")
    table.assign(**{"class": table["class"].to_numpy()[::-1]}).to_csv("flowers.csv", index=False)
    text = words("flowers.csv")
    assert "the 150 labelled rows of flowers.csv, which may include rows used for fitting" in text
    assert "held-out rows of" not in text


def test_a_refitted_model_claims_no_held_out_score_of_its_own():
    accuracy = fit("--refit").notes["holdout"]["accuracy"]
    text = words("flowers.csv")
    assert re.search(rf"An earlier fit on \d+ rows scored {accuracy:.1%}", text)
    assert "Held-out accuracy" not in text
    assert "held-out rows of" not in text


def test_rows_without_labels_give_importances_only(capsys):
    fit()
    load_builtin("iris").drop(columns="class").to_csv("new.csv", index=False)
    text = words("new.csv")
    assert "answers that change when the column is shuffled, on draws from the 150 rows" in text
    assert "Confusions" not in text
    assert "no labels" in capsys.readouterr().err


def test_the_export_commands_run_and_export_their_own_row():
    name = "-it's my model.json"
    save_model(front(numbers(4), sizes=[0, 2]), name)
    words(model=f"./{name}")
    commands = re.findall("<code>tinyevo (.*?)</code>", Path("r.html").read_text(encoding="utf-8"))
    assert len(commands) == 6
    for index, command in enumerate(map(html.unescape, commands)):
        *arguments, output = shlex.split(command)
        assert run(*arguments, output) == 0
        copied = Path(output).read_bytes()
        options = ["--integer"] * ("--integer" in arguments)
        assert run("export", f"./{name}", "--row", str(index // 3), *options, "-o", output) == 0
        assert Path(output).read_bytes() == copied


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.json", "-o", "r.html"], "none.json"),
        (["m.json", "none.csv", "-o", "r.html"], "none.csv"),
        (["m.json", "-o", "m.json"], "m.json"),
        (["m.json", "-o", "r.pdf"], "r.pdf"),
        (["m.json", "-o", "none/r.html"], "none"),
    ],
)
def test_a_mistake_is_one_message_and_loses_nothing(arguments, message, capsys):
    save_model(front(numbers(2)), "m.json")
    Path("r.html").write_text("earlier")
    assert run("report", *arguments) == 2
    assert message in capsys.readouterr().err
    assert Path("r.html").read_text() == "earlier"
    assert len(load_model("m.json").front) == 6


@pytest.mark.parametrize("junk", [None, "text", [1], {"n_test": "x", "accuracy": [], "refit": 1}])
def test_notes_of_any_shape_are_harmless(junk):
    notes = dict.fromkeys(["n_rows", "holdout", "cv", "source"], junk)
    save_model(front(numbers(2), notes=notes), "m.json")
    assert "On the rows that it was fitted on" in words()


def test_many_classes_get_a_list_of_mistakes_and_many_columns_a_short_table():
    model = front(numbers(60), range(20), sizes=[4])
    write_report(model, "r.html", *labelled_table(model.network))
    page = Path("r.html").read_text(encoding="utf-8")
    assert "The commonest mistakes" in page
    assert f"And {len(model.network.used_columns) - 30} more" in page


def test_a_front_of_25_networks_is_under_2_mb():
    encoding, sizes = numbers(40), [round(1.195**row) for row in range(25)]
    makers = [Maker(encoding, range(6), seed=row) for row in range(25)]
    networks = [
        m.scaled_rbf(n, 0.4) if n % 2 else m.sparse(n) for m, n in zip(makers, sizes, strict=True)
    ]
    networks.sort(key=lambda network: network.n_parameters)
    assert networks[-1].n_parameters > 1400
    rows = tuple(Candidate(network, {"train_error": 0.1}) for network in networks)
    write_report(replace(front(encoding), front=rows), "r.html", *labelled_table(networks[-1]))
    assert Path("r.html").stat().st_size < 2_000_000


def test_the_report_imports_neither_matplotlib_nor_scikit_learn():
    fit()
    code = (
        "import atexit, sys; from tinyevo.cli import main;"
        "atexit.register(lambda: print({'matplotlib', 'sklearn'} & sys.modules.keys()));"
        "main(['report', 'm.json', 'flowers.csv', '-o', 'r.html'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")
