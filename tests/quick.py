"""Each estimator on a small budget, and other things that tests of several folders need."""

import multiprocessing
import os
import shutil

import numpy as np
import pytest

import tinyevo
from tinyevo.data.builtin import load_builtin

_BUDGETS = {
    "de": ("DENetClassifier", {"population_size": 30, "max_generations": 60}),
    "emorbfn": ("EMORBFNClassifier", {"max_generations": 10}),
    "tiny": ("TinyNetClassifier", {"max_generations": 3}),
    "gd": ("BackpropClassifier", {"solver": "gd", "max_epochs": 150}),
    "lm": ("BackpropClassifier", {"solver": "lm", "max_epochs": 15, "hidden_layer_sizes": (4,)}),
}

every_method = pytest.mark.parametrize("method", list(_BUDGETS))
every_search = pytest.mark.parametrize("method", ["de", "emorbfn", "tiny"])
every_front = pytest.mark.parametrize("method", ["emorbfn", "tiny"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def need(*programs):
    """Skip the test unless these are installed."""
    if absent := [program for program in programs if shutil.which(program) is None]:
        pytest.skip(f"needs {' and '.join(absent)} on the PATH")


def make(method, **parameters):
    name, budget = _BUDGETS[method]
    return getattr(tinyevo, name)(**{"random_state": 0, **budget, **parameters})


def table(name="iris"):
    frame = load_builtin(name)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def blobs(n_rows=90, n_columns=3, n_classes=3, spread=1.0, seed=0):
    """Classes in turn, each around a point 4 along an axis of its own."""
    y = np.arange(n_rows) % n_classes
    X = np.random.default_rng(seed).normal(scale=spread, size=(n_rows, n_columns))
    X[np.arange(n_rows), y % n_columns] += 4 * (1 + y // n_columns)
    return X, y


def start_fork(function):
    process = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    process.start()
    return process


def in_fork(function, timeout=120):
    """Run `function` in a forked child, which may change its limits and signals as it likes."""
    process = start_fork(function)
    process.join(timeout)
    status = process.exitcode
    process.kill()
    assert status == 0, "the child hung" if status is None else "the child failed: see its output"


def limit_file_size(n_bytes):
    """From here on, this process's writes fail part of the way through, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, resource.RLIM_INFINITY))
