"""Times every feature through every interface, on generated tables, and prints Markdown.

    python benches/features.py [PART ...] [--seed N] [--cpu-time]

Run it on a quiet Linux machine. (!) marks a figure that misses its target.
"""

import argparse
import compileall
import inspect
import os
import pickle
import platform
import re
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import cache, cached_property, partial
from itertools import count, product
from pathlib import Path

import numpy as np
import polars as pl
from generated import CSV_FORMS, SHAPES, csv_options, write_csv_form, write_table
from measuring import MOST_GROWTH, Meter, duration, growth, megabytes, print_table, times
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tinyevo
from tinyevo import _core
from tinyevo.data.builtin import load_builtin
from tinyevo.report import write_report
from tinyevo.studies import Holdout, Study, run_study, summarize

TINY_GENERATIONS = 2
_BACKPROP = partial(tinyevo.BackpropClassifier, hidden_layer_sizes=4, early_stopping=False, tol=0)
METHODS = {
    "TinyNet": partial(tinyevo.TinyNetClassifier, max_generations=TINY_GENERATIONS),
    "DE": partial(tinyevo.DENetClassifier, max_generations=5, max_hidden=16),
    "EMORBFN": partial(tinyevo.EMORBFNClassifier, max_generations=3, min_units=3, max_units=12),
    "GD": partial(_BACKPROP, solver="gd", max_epochs=30),
    "LM": partial(_BACKPROP, solver="lm", max_epochs=2),
}
FORMS = {
    "array": lambda X: np.ascontiguousarray(X.to_numpy()),
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
}


class Table:
    """One generated table. Its other forms and its models are made when first needed."""

    def __init__(self, name, n_rows, seed):
        self.name, self.seed = name, seed
        self.X, self.y = SHAPES[name].draw(n_rows, seed)
        self.form = cache(lambda form: FORMS[form](self.X))

    @cached_property
    def csv(self):
        return self.file(".csv")

    def file(self, suffix):
        table = self.X.join(self.y)
        return write_table(table, Path(f"{self.name}-{len(table)}{suffix}"))

    @cached_property
    def model(self):
        """TinyNet with every default."""
        return tinyevo.TinyNetClassifier(random_state=self.seed).fit(self.X, self.y)

    @cached_property
    def model_file(self):
        self.model.save(path := f"{self.name}.json")
        return path


