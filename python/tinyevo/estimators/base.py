"""What every estimator shares: from a fitted network on, they are all the same."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import has_fit_parameter

from tinyevo.data.encoding import Raw, RawColumns
from tinyevo.data.scaling import Scaling
from tinyevo.estimators.settings import to_settings
from tinyevo.estimators.temperature import fit_temperatures
from tinyevo.estimators.threads import count_threads
from tinyevo.estimators.training import RandomState, TrainingSet, draw_seed, prepare
from tinyevo.model.atomic import AnyPath
from tinyevo.model.file import save_model
from tinyevo.model.model import Candidate, Model
from tinyevo.model.network import Label, Network, Node

ClassWeight: TypeAlias = dict[Any, float] | str | None
Design: TypeAlias = tuple[tuple[Node, ...], dict[str, float]]
"""A network's nodes, and the scores that its method gave it."""

_FEW_ROWS = 2000


class NetworkClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores its parameters, and in `_train` finds networks and calls `_keep`."""

    _scaling: ClassVar[Scaling] = "standard"
    _outputs_are_logits: ClassVar[bool] = False

    class_weight: ClassWeight
    random_state: RandomState

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Design a network for the rows of X, an array or a pandas or polars frame."""
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label. A frame's columns are found by name."""
        network = self._fitted().network
        raw = network.raw(X)
        return self.classes_.take(network.predictor.classify(raw, self._threads(raw)))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probabilities, in the order of `classes_`."""
        network = self._fitted().network
        raw = network.raw(X)
        return network.predictor.probabilities(raw, self._threads(raw))

    def _threads(self, raw: Raw | RawColumns) -> int:
        n_rows = len(raw[0] if isinstance(raw, list) else raw)
        # For a few rows, counting the cores would take longer than predicting.
        return count_threads(getattr(self, "n_jobs", None)) if n_rows > _FEW_ROWS else 1

    def save(self, path: AnyPath) -> None:
        """Write the model, with its whole front, as JSON for `tinyevo.load` and the commands."""
        save_model(self._fitted(), path)

    def export(self, path: AnyPath, *, integer: bool = False, X: Any = None) -> Any:
        """Write the network as C (.h) or ONNX (.onnx), and return a printable account of it.

        `integer=True` gives C without floating point, checked against this model on X if given.
        """
        from tinyevo.export import export_network

        return export_network(self.network_, path, integer=integer, X=X)

    @property
    def network_(self) -> Network:
        """The chosen network, as plain data. It prints as formulas."""
        return self._fitted().network

    @property
    def n_parameters_(self) -> int:
        """The network's size: how many learned numbers prediction needs."""
        return self.network_.n_parameters

    @property
    def history_(self) -> pd.DataFrame:
        """The course of the fit, one row a generation or an epoch."""
        return pd.DataFrame(self._fitted().history)

    @abstractmethod
    def _train(self, data: TrainingSet, seed: int) -> None:
        """Find one or more networks for `data`, and hand them to `_keep`."""

    def _choose(self, front: tuple[Candidate, ...], data: TrainingSet) -> int:
        """The row of the front to use by default."""
        return 0

    def _fit(self, X: Any, y: Any, sample_weight: Any, **more: Any) -> Self:
        # A fit that fails must not leave an earlier one to pass for its result.
        for name in ("model_", "classes_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        seed = draw_seed(self.random_state)
        self._train(prepare(X, y, sample_weight, self.class_weight, self._scaling, **more), seed)
        return self

    def _keep(
        self,
        data: TrainingSet,
        seed: int,
        designs: list[Design],
        history: dict[str, list[float]],
        notes: dict[str, Any] | None = None,
    ) -> None:
        """Become fitted with `designs`, smallest first. This adds temperatures and train_error."""
        classes = tuple(_as_label(label) for label in data.classes)
        networks = [Network(data.encoding, classes, nodes) for nodes, _ in designs]
        training = data.without_validation()
        errors = [_error(network, training) for network in networks]
        if not self._outputs_are_logits:
            temperatures = fit_temperatures(networks, training)
            networks = [
                replace(network, temperature=value)
                for network, value in zip(networks, temperatures, strict=True)
            ]
        front = tuple(
            Candidate(network, {"train_error": error, **scores})
            for network, error, (_, scores) in zip(networks, errors, designs, strict=True)
        )
        model = Model(
            estimator=type(self).__name__,
            settings=to_settings(self.get_params(deep=False), seed),
            front=front,
            chosen=self._choose(front, training),
            history=history,
            target=data.target,
            notes={
                "n_rows": len(training.labels),
                "weighted": bool(training.weights.min() < training.weights.max()),
                **(notes or {}),
            },
        )
        self._adopt(model, data.classes)

    def _adopt(self, model: Model, classes: NDArray[Any]) -> Self:
        encoding = model.network.encoding
        self.classes_ = classes
        self.n_features_in_ = len(encoding.columns)
        if encoding.named:
            self.feature_names_in_ = np.array([c.name for c in encoding.columns], dtype=object)
        self.model_ = model
        return self

    def _fitted(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"this {name} is not fitted yet; call fit first") from None

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted model shows its network in place of its parameters."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**options)
        from tinyevo.report.notebook import as_html

        return {"text/plain": repr(self), "text/html": as_html(self.model_)}

    def __sklearn_is_fitted__(self) -> bool:
        """Otherwise any attribute that a failed fit left behind would pass for a model."""
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def groups_for(estimator: Any, groups: NDArray[np.intp] | None, rows: Any) -> dict[str, Any]:
    """The argument of `fit` that tells these rows' groups, if the estimator has a use for them."""
    if groups is None or not has_fit_parameter(estimator, "groups"):
        return {}
    return {"groups": groups[rows]}


def _as_label(value: Any) -> Label:
    """Labels of other types, such as dates, stand as text in files and exports."""
    if isinstance(value, np.bool_ | np.integer | np.floating) and value.dtype.kind != "m":
        return value.item()
    return value if type(value) in (bool, int, float) else str(value)


def _error(network: Network, data: TrainingSet) -> float:
    wrong = network.predictor.classify(data.raw) != data.labels
    return float(data.weights[wrong].sum() / data.weights.sum())
