"""The study file and the `study` command."""

import pandas as pd
import pytest

from quick import table
from tinyevo.cli import main
from tinyevo.studies import Garro2012, KFold, read_study, run_study

DATA = 'data = ["iris"]\n'
METHOD = "[methods.lm]\n"
LOGISTIC = '[methods.m]\nestimator = "sklearn.linear_model.LogisticRegression"\n'


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as exit:
        main(list(map(str, arguments)))
    return exit.value.code, capsys.readouterr()


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "s.toml").write_bytes(text.encode(encoding))
        return tmp_path / "s.toml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_part_of_a_file_is_read(write, tmp_path, encoding):
    X, y = table()
    X.assign(kind=y, note=1.5).to_csv(tmp_path / "flowers.csv", index=False)
    text = """seed = 7
        metric = "balanced_accuracy"
        protocol = { kind = "kfold", folds = 4, repeats = 2 }
        [data]
        wine = {}
        "温度" = { source = "flowers.csv", target = "kind", drop = ["note"] }
        [methods.gd]
        parameters.max_epochs = 9
        grid = { hidden_layer_sizes = [[3], [3, 2]], learning_rate = [0.1, 0.2] }
    """
    study = read_study(write(text.replace("\n", "\r\n"), encoding))
    assert (study.seed, study.metric) == (7, "balanced_accuracy")
    assert study.protocol == KFold(repeats=2, folds=4)
    assert study.data["温度"].X.shape == (150, 4)
    assert study.n_runs == len(list(study.runs())) == 2 * 4 * 8
    last = list(study.runs())[-1]
    assert last.key.setting == "hidden_layer_sizes=[3, 2], learning_rate=0.2"
    assert (last.method.estimator.solver, last.method.estimator.max_epochs) == ("gd", 9)


