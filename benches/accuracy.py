"""TinyNet's accuracy against size on the yardstick's fixed splits, beside the peers'.

    python benches/accuracy.py FOLDER [suite budgets larger letter long ablations equal_size]

FOLDER holds the tables in data/, and the splits and the peers' results in yardstick/. The peers
were measured on split seed 0; develop with --seed 1 and up.
"""

import argparse
import json
import sys
import time
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from tinyevo import TinyNetClassifier

MEASURES = ["accuracy", "size", "seconds", "log-loss"]


class Ablated(TinyNetClassifier):
    """TinyNet with one part left out."""

    without = None

    def _search(self, data, seed):
        return super()._search(data, seed, self.without)


def ablated(without=None, **settings):
    model = Ablated(random_state=0, **settings)
    model.without = without
    return model


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


class Bench:
    def __init__(self, folder, seed):
        sys.path.insert(0, str(folder / "yardstick"))
        self.yardstick, self.seed = import_module("accuracy"), seed
        self.peers = json.loads((folder / "yardstick" / "accuracy.json").read_text())

    def measure(self, names, make):
        evaluate, load = self.yardstick.evaluate, self.yardstick.load
        rows = [evaluate(make, lambda m: m.n_parameters_, load(name), self.seed) for name in names]
        return pd.DataFrame(rows, names, MEASURES)

    def means(self, table):
        return pd.Series(self.yardstick.summary(table[MEASURES].to_numpy()), MEASURES)

    def beside_peers(self, title, names, peers, **settings):
        table = self.measure(names, partial(TinyNetClassifier, random_state=0, **settings))
        means = self.means(table)
        for peer in peers if self.seed == 0 else []:
            table[peer] = [self.peers[peer][name][0] for name in names]
            means[peer] = table[peer].mean()
        table.loc["mean"] = means
        show(title, table)

    def suite(self):
        self.beside_peers("Defaults", self.yardstick.SUITE, ["logistic", "svc", "catboost"])

    def budgets(self):
        for size in self.yardstick.BUDGETS:
            names, peers = self.yardstick.SUITE, [f"within{size}"]
            self.beside_peers(f"max_parameters={size}", names, peers, max_parameters=size)

    def larger(self):
        peers = ["logistic", "mlp", "svc", "catboost"]
        self.beside_peers("Kept out of tuning", self.yardstick.LARGER, peers)

    def letter(self):
        table = self.yardstick.load("letter")
        X, y = table.drop(columns="class"), table["class"]
        self.front("letter", X, y, max_parameters=8000)

    def long(self):
        X, y = make_classification(
            142_858, 20, n_informative=10, n_classes=3, n_clusters_per_class=3, random_state=0
        )
        self.front("Generated, 20 columns", X, y)

    def front(self, title, X, y, **settings):
        X, X_test, y, y_test = train_test_split(
            X, y, test_size=0.3, stratify=y, random_state=self.seed
        )
        start = time.perf_counter()
        model = TinyNetClassifier(random_state=0, **settings).fit(X, y)
        seconds = time.perf_counter() - start
        front = model.front_[["n_parameters", "validation_loss", "chosen"]]
        scores = [100 * model.select(row).score(X_test, y_test) for row in range(len(front))]
        show(f"{title}: {len(y):,} rows in {seconds:.1f} s", front.assign(accuracy=scores))

    def ablations(self):
        """On five splits of a small table and two of a large one, in CPU seconds."""
        neurons = ["relu", "gaussian", "tanh"]
        variants = {
            "the whole search": ablated,
            # More generations, so that it has at least the whole search's time.
            "random structures": partial(ablated, "evolution", max_generations=16),
            "founders only": partial(ablated, max_generations=0),
            "no habits varied by DE": partial(ablated, "habits"),
            "no founder of two layers": partial(ablated, "depth"),
            "no founders from the committee": partial(ablated, "heirs"),
            "no trees in the committee": partial(ablated, "forest"),
            "no discriminant analysis in it": partial(ablated, "clouds"),
            "made rows not weighted": partial(ablated, "weighting"),
            "graph networks only": partial(ablated, transfer_functions=neurons),
            "RBF networks only": partial(ablated, transfer_functions=["radial"]),
        }
        self.compare("Ablations", variants)

    def equal_size(self):
        """The ablations that a free choice of size can hide."""
        for size in (32, 128):
            variants = {
                f"without {part or 'nothing'}": partial(ablated, part, max_parameters=size)
                for part in (None, "evolution", "habits")
            }
            self.compare(f"Ablations with max_parameters={size}", variants)

    def compare(self, title, variants):
        rows = {name: self.on_few_splits(make) for name, make in variants.items()}
        show(title, pd.DataFrame(rows).T)

    def on_few_splits(self, make):
        rows = Parallel(-1)(delayed(self.on_table)(make, name) for name in self.yardstick.SUITE)
        table = pd.DataFrame(rows, columns=[*MEASURES, "priced loss"])
        return pd.concat([self.means(table), table[["priced loss"]].mean()])

    def on_table(self, make, name):
        warnings.filterwarnings("ignore", "Left out")  # A worker has its own filters.
        table = self.yardstick.load(name)
        X, y = table.drop(columns="class"), table["class"].astype(str).to_numpy()
        splits = range(5 if len(y) < 900 else 2)
        return np.mean([self.on_split(make(), X, y, split) for split in splits], axis=0)

    def on_split(self, model, X, y, split):
        X, X_test, y, y_test = train_test_split(
            X, y, test_size=0.3, stratify=y, random_state=100 * self.seed + split
        )
        start = time.process_time()
        model.set_params(n_jobs=1).fit(X, y)
        seconds = time.process_time() - start
        loss = self.yardstick.log_loss(model, X_test, y_test)
        accuracy = 100 * model.score(X_test, y_test)
        return accuracy, model.n_parameters_, seconds, loss, model.front_["priced_loss"].min()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["suite"])
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Left out")
    bench = Bench(options.folder, options.seed)
    for part in options.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
