"""What the evolutionary estimators share: running a search in the core, and using its front."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import pandas as pd

from tinyevo import _core
from tinyevo.estimators.base import NetworkClassifier
from tinyevo.estimators.checkpoint import Checkpoint, run_key
from tinyevo.estimators.progress import Show, progress_bar
from tinyevo.estimators.settings import check_count, check_number, to_settings
from tinyevo.estimators.threads import count_threads
from tinyevo.estimators.training import TrainingSet
from tinyevo.model.atomic import AnyPath
from tinyevo.model.network import node_from_flat

Callback: TypeAlias = Callable[[_core.Progress], object]


class SearchClassifier(NetworkClassifier):
    """A subclass names its method and builds its search. Budget, threads and safety are here."""

    _method: ClassVar[str]
    _kept_scores: ClassVar[tuple[str, ...]] = ()

    max_generations: int | None
    max_time: float | None
    callback: Callback | None
    checkpoint: AnyPath | None
    n_jobs: int | None
    verbose: bool | int

    @property
    def n_evaluations_(self) -> int:
        """How many networks the search scored."""
        return self._fitted().notes["n_evaluations"]

    @abstractmethod
    def _search(self, data: TrainingSet, seed: int) -> _core.Search:
        """A search that has not yet run."""

    def _train(self, data: TrainingSet, seed: int) -> None:
        max_generations = check_count("max_generations", self.max_generations, optional=True)
        max_time = None if self.max_time is None else check_number("max_time", self.max_time)
        if max_time is not None and not max_time >= 0:
            raise ValueError(f"max_time must be None, or 0 or more seconds; got {self.max_time!r}")
        if self.callback is not None and not callable(self.callback):
            raise ValueError(f"callback must be a function or None; got {self.callback!r}")
        threads = count_threads(self.n_jobs)
        search, seed, save = self._start_or_resume(data, seed)
        try:
            with progress_bar(type(self).__name__, self.verbose) as show:
                search.run(
                    max_generations=max_generations,
                    max_time=max_time,
                    threads=threads,
                    observer=self._observer(show) if self.verbose else self.callback,
                    every_generation=self.callback is not None,
                    save=save,
                )
            self._keep_search(search, data, seed)
        except BaseException:
            # After Ctrl-C or a callback's error, hold the best so far and pass the exception on.
            self._keep_search(search, data, seed, interrupted=True)
            raise

    def _start_or_resume(
        self, data: TrainingSet, seed: int
    ) -> tuple[_core.Search, int, Callable[[bytes], None] | None]:
        """The search, its seed, and how to save it."""
        self.resumed_at_: int | None = None
        if self.checkpoint is None:
            return self._search(data, seed), seed, None
        settings = to_settings(self.get_params(deep=False), seed)
        del settings["max_generations"], settings["max_time"]
        if self.random_state is None:
            del settings["random_state"]
        checkpoint = Checkpoint(self.checkpoint, self._method, run_key(settings, data), seed)
        seed = checkpoint.seed
        search = self._search(data, seed)
        if checkpoint.state is None:
            return search, seed, checkpoint.save
        try:
            search.restore(checkpoint.state)
        except ValueError as error:
            raise checkpoint.damaged(error) from None
        reached = int(max(search.history()["generation"], default=0))
        last = search.planned_generations if self.max_generations is None else self.max_generations
        if reached > last:
            warnings.warn(
                f"The checkpoint is at generation {reached}, past max_generations={last}. "
                "This shorter run starts afresh and leaves it as it is.",
                RuntimeWarning,
                stacklevel=5,
            )
            return self._search(data, seed), seed, None
        self.resumed_at_ = reached
        return search, seed, checkpoint.save

    def _observer(self, show: Show) -> Callback:
        def observe(progress: _core.Progress) -> object:
            text = f"generation {progress.generation}, best {progress.best_fitness:.4g}"
            show(progress.fraction_done, text)
            return self.callback is not None and self.callback(progress)

        return observe

    def _keep_search(
        self, search: _core.Search, data: TrainingSet, seed: int, **notes: Any
    ) -> None:
        designs = [
            (
                tuple(node_from_flat(*node) for node in nodes),
                {name: scores[name] for name in self._kept_scores},
            )
            for nodes, scores in search.designs()
        ]
        if designs:
            notes["n_evaluations"] = search.n_evaluations
            self._keep(data, seed, designs, search.history(), notes)


class FrontClassifier(SearchClassifier):
    """A search that ends with networks of many sizes."""

    @property
    def front_(self) -> pd.DataFrame:
        """One row a network, smallest first, with its size and scores."""
        return pd.DataFrame(self._fitted().front_columns())

    def select(self, row: int | None = None, *, max_parameters: int | None = None) -> Self:
        """A fitted copy that uses one row of `front_`, or the best network within a size."""
        model = self._fitted().select(row, max_parameters)
        return copy.copy(self)._adopt(model, self.classes_)