def test_a_protocol_may_be_just_a_name(write):
    assert read_study(write(DATA + 'protocol = "garro2012"\n' + METHOD)).protocol == Garro2012()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data = [", "s.toml: Invalid value"),
        (METHOD, "data: is missing"),
        (DATA, "methods: is missing"),
        ("data = []\n" + METHOD, "data: needs one or more"),
        ("data = [3]\n" + METHOD, "data: must be a file"),
        ('data = "iris"\n' + METHOD, "data: must be a list"),
        ('data = ["iris", "iris"]\n' + METHOD, "data: two data sets are called 'iris'"),
        ('data = ["absent.csv"]\n' + METHOD, "data.absent: "),
        ('data = [{ path = "a.csv" }]\n' + METHOD, "data.source: is missing"),
        ('data.iris.target = "colour"\n' + METHOD, "data.iris: "),
        ("data.iris.target = 3\n" + METHOD, "data.iris.target: 3"),
        ('data.iris.taget = "a"\n' + METHOD, "data.iris.taget: unknown key; did you mean 'target'"),
        (DATA + "sead = 1\n" + METHOD, "sead: unknown key; did you mean 'seed'"),
        (DATA + "seed = -1\n" + METHOD, "seed: must be a whole number"),
        (DATA + 'metric = "f1"\n' + METHOD, "metric: 'f1' is not known"),
        (DATA + 'protocol.kind = "k-fold"\n' + METHOD, "protocol.kind: 'k-fold' is not known"),
        (DATA + "protocol.folds = 5\n" + METHOD, "protocol.folds: unknown key"),
        (DATA + 'protocol.repeats = "5"\n' + METHOD, "protocol.repeats: must be a whole number"),
        (DATA + "protocol.test_size = 25\n" + METHOD, "protocol.test_size: must lie between"),
        (DATA + 'protocol = { kind = "kfold", folds = 60 }\n' + METHOD, "data.iris: The number of"),
        (DATA + 'methods = ["de"]', "methods: must be a table"),
        (DATA + "methods.de = 1", "methods.de: must be a table"),
        (DATA + "[methods.emorbf]", "methods.emorbf.estimator: 'emorbf' is neither"),
        (DATA + '[methods."a b"]\nestimator = "no.Such"', 'methods."a b".estimator: cannot import'),
        (DATA + 'methods.m.estimator = "math.sqrt"', "methods.m.estimator: 'math.sqrt' is not a"),
        (DATA + 'methods.m.estimator = "sklearn.svm.SVR"', "methods.m.estimator: SVR() is not a"),
        (DATA + METHOD + "max_epochs = 3", "methods.lm.max_epochs: a parameter belongs under"),
        (DATA + METHOD + "parameters.max_epoch = 3", "methods.lm.parameters.max_epoch: unknown"),
        (DATA + METHOD + "parameters.patience = 0", "methods.lm.parameters.patience: "),
        (DATA + METHOD + "parameters.random_state = -1", "methods.lm.parameters.random_state: "),
        (DATA + METHOD + 'parameters.class_weight = "even"', "lm.parameters.class_weight: "),
        (DATA + METHOD + 'encode = "yes"', "methods.lm.encode: must be true or false"),
        (DATA + METHOD + "grid.patience = 3", "methods.lm.grid.patience: must be a list"),
        (DATA + METHOD + "grid.patience = []", "methods.lm.grid.patience: must list"),
        (DATA + METHOD + "grid.patience = [3, 3]", "methods.lm.grid.patience: must list"),
        (DATA + METHOD + "grid.patients = [3]", "methods.lm.grid.patients: unknown parameter"),
        (DATA + METHOD + "grid.tol = [0]\nparameters.tol = 0", "methods.lm.grid.tol: is also"),
        (DATA + "methods.de.grid.crossover = [0.5, 1.5]", "methods.de.grid.crossover: "),
        (DATA + 'methods.de.parameters.strategy = "x"', "methods.de.parameters.strategy: "),
        (DATA + "methods.de.parameters.max_generations = -1", "de.parameters.max_generations: "),
        (DATA + 'methods.emorbfn.grid.solver = ["svd"]', "methods.emorbfn.grid.solver: "),
        (DATA + LOGISTIC + "grid.C = [1, -1]", "methods.m.grid.C: "),
        (DATA + METHOD + f"grid = {{ tol = {[0] * 200}, patience = {[1] * 200} }}", "the limit"),
        ("data = " + "[" * 2000, "nest"),
    ],
)
def test_a_mistake_is_reported_with_its_key_before_anything_runs(write, capsys, text, message):
    path = write(text)
    status, printed = command(capsys, "study", path, "-o", path.parent / "out")
    assert status == 2
    assert message in printed.err
    assert not (path.parent / "out").exists()


@pytest.mark.parametrize(("mishap", "expected"), [("", 0), ("raise", 1)])
def test_the_command_writes_its_results_and_tells_of_failures(write, capsys, mishap, expected):
    probe = f'[methods.p]\nestimator = "study_aids.Probe"\nparameters.mishap = "{mishap}"\n'
    path = write(DATA + "protocol.repeats = 3\n" + LOGISTIC + probe)
    out = path.parent / "out"
    status, printed = command(capsys, "study", path, "-o", out, "-j", 1)
    assert status == expected
    assert "6 of 6 runs" in printed.err
    assert ("3 of 6 runs failed" in printed.out) == bool(expected)
    runs, means = pd.read_csv(out / "results.csv"), pd.read_csv(out / "tables" / "means.csv")
    assert means["accuracy"][0] == pytest.approx(runs["accuracy"][:3].mean())
    for form in ("md", "tex"):
        assert f"{100 * means['accuracy'][0]:.2f}" in (out / "tables" / f"means.{form}").read_text()


@pytest.mark.parametrize("method", [METHOD, LOGISTIC])
@pytest.mark.parametrize(("rare", "usual"), [("1", "0"), ("true", "false"), ("b", "a")])
def test_class_weights_name_labels_of_any_type(write, tmp_path, method, rare, usual):
    rows = [f"{i // 4 % 2},{usual if i % 4 else rare}" for i in range(80)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y", *rows]))
    weights = f"parameters.class_weight = {{ {usual} = 1, {rare} = 50 }}"
    study = read_study(write(f'data = ["t.csv"]\nprotocol.repeats = 1\n{method}{weights}'))
    assert run_study(study, tmp_path / "out", n_jobs=1).table["accuracy"].tolist() == [0.25]
