"""Tables of five shapes, drawn afresh from a seed, and the files that hold them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

_WORDS = np.array(["zinc", "paint", "bare steel", "émail", "brass", "oak"], dtype=object)
_MOST_USEFUL_COLUMNS = 8


@dataclass(frozen=True)
class Shape:
    """`n_rows` is the usual size. With `rare`, the second of two classes has that share."""

    n_rows: int
    n_numbers: int
    n_classes: int
    n_texts: int = 0
    rare: float | None = None

    def __str__(self):
        texts = f", {self.n_texts} of them text" if self.n_texts else ""
        rare = f", one with {self.rare:.0%} of the rows" if self.rare else ""
        n_columns = self.n_numbers + self.n_texts
        return f"{self.n_rows:,} rows, {n_columns} columns{texts}, {self.n_classes} classes{rare}"

    def draw(self, n_rows, seed):
        """A frame and its text labels. A seed fixes the rule: a random network, with noise."""
        rule, rows = np.random.default_rng([seed, 0]), np.random.default_rng([seed, n_rows])
        numbers = rows.standard_normal((self.n_numbers, n_rows)).round(4)
        codes = rows.integers(len(_WORDS), size=(self.n_texts, n_rows))
        effects = rule.standard_normal(len(_WORDS))
        useful = np.vstack([numbers[:_MOST_USEFUL_COLUMNS], effects[codes[:4]]])
        hidden = np.tanh(useful.T @ rule.standard_normal((len(useful), 6)) / 2)
        directions = rule.standard_normal((6, self.n_classes))
        directions /= np.linalg.norm(directions, axis=0)
        scores = hidden @ directions + 0.1 * rows.standard_normal((n_rows, self.n_classes))
        labels = scores.argmax(axis=1)
        if self.rare:
            labels = (scores[:, 0] > np.quantile(scores[:, 0], 1 - self.rare)).astype(int)
        X = pd.DataFrame(numbers.T).add_prefix("x")
        X = X.assign(**{f"t{i}": _WORDS[column] for i, column in enumerate(codes)})
        names = np.array([f"grade {k}" for k in range(self.n_classes)], dtype=object)
        return X, pd.Series(names[labels], name="class")


SHAPES = {
    "long": Shape(10_000, n_numbers=20, n_classes=3),
    "wide": Shape(300, n_numbers=500, n_classes=3),
    "50 classes": Shape(1_000, n_numbers=20, n_classes=50),
    "categorical": Shape(2_000, n_numbers=4, n_texts=16, n_classes=3),
    "imbalanced": Shape(3_000, n_numbers=10, n_classes=2, rare=0.02),
}

CSV_FORMS = ("floats", "integers", "mixed", "quoted", "semicolons", "identified")


def csv_options(form):
    """What pandas must be told, to write or read this form."""
    return {"sep": ";", "decimal": ","} if form == "semicolons" else {}


def write_csv_form(form, n_rows, seed, path: Path):
    """Twenty columns in one of CSV_FORMS. The rows stand ten times, under new ids."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(size=(n_rows, 19)).round(4)).add_prefix("x")
    table["class"] = generator.choice(["good", "worn", "broken"], n_rows)
    if form == "integers":
        table = pd.DataFrame(generator.integers(0, 100, size=(n_rows, 20))).add_prefix("x")
    if form in ("mixed", "quoted"):
        for name in table.columns[:6]:
            table[name] = generator.choice(_WORDS[:4], n_rows)
        table = table.mask(generator.random(table.shape) < 0.02)
    if form == "identified":
        table["x0"] = [f"part0-{row}" for row in range(n_rows)]
        seconds = generator.integers(0, 10**8, n_rows).astype("timedelta64[s]")
        table["x1"] = np.datetime64("2020-01-01") + seconds
    quoting = csv.QUOTE_NONNUMERIC if form == "quoted" else csv.QUOTE_MINIMAL
    table.to_csv(path, index=False, quoting=quoting, **csv_options(form))
    heading, rows = path.read_bytes().split(b"\n", 1)
    copies = (rows.replace(b"part0", b"part%d" % copy) for copy in range(10))
    path.write_bytes(heading + b"\n" + b"".join(copies))


def write_table(table, path: Path):
    """In the format that the name's ending asks for. ARFF takes only numbers and the labels."""
    match path.suffix:
        case ".xlsx":
            table.to_excel(path, index=False)
        case ".parquet":
            table.to_parquet(path, index=False)
        case ".arff":
            labels = ",".join(map(repr, table["class"].unique()))
            lines = ["@relation drawn", *(f"@attribute {x} numeric" for x in table.columns[:-1])]
            lines += [f"@attribute class {{{labels}}}", "@data"]
            lines += [",".join(map(repr, row)) for row in table.to_numpy().tolist()]
            path.write_text("\n".join(lines), encoding="utf-8")
        case _:
            table.to_csv(path, index=False)
    return path