class Bench:
    """Each public method is a part: it yields a table's rows, and its docstring is the caption."""

    def __init__(self, meter, seed):
        self._meter, self._seed = meter, seed
        self._table = cache(lambda name, n_rows: Table(name, n_rows, seed))
        self._folders = map("study-{}".format, count())

    def fit(self):
        """`fit` for a fixed number of generations or epochs, on ten times the usual rows."""
        yield ["Method", *SHAPES]
        for method, form in [*product(METHODS, ["array"]), ("DE", "pandas"), ("DE", "polars")]:

            def fit(_, table, method=method, form=form):
                return partial(METHODS[method](random_state=0).fit, table.form(form), table.y)

            yield [f"{method}, {form}", *self._calls(fit)]

    def rows(self):
        """Prediction by the number of rows, on the long table's columns, with text labels."""
        sizes = (1, 100, 10_000, 100_000, 1_000_000)
        training, whole = self._usual("long"), Table("long", sizes[-1], self._seed)
        models = {name: make(random_state=0) for name, make in METHODS.items()}
        models = {name: model.fit(training.X, training.y) for name, model in models.items()}
        models["TinyNet"] = training.model
        yield ["Call", *(f"{size:,}" for size in sizes), "Last step", "Memory"]
        cases = [*product(["TinyNet"], FORMS), *product(list(METHODS)[1:], ["array"])]
        for (name, form), verb in product(cases, ("predict", "predict_proba")):
            calls = [partial(getattr(models[name], verb), whole.form(form)[:n]) for n in sizes]
            seconds = [self._meter.seconds(call) for call in calls]
            step = seconds[-1] / seconds[-2]
            yield [
                f"{name} ({models[name].n_parameters_}) `{verb}`, {form}",
                *map(duration, seconds),
                times(step, step > MOST_GROWTH),
                megabytes(self._meter.call(calls[-1]).peak_bytes),
            ]

    def mlp(self):
        """TinyNet's `predict`, and how many times faster it is than scikit-learn's default MLP
        with its scaler. The targets are 10 for a batch and 5 for one row.
        """
        cases = list(product((10_000, 1), ("array", "pandas")))
        yield ["Table", "Parameters", *(f"{n:,} × {form}" for n, form in cases)]
        for name in SHAPES:
            training, batch = self._usual(name), self._table(name, 10_000)
            peers = {form: _fit_mlp(training, form) for form in ("array", "pandas")}
            cells = []
            for n_rows, form in cases:
                X = batch.form(form)[:n_rows]
                ours, theirs = (
                    self._meter.seconds(partial(model.predict, X), budget=0.2)
                    for model in (training.model, peers[form])
                )
                target = 10 if n_rows > 1 else 5
                cells.append(f"{duration(ours)} {times(theirs / ours, theirs / ours < target)}")
            yield [name, str(training.model.n_parameters_), *cells]

    def tables(self):
        """All else that grows with the rows, on ten times the usual number. The model is TinyNet's
        default, from the usual rows.
        """
        features = {
            f"`{verb}`, {form}": lambda model, t, verb=verb, form=form: partial(
                getattr(model, verb), t.form(form)
            )
            for verb, form in product(("predict", "predict_proba"), FORMS)
        }
        features |= {
            "`read_table`, CSV": lambda _, t: partial(tinyevo.read_table, t.csv),
            "Integer C, checked": lambda model, t: partial(
                model.export, "m.h", integer=True, X=t.X
            ),
            "`write_report`": lambda model, t: partial(write_report, model, "r.html", t.X, t.y),
            "`run_study`, 2 runs": lambda _, t: partial(self._study, t),
        }
        yield ["Feature", *SHAPES]
        for title, feature in features.items():
            yield [title, *self._calls(feature, needs_model=True)]

    def files(self):
        """What depends on the model alone: TinyNet's default, with its whole front."""
        features = {
            "`save`": lambda t: t.model.save("m.json"),
            "`load`": lambda t: tinyevo.load(t.model_file),
            "Pickle, there and back": lambda t: pickle.loads(pickle.dumps(t.model)),
            "Formulas": lambda t: str(t.model.network_),
            "Export, C": lambda t: t.model.export("m.h"),
            "Export, integer C": lambda t: t.model.export("m.h", integer=True),
            "Export, ONNX": lambda t: t.model.export("m.onnx"),
            "`write_report`, no data": lambda t: write_report(t.model, "r.html"),
        }
        tables = [self._usual(name) for name in SHAPES]
        yield ["Feature", *(f"{t.name} ({t.model.n_parameters_})" for t in tables)]
        for title, feature in features.items():
            yield [title, *(duration(self._meter.seconds(partial(feature, t))) for t in tables)]

    def commands(self):
        """Commands from process start, on CSV files of ten times the usual rows. Memory is the
        whole process's.
        """
        lines = {
            "fit": lambda _, t: [t.csv, "--max-generations", TINY_GENERATIONS],
            "predict": lambda model, t: [model, t.csv, "-o", "out.csv"],
            "report": lambda model, t: [model, t.csv, "-o", "r.html"],
        }
        yield ["Command", *SHAPES]
        for command, line in lines.items():
            cells = [
                growth(*(self._meter.command(command, *line(pair[0].model_file, t)) for t in pair))
                for pair in map(self._pair, SHAPES)
            ]
            yield [f"`{command}`", *cells]

    def start(self):
        """Commands from process start, on the built-in wine. The target for `--help` is 0.2 s."""
        load_builtin("wine").to_csv("wine.csv", index=False)
        Path("study.toml").write_text('data = ["wine"]\n[methods.emorbfn]\n[methods.lm]\n')
        yield ["Command", "Time, memory", "File"]
        for line, tries, limit in (
            ("--help", 7, 0.2),
            ("fit wine.csv -o m.json", 2, None),
            ("predict m.json wine.csv -o out.csv", 3, 1.0),
            ("export m.json -o m.h", 2, None),
            ("export m.json wine.csv --integer -o m.h", 2, None),
            ("export m.json -o m.onnx", 2, None),
            ("report m.json wine.csv -o r.html", 2, None),
            ("study study.toml -o results", 1, None),
        ):
            cost = self._meter.command(*line.split(), tries=tries)
            written = Path(line.split()[-1])
            size = f"{written.stat().st_size / 1e3:,.0f} kB" if written.is_file() else ""
            missed = limit is not None and cost.seconds > limit
            yield [f"`tinyevo {line}`", f"**{cost} (!)**" if missed else str(cost), size]

    def reading(self):
        """`read_table` on 1,000,000 rows of 20 columns, in a new process after its imports; the
        best of three, by turns. The target is twice `pandas.read_csv`, in time and peak memory.
        """
        yield ["CSV form", "`read_table`", "`read_csv`", "Time", "Memory"]
        for form in CSV_FORMS:
            write_csv_form(form, 100_000, self._seed, Path("long.csv"))
            calls = [
                ("from tinyevo import read_table", "read_table('long.csv')"),
                ("import pandas", f"pandas.read_csv('long.csv', **{csv_options(form)})"),
            ]
            rounds = [[self._meter.first_call(*call) for call in calls] for _ in range(3)]
            ours, theirs = map(min, zip(*rounds, strict=True))
            ratios = ours.seconds / theirs.seconds, ours.peak_bytes / theirs.peak_bytes
            yield [form, str(ours), str(theirs), *(times(ratio, ratio > 2) for ratio in ratios)]

    def formats(self):
        """`read_table` on ten times the long table's usual rows, in the other formats."""
        suffixes = (".csv.gz", ".xlsx", ".parquet", ".arff")
        pair = self._pair("long")
        yield suffixes
        yield [
            self._growth([partial(tinyevo.read_table, table.file(suffix)) for table in pair])
            for suffix in suffixes
        ]

    def overhead(self):
        """A fit of no generations on wine, which is what surrounds the search; and a short fit on
        an array of 1,000,000 × 20, with the memory that it adds as a share of that array.
        """
        wine, long = load_builtin("wine"), Table("long", 1_000_000, self._seed)
        y, X = wine.pop("class").to_numpy(), long.form("array")
        yield ["Method", "Wine, array", "Wine, pandas", "A million rows", "Memory"]
        for name in ("TinyNet", "DE", "EMORBFN"):
            empty = METHODS[name].func(max_generations=0, random_state=0, n_jobs=1)
            fits = [partial(empty.fit, FORMS[form](wine), y) for form in ("array", "pandas")]
            cost = self._meter.call(partial(METHODS[name](random_state=0).fit, X, long.y))
            seconds = [*map(self._meter.seconds, fits), cost.seconds]
            yield [name, *map(duration, seconds), f"{cost.peak_bytes / X.nbytes:.2f}"]

    def _usual(self, name):
        return self._table(name, SHAPES[name].n_rows)

    def _pair(self, name):
        return self._usual(name), self._table(name, 10 * SHAPES[name].n_rows)

    def _calls(self, feature, needs_model=False):
        """A cell for each shape. `feature(model, table)` gives the call to time."""
        for pair in map(self._pair, SHAPES):
            model = pair[0].model if needs_model else None
            yield self._growth([feature(model, table) for table in pair])

    def _growth(self, calls):
        calls[0]()  # The first call pays for imports.
        return growth(*self._meter.calls(calls))

    def _study(self, table):
        method = METHODS["DE"](max_generations=1)
        study = Study({"drawn": (table.X, table.y)}, {"de": method}, Holdout(repeats=2))
        summarize(run_study(study, next(self._folders), n_jobs=1))


