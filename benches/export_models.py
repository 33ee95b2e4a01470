"""The fitted models that the export benchmarks share: one 70/30 split of each table."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit

import tinyevo
from tinyevo.model.file import load_model
from tinyevo.model.network import Network

# The benchmarks compile and run exports with the tests' own harness.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

METHODS = {
    "tiny": lambda: tinyevo.TinyNetClassifier(n_jobs=1),
    "de": lambda: tinyevo.DENetClassifier(n_jobs=1),
    "emorbfn": lambda: tinyevo.EMORBFNClassifier(n_jobs=1),
    "gd": lambda: tinyevo.BackpropClassifier(solver="gd"),
    "lm": lambda: tinyevo.BackpropClassifier(solver="lm", hidden_layer_sizes=(8,)),
}


@dataclass
class Fitted:
    network: Network
    raw: np.ndarray
    y: np.ndarray
    train: np.ndarray
    test: np.ndarray

    def accuracy(self, classes):
        """Of class indices for the test rows, in percent."""
        return 100 * np.mean(np.array(self.network.classes)[classes] == self.y[self.test])


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tables", type=Path, help="a folder of NAME.csv, with the label in 'class'")
    parser.add_argument("--seed", type=int, default=0, help="of the split and of the fits")
    parser.add_argument("--models", type=Path, help="keep fitted models here, and use them again")
    return parser


def fit(method, name, arguments):
    table = pd.read_csv(arguments.tables / f"{name}.csv")
    X, y = table.drop(columns="class"), table["class"].astype(str).to_numpy()
    splits = StratifiedShuffleSplit(1, test_size=0.3, random_state=arguments.seed)
    train, test = next(splits.split(X, y))
    saved = arguments.models and arguments.models / f"{method}-{name}-{arguments.seed}.json"
    if saved and saved.exists():
        network = load_model(saved).network
    else:
        model = METHODS[method]().set_params(random_state=arguments.seed)
        network = model.fit(X.iloc[train], y[train]).network_
        if saved:
            saved.parent.mkdir(parents=True, exist_ok=True)
            model.save(saved)
    return Fitted(network, network.encoding.raw(X), y, train, test)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")
