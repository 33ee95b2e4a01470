"""Multi-objective design of RBF networks (López, Rivera, Carmona and Pérez-Godoy, ESTYLF 2010)."""

import math

from tinyevo import _core
from tinyevo.estimators.base import ClassWeight
from tinyevo.estimators.search import Callback, FrontClassifier
from tinyevo.estimators.settings import check_count, check_flag, check_number, check_text
from tinyevo.estimators.training import RandomState, TrainingSet
from tinyevo.model.atomic import AnyPath
from tinyevo.model.model import Candidate


class EMORBFNClassifier(FrontClassifier):
    """Evolves the best RBF network of each size in one run of NSGA-II.

    The network in use is the smallest whose training error is within one standard error of the
    lowest; `select` gives any other. The defaults are the paper's. docs/reference.md describes
    the parameters and attributes that all the searches share.

    Parameters
    ----------
    population_size : int or None
        None gives 40, or more if that leaves no room for every size.
    elitism : bool
        Keep the best network of each size, even a dominated one. False is plain NSGA-II.
    equivalence : "all" or "closest"
        Two networks of one size are the same, and only one survives, when every unit lies within
        a radius of its nearest partner, or when the closest pair does.
    min_units, max_units : int or None
        None gives the number of classes, and four times that.
    solver : "lms" or "ridge"
        How the output weights are fitted.
    crossover, mutation : float
        Children that each makes in a generation, as a share of the population.
    """

    _method = "emorbfn"
    _scaling = "unit"

    def __init__(
        self,
        *,
        population_size: int | None = None,
        max_generations: int | None = 200,
        elitism: bool = True,
        equivalence: str = "all",
        min_units: int | None = None,
        max_units: int | None = None,
        solver: str = "lms",
        crossover: float = 0.6,
        mutation: float = 0.1,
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
        self.elitism = elitism
        self.equivalence = equivalence
        self.min_units = min_units
        self.max_units = max_units
        self.solver = solver
        self.crossover = crossover
        self.mutation = mutation
        self.class_weight = class_weight
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _search(self, data: TrainingSet, seed: int) -> _core.Search:
        return _core.Search.emorbfn(
            data.core_rows(),
            seed,
            population_size=check_count("population_size", self.population_size, optional=True),
            elitism=check_flag("elitism", self.elitism),
            equivalence=check_text("equivalence", self.equivalence),
            min_units=check_count("min_units", self.min_units, optional=True),
            max_units=check_count("max_units", self.max_units, optional=True),
            solver=check_text("solver", self.solver),
            crossover=check_number("crossover", self.crossover),
            mutation=check_number("mutation", self.mutation),
        )

    def _choose(self, front: tuple[Candidate, ...], data: TrainingSet) -> int:
        errors = [row.scores["train_error"] for row in front]
        best = min(errors)
        # Unequal weights make the rows count for fewer (Kish's effective sample size).
        n_rows = data.weights.sum() ** 2 / (data.weights**2).sum()
        allowed = best + math.sqrt(best * max(1 - best, 0) / n_rows)
        return next(row for row, error in enumerate(errors) if error <= allowed)
