"""The classic baselines as a classifier."""

import math
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from tinyevo.baselines.descent import gradient_descent
from tinyevo.baselines.layers import (
    Array,
    Examples,
    SquaredError,
    as_layers,
    count_parameters,
    initial_parameters,
)
from tinyevo.baselines.levenberg import levenberg_marquardt
from tinyevo.baselines.pieces import PiecewiseError, count_pieces
from tinyevo.baselines.training import Training
from tinyevo.data.splits import Rows, holdout
from tinyevo.estimators.base import ClassWeight, NetworkClassifier
from tinyevo.estimators.progress import progress_bar
from tinyevo.estimators.training import RandomState, TrainingSet
from tinyevo.model.model import is_whole
from tinyevo.model.network import Neuron

MAX_PARAMETERS = 5_000_000

_PATIENCE = {"gd": 200, "lm": 20}


class BackpropClassifier(NetworkClassifier):
    """A layered network of tanh neurons and linear outputs, trained on full-batch squared error.

    Parameters
    ----------
    solver : "lm" or "gd"
        Levenberg–Marquardt, or gradient descent.
    hidden_layer_sizes : sequence of int, int, None or "pyramid"
        None is one layer of ⌊1.5 · (inputs + classes)⌋ neurons. "pyramid" spreads that number over
        two layers, 60% and 40%.
    learning_rate : float
        For "gd". It is halved whenever a step would raise the training error.
    weight_decay : float
        Adds this multiple of the squared weights and biases to the training error.
    max_epochs : int
    tol : float
        Training ends once its error is this low.
    early_stopping : bool
        Keep the epoch of least validation error. If false, train on all of X and keep the last.
    patience : int or None
        Epochs without a lower validation error before stopping. None is 20 for "lm", 200 for "gd".
    validation_fraction : float
        The share of rows held out for early stopping, unless `fit` gets `X_val`.
    class_weight : dict, "balanced" or None
    random_state : int, NumPy generator or None
    verbose : bool
        Show a progress bar.
    """

    def __init__(
        self,
        *,
        solver: str = "lm",
        hidden_layer_sizes: Sequence[int] | int | str | None = None,
        learning_rate: float = 0.1,
        weight_decay: float = 0.0,
        max_epochs: int = 5000,
        tol: float = 1e-6,
        early_stopping: bool = True,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        class_weight: ClassWeight = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.solver = solver
        self.hidden_layer_sizes = hidden_layer_sizes
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.max_epochs = max_epochs
        self.tol = tol
        self.early_stopping = early_stopping
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train on X. `X_val` and `y_val`, if given, only decide which epoch is kept."""
        return self._fit(X, y, sample_weight, X_val=X_val, y_val=y_val)

    def check_parameters(self) -> None:
        """Raise the ValueError that `fit` would for a bad parameter, without any data."""
        for name, good, expected in (
            ("solver", self.solver in tuple(_PATIENCE), "'gd' or 'lm'"),
            ("learning_rate", _within(self.learning_rate, 1e-30, 1e6), "above 0, at most 1e6"),
            ("weight_decay", _within(self.weight_decay, 0, 1e6), "a number from 0 to 1e6"),
            ("max_epochs", is_whole(self.max_epochs, 0), "a whole number, 0 or more"),
            ("tol", _within(self.tol, 0, math.inf), "a number, 0 or more"),
            ("early_stopping", isinstance(self.early_stopping, bool | np.bool_), "True or False"),
            ("patience", self.patience is None or is_whole(self.patience, 1), "None, or 1 or more"),
            (
                "validation_fraction",
                _within(self.validation_fraction, 1e-9, 1 - 1e-9),
                "between 0 and 1",
            ),
        ):
            if not good:
                raise ValueError(f"{name} must be {expected}; got {getattr(self, name)!r}")
        self._widths(1, 2)

    def _train(self, data: TrainingSet, seed: int) -> None:
        self.check_parameters()
        widths = self._widths(len(data.encoding.inputs), data.n_classes)
        training_rows, validation_rows = self._split(data, seed)
        parameters, epochs = self._solver(widths, data, training_rows, validation_rows)
        parameters[:] = initial_parameters(widths, np.random.default_rng(seed))

        stops_early = self.early_stopping and len(validation_rows) > 0
        patience = (self.patience or _PATIENCE[self.solver]) if stops_early else None
        training = Training(parameters, patience)
        try:
            self._run(training, epochs)
        finally:
            # After Ctrl-C too, so that the best epoch so far is not lost.
            if training.errors:
                history = _history(training.errors, validated=len(validation_rows) > 0)
                design = _neurons(training.kept, widths)
                self._keep(data, seed, [(design, {})], history, {"epoch": training.kept_epoch})

    def _widths(self, n_inputs: int, n_classes: int) -> tuple[int, ...]:
        sizes: Any = self.hidden_layer_sizes
        total = 3 * (n_inputs + n_classes) // 2
        if sizes is None:
            sizes = [total]
        elif isinstance(sizes, str) and sizes == "pyramid":
            sizes = [round(0.6 * total), total - round(0.6 * total)]
        elif not isinstance(sizes, list | tuple | np.ndarray):
            sizes = [sizes]
        if not all(is_whole(size, 1) for size in sizes):
            raise ValueError(
                "hidden_layer_sizes must be None, 'pyramid' or whole numbers of 1 or more; "
                f"got {self.hidden_layer_sizes!r}"
            )
        widths = (n_inputs, *map(int, sizes), n_classes)
        if (count := count_parameters(widths)) > MAX_PARAMETERS:
            raise ValueError(
                f"hidden_layer_sizes {widths[1:-1]} gives {count:,} weights; the limit is "
                f"{MAX_PARAMETERS:,}. Use smaller layers or fewer columns"
            )
        return widths

    def _split(self, data: TrainingSet, seed: int) -> tuple[Rows, Rows]:
        if self.early_stopping and not data.n_validation:
            return holdout(data.labels, self.validation_fraction, seed)
        rows, end = np.arange(len(data.labels)), len(data.labels) - data.n_validation
        return rows[:end], rows[end:]

    def _solver(
        self, widths: tuple[int, ...], data: TrainingSet, *parts: Rows
    ) -> tuple[Array, Iterator[tuple[float, float]]]:
        """The parameters, and the epochs that will change them in place."""
        inputs, decay = data.inputs(), float(self.weight_decay)
        training, validation = (
            Examples(inputs[rows], data.labels[rows], data.weights[rows]) for rows in parts
        )
        if self.solver == "lm":
            # JᵀJ squares the condition number, so Levenberg–Marquardt needs the wider type.
            exact = SquaredError(widths, training, validation, decay, np.float64)
            return exact.parameters, levenberg_marquardt(exact)
        problem = widths, training, validation, decay, np.float32
        n_pieces = count_pieces(widths, len(training.labels))
        error = PiecewiseError(*problem, n_pieces) if n_pieces > 1 else SquaredError(*problem)
        return error.parameters, gradient_descent(error, float(self.learning_rate))

    def _run(self, training: Training, epochs: Iterator[tuple[float, float]]) -> None:
        with progress_bar("Training", self.verbose) as show:

            def observer(epoch: int, error: float) -> None:
                show(epoch / max(self.max_epochs, 1), f"epoch {epoch}, error {error:.4f}")

            training.run(epochs, self.max_epochs, self.tol, observer if self.verbose else None)


def _within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high


def _history(errors: list[tuple[float, float]], validated: bool) -> dict[str, list[float]]:
    training, validation = map(list, zip(*errors, strict=True))
    history: dict[str, list[float]] = {"epoch": list(range(len(errors))), "train_loss": training}
    return (history | {"validation_loss": validation}) if validated else history


def _neurons(parameters: Array, widths: Sequence[int]) -> tuple[Neuron, ...]:
    layers = as_layers(parameters.astype(np.float32), widths)
    neurons: list[Neuron] = []
    first_source = 0
    for layer, n_sources in zip(layers, widths, strict=False):
        transfer = "linear" if layer is layers[-1] else "tanh"
        sources = tuple(range(first_source, first_source + n_sources))
        neurons += [Neuron(transfer, row[-1], sources, tuple(row[:-1])) for row in layer.tolist()]
        first_source += n_sources
    return tuple(neurons)
