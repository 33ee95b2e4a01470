"""One run: split, fit and score. This is all that a worker does, and it touches no file."""

import hashlib
import platform
import sys
import time
import warnings
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from tinyevo import _core
from tinyevo.data.dataset import Dataset
from tinyevo.data.schema import learn_encoding
from tinyevo.data.splits import Rows
from tinyevo.estimators.base import NetworkClassifier, groups_for
from tinyevo.estimators.search import FrontClassifier, SearchClassifier
from tinyevo.model.model import Model
from tinyevo.studies.methods import Method, for_labels
from tinyevo.studies.protocols import Protocol, Split

_HISTORY_ROWS = 200


class RunKey(NamedTuple):
    data: str
    method: str
    setting: str
    repeat: int
    fold: int

    @classmethod
    def of(cls, record: dict[str, Any]) -> "RunKey":
        return cls(*(record[name] for name in cls._fields))


@dataclass(frozen=True)
class Run:
    """`method` has its setting fixed. Seeds come from the repeat and fold, and nothing else."""

    key: RunKey
    method: Method
    protocol: Protocol
    study_seed: int

    @property
    def library(self) -> str:
        return type(self.method.estimator).__module__.partition(".")[0]

    @property
    def keeps_model(self) -> bool:
        return self.method.keep_models and isinstance(self.method.estimator, NetworkClassifier)

    @property
    def split_seed(self) -> int:
        return self._seed(0, self.key.repeat)

    @property
    def fit_seed(self) -> int:
        """A random_state that the user has set stays."""
        given = getattr(self.method.estimator, "random_state", None)
        return given if isinstance(given, int) else self._seed(1, self.key.repeat, self.key.fold)

    def _seed(self, *stream: int) -> int:
        return int(np.random.SeedSequence(self.study_seed, spawn_key=stream).generate_state(1)[0])


@dataclass(frozen=True)
class Outcome:
    """`record` is JSON. It has the key's fields, and either scores or an "error"."""

    record: dict[str, Any]
    model: Model | None = None
    warned: tuple[str, ...] = ()


def perform(run: Run, dataset: Dataset) -> Outcome:
    """Whatever the method raises becomes a recorded failure. Its warnings are handed back."""
    # Left in force: a worker's other threads may be in the middle of runs of their own.
    _thread_pools(run.library).limit(limits=1)
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = _fit_and_score(run, dataset)
        except Exception as error:
            outcome = failure(run, f"{type(error).__name__}: {error}")
    return replace(outcome, warned=tuple(str(w.message).partition("\n")[0] for w in caught))


def failure(run: Run, message: str) -> Outcome:
    return Outcome(_record(run, status="failed", error=" ".join(message.split())))


def _record(run: Run, **fields: Any) -> dict[str, Any]:
    return {**run.key._asdict(), "seed": run.fit_seed, **fields, "versions": _versions(run.library)}


def _fit_and_score(run: Run, dataset: Dataset) -> Outcome:
    estimator = _seeded(for_labels(run.method.estimator, dataset.y), run.fit_seed)
    ours = isinstance(estimator, NetworkClassifier)
    split = run.protocol.split(dataset, run.split_seed, run.key.fold, estimator)
    seen = np.concatenate([split.training, split.validation])
    X: Any = dataset.X
    y = dataset.y
    if run.method.encode and not ours:
        encoding = learn_encoding(X, "standard", seen)
        X = encoding.encoder.encode(encoding.raw(X)).astype(np.float64)

    start = time.perf_counter()
    if ours and len(split.validation) and has_fit_parameter(estimator, "X_val"):
        validation = {"X_val": _rows(X, split.validation), "y_val": y[split.validation]}
        estimator.fit(_rows(X, split.training), y[split.training], **validation)
    else:
        estimator.fit(_rows(X, seen), y[seen], **groups_for(estimator, dataset.groups, seen))
    seconds = time.perf_counter() - start

    fields = {
        "status": "ok",
        "split": hashlib.sha256(np.sort(split.test).astype("<i8").tobytes()).hexdigest()[:12],
        "n_train": len(seen),
        "n_test": len(split.test),
        **_scores(estimator, X, y, split),
        "size": _size(estimator),
        "evaluations": getattr(estimator, "n_evaluations_", None),
        "seconds": round(seconds, 4),
    }
    if isinstance(estimator, FrontClassifier):
        fields["front"] = _front(estimator, _rows(X, split.test), y[split.test])
    model = _thinned(estimator.model_) if run.keeps_model else None
    return Outcome(_record(run, **fields), model)


