"""The loop around a solver: when to stop, and which epoch to keep."""

from collections.abc import Callable, Iterator
from functools import cache

from threadpoolctl import ThreadpoolController

from tinyevo.baselines.layers import Array


class Training:
    """Follows a solver that changes `parameters` in place. `kept` is usable at any moment.

    With a patience, the epoch of least validation error is kept, and the run ends after that many
    epochs without a better one. With None, the last epoch is kept.
    """

    def __init__(self, parameters: Array, patience: int | None) -> None:
        self._parameters = parameters
        self._patience = patience
        self.kept, self.kept_epoch = parameters.copy(), 0
        self.errors: list[tuple[float, float]] = []

    def run(
        self,
        epochs: Iterator[tuple[float, float]],
        max_epochs: int,
        goal: float,
        observer: Callable[[int, float], object] | None = None,
    ) -> None:
        least = float("inf")
        # BLAS splits its sums by the number of threads, which would change the network.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for epoch, (training, validation) in enumerate(epochs):
                self.errors.append((training, validation))
                if self._patience is None or validation <= least:
                    self.kept, self.kept_epoch, least = self._parameters.copy(), epoch, validation
                elif epoch - self.kept_epoch >= self._patience:
                    break
                if observer is not None:
                    observer(epoch, training)
                if epoch >= max_epochs or training <= goal:
                    break


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