def _fit_mlp(table, form):
    """On a thousand rows, since its time to predict does not depend on its weights."""
    encoder, shape = StandardScaler(), SHAPES[table.name]
    if shape.n_texts:
        encoder = make_column_transformer(
            (OneHotEncoder(sparse_output=False), slice(shape.n_numbers, None)), remainder=encoder
        )
    return make_pipeline(encoder, MLPClassifier(random_state=0)).fit(
        table.form(form)[:1000], table.y[:1000]
    )


PARTS = [name for name in vars(Bench) if not name.startswith("_")]


def describe_run(seed, cpu_time):
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{cpu[1] if cpu else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{_core.vector_level()}, Python {platform.python_version()}, seed {seed}, "
        f"{'CPU' if cpu_time else 'wall-clock'} time. In `2.1 s ×9.8, 40 MB ×9.5` the ratios are "
        f"to a tenth of the rows, and (!) marks one above {MOST_GROWTH}. The usual sizes:\n"
    )
    print("\n".join(f"- {name}: {shape}" for name, shape in SHAPES.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=0, help="draws other tables")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)!r}; there are {', '.join(PARTS)}")
    # An installed package has its bytecode, so a checkout should not be timed without.
    compileall.compile_dir(Path(tinyevo.__file__).parent, quiet=1)
    warnings.simplefilter("ignore")
    describe_run(arguments.seed, arguments.cpu_time)
    bench = Bench(Meter(arguments.cpu_time), arguments.seed)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in arguments.parts or PARTS:
            start, rows = time.perf_counter(), getattr(bench, part)
            print(f"\n### {part.capitalize()}\n\n{inspect.getdoc(rows)}\n")
            print_table(rows())
            print(f"({part} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