def _seeded(estimator: Any, seed: int) -> Any:
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if value is None and name.rpartition("__")[2] == "random_state":
            estimator.set_params(**{name: seed})
    # Runs are what goes in parallel, and seconds on one thread can be compared.
    if isinstance(estimator, SearchClassifier) and estimator.n_jobs is None:
        estimator.set_params(n_jobs=1)
    return estimator


def _rows(X: Any, rows: Rows) -> Any:
    return X.take(rows, axis=0)


def _scores(estimator: Any, X: Any, y: NDArray[Any], split: Split) -> dict[str, float]:
    fitted, right = (
        np.ravel(estimator.predict(_rows(X, rows))) == y[rows]
        for rows in (split.training, split.test)
    )
    training, test = float(fitted.mean()), float(right.mean())
    # scikit-learn's function for this costs more than some fits, and warns if a fold lacks a class.
    classes, _ = pd.factorize(y[split.test])
    balanced = np.mean(np.bincount(classes, right) / np.bincount(classes))
    return {
        "accuracy": test,
        "balanced_accuracy": float(balanced),
        "train_accuracy": training,
        "weighted_recognition": 0.4 * training + 0.6 * test,
    }


def _size(estimator: Any) -> int | None:
    """Learned numbers, for our networks and for linear models, perceptrons and trees."""
    if hasattr(estimator, "n_parameters_"):
        return int(estimator.n_parameters_)
    if hasattr(estimator, "tree_"):
        return int(estimator.tree_.node_count)
    if hasattr(estimator, "coefs_"):
        parts = [*estimator.coefs_, *estimator.intercepts_]
    elif hasattr(estimator, "coef_"):
        parts = [estimator.coef_, getattr(estimator, "intercept_", 0)]
    else:
        return None
    return int(sum(np.count_nonzero(part) for part in parts))


def _front(estimator: FrontClassifier, X: Any, y: NDArray[Any]) -> list[dict[str, Any]]:
    model = estimator.model_
    raw = model.network.encoding.raw(X)
    return [
        {
            "n_units": row.network.n_units,
            "size": row.network.n_parameters,
            "train_accuracy": 1 - row.scores["train_error"],
            "accuracy": float(
                np.mean(estimator.classes_[row.network.predictor.classify(raw)] == y)
            ),
            "dominated": dominated,
        }
        for row, dominated in zip(model.front, model.dominated, strict=True)
    ]


def _thinned(model: Model) -> Model:
    """A full history is hundreds of times the size of its network."""
    length = max(map(len, model.history.values()), default=0)
    rows = np.linspace(0, length - 1, min(length, _HISTORY_ROWS + 1)).round().astype(int)
    history = {name: [values[row] for row in rows] for name, values in model.history.items()}
    return replace(model, history=history)


@cache
def _thread_pools(library: str) -> ThreadpoolController:
    """Looked for anew for each library, whose import may have loaded another pool."""
    return ThreadpoolController()


@cache
def _versions(library: str) -> str:
    found = {"tinyevo": _core.__version__, "python": platform.python_version()}
    found |= {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    if library != "sklearn" and (own := getattr(sys.modules.get(library), "__version__", None)):
        found[library] = own
    return ", ".join(f"{name} {number}" for name, number in found.items())
