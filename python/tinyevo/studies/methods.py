"""A method of a study: a classifier and a grid of its parameters."""

import json
import math
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier

from tinyevo.data.dataset import Dataset
from tinyevo.estimators.backprop import BackpropClassifier
from tinyevo.estimators.base import NetworkClassifier
from tinyevo.studies.mistakes import StudyError, check_keys, check_type, under

MAX_SETTINGS = 10_000

# These change how a run is watched or resourced, but not its result.
_INCIDENTAL = ("checkpoint", "n_jobs", "verbose")
_TRIAL_ROWS_A_CLASS = 5


@dataclass(frozen=True)
class Method:
    """A scikit-learn classifier, run once for each combination of the values in `grid`.

    Classifiers other than tinyevo's get tinyevo's encoding of the table, learned inside each split;
    with `encode=False` they get the frame itself. `keep_models` saves each of tinyevo's models.
    """

    estimator: Any
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    encode: bool = True
    keep_models: bool = False

    @cached_property
    def settings(self) -> dict[str, dict[str, Any]]:
        """Each combination by its label, as "mutation=0.5, crossover=0.9". Without a grid, ""."""
        points = (dict(zip(self.grid, row, strict=True)) for row in product(*self.grid.values()))
        return {", ".join(f"{k}={self._label(v)}" for k, v in p.items()): p for p in points}

    def _label(self, value: Any) -> str:
        """To tinyevo's estimators 4.0 is 4, so the two name one setting."""
        is_own = isinstance(self.estimator, NetworkClassifier)
        return _shown(value).removesuffix(".0" if is_own and isinstance(value, float) else "")

    def only(self, setting: str) -> "Method":
        """This method with one setting fixed and no grid. It shares no estimator with another."""
        estimator = clone(self.estimator).set_params(**clone(self.settings[setting], safe=False))
        return replace(self, estimator=estimator, grid={})

    def describe(self) -> dict[str, Any]:
        """All that decides this method's results, as JSON."""
        description = _plain(self.estimator)
        for name in self.grid:
            description["parameters"].pop(name, None)
        return description | {
            "grid": _plain(self.grid),
            "settings": _plain(self.settings),
            "encode": self.encode,
        }

    def check(self, datasets: Collection[Dataset]) -> None:
        """Finds, without any real training, what would make every run of a setting fail."""
        if not isinstance(self.estimator, BaseEstimator) or not is_classifier(self.estimator):
            raise StudyError(f"{self.estimator!r} is not a scikit-learn classifier", "estimator")
        for flag in ("encode", "keep_models"):
            check_type(flag, getattr(self, flag), bool, "true or false")
        check_type("grid", self.grid, Mapping, "a table of lists")
        with under("grid"):
            self._check_grid()
        for setting in self.settings:
            self._check_values(self.only(setting).estimator, datasets)

    def _check_grid(self) -> None:
        check_keys(self.grid, self.estimator.get_params(), "parameter")
        for name, values in self.grid.items():
            check_type(name, values, list | tuple | range | np.ndarray, "a list of values")
        if (count := math.prod(map(len, self.grid.values()))) > MAX_SETTINGS:
            raise StudyError(f"it has {count:,} combinations; the limit is {MAX_SETTINGS:,}")
        for name, values in self.grid.items():
            if not 0 < len(values) == len(set(map(self._label, values))):
                raise StudyError(f"must list one or more different values; got {values!r}", name)

    def _check_values(self, estimator: Any, datasets: Collection[Dataset]) -> None:
        # A value may suit one data set and not another. Those runs fail and are recorded.
        for dataset in datasets:
            if (problem := _complaint(for_labels(estimator, dataset.y), dataset)) is None:
                return
        known = estimator.get_params()
        for word in re.findall(r"\w+", str(problem)):
            if word in known:
                raise StudyError(str(problem), "grid" if word in self.grid else "parameters", word)


def for_labels(estimator: Any, y: Any) -> Any:
    """A copy whose class weights name the labels themselves, as TOML's keys can only be text."""
    estimator = clone(estimator)
    for name, weights in estimator.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(weights, dict):
            labels = {json.dumps(c): c for c in pd.unique(y).tolist() if isinstance(c, int | float)}
            estimator.set_params(**{name: {labels.get(key, key): w for key, w in weights.items()}})
    return estimator


def _complaint(estimator: Any, dataset: Dataset) -> Exception | None:
    """What the estimator has against its parameters, if anything."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if isinstance(estimator, NetworkClassifier):
                rows = pd.Series(dataset.y).groupby(dataset.y).head(_TRIAL_ROWS_A_CLASS).index
                _cut_short(estimator).fit(dataset.X.iloc[rows], dataset.y[rows])
            else:
                _fit_on_nothing(estimator)
    except ValueError as problem:
        return problem
    return None


def _cut_short(estimator: Any) -> Any:
    """A copy that stops at once, but keeps any bad value for `fit` to find."""
    trial = clone(estimator).set_params(verbose=False)
    if isinstance(trial, BackpropClassifier):
        trial.check_parameters()
        return trial.set_params(max_epochs=0)
    if trial.callback is None or callable(trial.callback):
        trial.set_params(callback=lambda progress: True)
    return trial.set_params(checkpoint=None)


def _fit_on_nothing(estimator: Any) -> None:
    """scikit-learn checks parameters before data, with an error that is of both these types."""
    try:
        clone(estimator).fit(None, None)
    except Exception as error:
        if isinstance(error, ValueError) and isinstance(error, TypeError):
            raise


def _shown(value: Any) -> str:
    return " ".join(repr(value).split()) if isinstance(value, BaseEstimator) else str(_plain(value))


def _plain(value: Any) -> Any:
    """A value as JSON that is the same in every process: no addresses, no order of a set."""
    if isinstance(value, BaseEstimator):
        parameters = value.get_params(deep=False).items()
        return {
            "estimator": type(value).__name__,
            "parameters": {k: _plain(v) for k, v in parameters if k not in _INCIDENTAL},
        }
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    return getattr(value, "__qualname__", None) or f"{type(value).__name__} {joblib.hash(value)}"
