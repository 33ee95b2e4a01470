"""The work of `tinyevo fit`: fit on some rows, score on the others, and compare with a baseline."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from tinyevo.data.dataset import Dataset
from tinyevo.data.messages import counted
from tinyevo.data.schema import learn_encoding
from tinyevo.data.splits import Rows, folds, holdout
from tinyevo.estimators.base import NetworkClassifier, groups_for
from tinyevo.estimators.labels import number_labels
from tinyevo.estimators.repeats import Repeats
from tinyevo.estimators.training import prepare
from tinyevo.model.model import Model

_LEAST_COPIED_SHARE = 0.05


class Trial:
    """Runs in stages. Wherever Ctrl-C falls, `model` is the best that there is to save.

    Test rows reach nothing that is fitted or chosen: they only add scores.
    """

    def __init__(
        self,
        dataset: Dataset,
        estimator: NetworkClassifier,
        max_parameters: int | None,
        tell: Callable[[str], None],
    ) -> None:
        self.notes: dict[str, Any] = {}
        self._dataset = dataset
        self._classes, self._labels = number_labels(np.asarray(dataset.y))
        self._estimator = estimator
        self._max_parameters = max_parameters
        self._tell = tell
        self._best: Model | None = None

    @property
    def model(self) -> Model | None:
        if self._best is None:
            return None
        return replace(self._best, target=self._dataset.target, notes=self._best.notes | self.notes)

    def run(
        self, *, seed: int, test_share: float, group: str | None, n_folds: int | None, refit: bool
    ) -> None:
        y, groups = self._dataset.y, self._dataset.groups
        if groups is None and (groups := self._copies()) is not None:
            group = "copies"
        train, test = holdout(y, test_share, seed, groups)
        # Made now, so that a wrong number of folds is refused before any search.
        splits = [] if n_folds is None else folds(y, n_folds, seed, groups)
        held_out: dict[str, Any] = {"n_train": len(train), "n_test": len(test), "seed": seed}
        held_out |= {"test_share": test_share, "group": group, "refit": False}
        self.notes["holdout"] = held_out

        if self._max_parameters is not None:
            self._check_size_is_reachable(train)
        estimator = clone(self._estimator)
        try:
            self._fit(estimator, train)
        finally:
            if hasattr(estimator, "model_"):
                self._best = estimator.model_
                self._best = best = self._scored(estimator, test)
                held_out["accuracy"] = best.front[best.chosen].scores.get("test_accuracy")
                held_out["n_parameters"] = best.network.n_parameters
        if len(test):
            held_out["baseline_accuracy"] = self._baseline_accuracy(train, test)
        if splits:
            self.notes["cv"] = self._cross_validate([s for s in splits if len(s[1])])
        if refit:
            self._best = self._within_size(self._fit(clone(self._estimator), np.arange(len(y))))
            held_out["refit"] = True

    def _copies(self) -> Rows | None:
        """A number that each row shares with its copies, if those are enough to flatter a score."""
        with warnings.catch_warnings(action="ignore"):
            repeats = Repeats(prepare(self._dataset.X, self._dataset.y, None, None, "unit"))
        are_few = repeats.n_repeated < _LEAST_COPIED_SHARE * len(self._labels)
        if are_few or not (repeats.are_measured and repeats.are_copies):
            return None
        self._tell(
            f"Copies: {counted(repeats.n_repeated, 'row')}, which stay with their originals in "
            "every split"
        )
        return repeats.points

    def _check_size_is_reachable(self, train: Rows) -> None:
        """The founders already have the smallest size, so no long search need be lost to this."""
        founders = clone(self._estimator).set_params(max_generations=0, checkpoint=None, verbose=0)
        with warnings.catch_warnings(action="ignore"):
            self._within_size(self._fit(founders, train))

    def _fit(self, estimator: NetworkClassifier, rows: Rows) -> NetworkClassifier:
        X, y = self._dataset.X.iloc[rows], self._classes[self._labels[rows]]
        estimator.fit(X, y, **groups_for(estimator, self._dataset.groups, rows))
        if generation := getattr(estimator, "resumed_at_", None):
            self._tell(f"Resumed from the checkpoint at generation {generation}.")
        return estimator

    def _within_size(self, estimator: NetworkClassifier) -> Model:
        return estimator.model_.select(max_parameters=self._max_parameters)

    def _scored(self, estimator: NetworkClassifier, test: Rows) -> Model:
        """The model with a held-out accuracy for each row of its front."""
        model = self._within_size(estimator)
        if len(test) == 0:
            return model
        raw = model.network.encoding.raw(self._dataset.X.iloc[test])
        # A fold's training rows may lack a class, which shifts the numbers of the others.
        label_of = np.searchsorted(self._classes, estimator.classes_)
        front = []
        for row in model.front:
            right = label_of[row.network.predictor.classify(raw)] == self._labels[test]
            front.append(replace(row, scores=row.scores | {"test_accuracy": float(right.mean())}))
        return replace(model, front=tuple(front))

    def _cross_validate(self, splits: list[tuple[Rows, Rows]]) -> dict[str, Any]:
        ours, baseline = [], []
        for train, test in splits:
            model = self._scored(self._fit(clone(self._estimator), train), test)
            ours.append(model.front[model.chosen].scores["test_accuracy"])
            baseline.append(self._baseline_accuracy(train, test))
        return {
            "folds": len(splits),
            "accuracy": float(np.mean(ours)),
            "deviation": float(np.std(ours, ddof=len(ours) > 1)),
            "baseline_accuracy": float(np.mean(baseline)),
        }

    def _baseline_accuracy(self, train: Rows, test: Rows) -> float:
        """Logistic regression with standardised inputs and the same class weights."""
        X, weights = self._dataset.X, self._estimator.class_weight
        if isinstance(weights, dict):
            weights = {i: weights.get(label, 1) for i, label in enumerate(self._classes.tolist())}
        with warnings.catch_warnings(action="ignore"):
            encoding = learn_encoding(X, "standard", train)
            inputs = encoding.encoder.encode(encoding.raw(X))
            baseline = LogisticRegression(max_iter=1000, class_weight=weights)
            baseline.fit(inputs[train], self._labels[train])
        return float(np.mean(baseline.predict(inputs[test]) == self._labels[test]))
