"""Network design by differential evolution (Garro, Sossa and Vázquez, Polibits 46, 2012)."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tinyevo import _core
from tinyevo.estimators.base import ClassWeight
from tinyevo.estimators.search import Callback, SearchClassifier
from tinyevo.estimators.settings import check_count, check_number, check_text
from tinyevo.estimators.training import RandomState, TrainingSet
from tinyevo.model.atomic import AnyPath

_FITNESS = {"error": "error", "F2": "error", "mse": "mse", "F1": "mse"}
_TRAINING_SHARE, _VALIDATION_SHARE = 0.4, 0.6


class DENetClassifier(SearchClassifier):
    """Evolves a network's links, weights and transfer functions together, as one real vector.

    The defaults are the paper's best settings. docs/reference.md describes the parameters and
    attributes that all the searches share.

    Parameters
    ----------
    fitness : "error" (the paper's "F2") or "mse" ("F1")
        Minimised as 0.4 of its value on the training rows plus 0.6 of that on the validation rows.
    strategy : str
        "rand" or "best", 1 or 2 differences, and "bin" or "exp" crossover, as in "rand/1/bin".
    mutation : float
        F, the factor on a difference.
    crossover : float
        CR, the chance that a gene comes from the mutant.
    weight_bound : float
        Weights and biases stay within ± this.
    max_hidden : int or None
        A cap on the genome's hidden neurons, which are half as many as inputs and classes.

    Attributes
    ----------
    fitness_ : float
        The network's fitness. Both parts steered the search, so it is no estimate of test error.
    """

    _method = "de"
    _kept_scores = ("fitness",)

    def __init__(
        self,
        *,
        population_size: int = 100,
        max_generations: int | None = 5000,
        fitness: str = "error",
        strategy: str = "rand/1/bin",
        mutation: float = 0.5,
        crossover: float = 0.9,
        weight_bound: float = 4.0,
        max_hidden: int | None = None,
        class_weight: ClassWeight = None,
        max_time: float | None = None,
        callback: Callback | None = None,
        checkpoint: AnyPath | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool | int = False,
    ) -> None:
        self.population_size = population_size
        self.max_generations = max_generations
        self.fitness = fitness
        self.strategy = strategy
        self.mutation = mutation
        self.crossover = crossover
        self.weight_bound = weight_bound
        self.max_hidden = max_hidden
        self.class_weight = class_weight
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Design a network. Without X_val and y_val, half of each class's rows are validation."""
        return self._fit(X, y, sample_weight, X_val=X_val, y_val=y_val)

    @property
    def fitness_(self) -> float:
        return self._fitted().front[0].scores["fitness"]

    def _search(self, data: TrainingSet, seed: int) -> _core.Search:
        if check_text("fitness", self.fitness) not in _FITNESS:
            raise ValueError(f"fitness must be one of {list(_FITNESS)}; got {self.fitness!r}")
        return _core.Search.de(
            replace(data, weights=_fitness_weights(data, seed)).core_rows(),
            seed,
            population_size=check_count("population_size", self.population_size),
            fitness=_FITNESS[self.fitness],
            strategy=check_text("strategy", self.strategy),
            mutation=check_number("mutation", self.mutation),
            crossover=check_number("crossover", self.crossover),
            weight_bound=check_number("weight_bound", self.weight_bound),
            max_hidden=check_count("max_hidden", self.max_hidden, optional=True),
        )


def _fitness_weights(data: TrainingSet, seed: int) -> NDArray[np.float64]:
    """Row weights under which one mean is the paper's sum of a training and a validation part."""
    n_rows = len(data.labels)
    part = np.zeros(n_rows, dtype=np.uint8)
    if data.n_validation:
        part[-data.n_validation :] = 1
    else:
        shuffled = np.random.default_rng(seed).permutation(n_rows)
        by_class = shuffled[np.argsort(data.labels[shuffled].astype(np.uint16), kind="stable")]
        part[by_class[1::2]] = 1
    shares = np.array([_TRAINING_SHARE, _VALIDATION_SHARE])
    return data.weights * (shares / np.bincount(part, data.weights))[part]
