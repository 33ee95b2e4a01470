"""tinyevo's own search: evolution chooses the structure, and gradients refine the weights."""

from collections.abc import Collection
from typing import Any, Self

from tinyevo import _core
from tinyevo.estimators.base import ClassWeight
from tinyevo.estimators.choice import choose
from tinyevo.estimators.repeats import one_row_a_case
from tinyevo.estimators.search import Callback, FrontClassifier
from tinyevo.estimators.settings import check_count, check_names
from tinyevo.estimators.training import RandomState, TrainingSet
from tinyevo.model.atomic import AnyPath
from tinyevo.model.model import Candidate


class TinyNetClassifier(FrontClassifier):
    """Searches graph and RBF networks for the best trade of loss against size. Needs no tuning.

    Of the networks whose validation loss is within noise of the lowest, the one in use has the
    best loss for its size; `select` gives any other. docs/tinynet.md describes the search, and
    docs/reference.md the parameters and attributes that all the searches share.

    Parameters
    ----------
    max_parameters : int or None
        Spend the whole search on networks of at most this size.
    transfer_functions : collection of str, or None
        The kinds of unit allowed, such as ("relu",). "radial" stands for RBF units.
    population_size, max_generations : int or None
        None scales the effort to the table.

    Attributes
    ----------
    is_linear_ : bool
        Whether the network in use is a linear model.
    """

    _method = "tiny"
    _scaling = "robust"
    _outputs_are_logits = True
    _kept_scores = ("validation_loss", "loss_noise", "priced_loss")

    def __init__(
        self,
        *,
        max_parameters: int | None = None,
        transfer_functions: Collection[str] | None = None,
        population_size: int | None = None,
        max_generations: int | None = None,
        class_weight: ClassWeight = None,
        max_time: float | None = None,
        callback: Callback | None = None,
        checkpoint: AnyPath | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool | int = False,
    ) -> None:
        self.max_parameters = max_parameters
        self.transfer_functions = transfer_functions
        self.population_size = population_size
        self.max_generations = max_generations
        self.class_weight = class_weight
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Design networks. `groups` names each row's patient, machine or the like, if new rows will
        come from other ones: the search then judges networks on groups that they have not seen.
        """
        return self._fit(X, y, sample_weight, groups=groups)

    @property
    def is_linear_(self) -> bool:
        return self.network_.is_linear

    def _search(self, data: TrainingSet, seed: int, without: str | None = None) -> _core.Search:
        return _core.Search.tiny(
            one_row_a_case(data).core_rows(),
            seed,
            groups=None if data.groups is None else data.groups.tolist(),
            population_size=check_count("population_size", self.population_size, optional=True),
            max_parameters=check_count("max_parameters", self.max_parameters, optional=True),
            transfer_functions=check_names("transfer_functions", self.transfer_functions),
            without=without,
        )

    def _choose(self, front: tuple[Candidate, ...], data: TrainingSet) -> int:
        return choose(front, data)
