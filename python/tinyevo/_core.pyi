"""The Rust core: encoding arithmetic, the forward pass and the searches.

Every bad argument raises ValueError. Long calls release the GIL.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Encoder",
    "Predictor",
    "Progress",
    "Rows",
    "Search",
    "__version__",
    "factorize",
    "factorize_packed",
    "floats_of",
    "values_at_ranks",
    "vector_level",
    "vector_levels",
]

__version__: str

# One row a case and one column a table column, in any memory order: numbers as the user gave
# them, categories as codes, NaN for a missing value. A list holds one array a column.
_Raw: TypeAlias = NDArray[np.float64] | NDArray[np.float32] | list[NDArray[np.float64]]
# (transfer function or "radial", bias or radius, sources, weights or centre)
_Node: TypeAlias = tuple[str, float, Sequence[int], Sequence[float]]

def factorize(cells: NDArray[np.object_]) -> tuple[NDArray[np.intp], list[Any]]:
    """Each cell's position among the distinct cells, and those. They compare as a dict's keys."""

def factorize_packed(
    bytes: NDArray[np.uint8], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For texts packed as Arrow does: each row's position, and each distinct text's first row."""

def floats_of(cells: NDArray[np.object_]) -> NDArray[np.float64] | None:
    """The cells with NaN for None, if every one is Python's float or None."""

def values_at_ranks(values: NDArray[np.float64], ranks: list[int]) -> list[float]:
    """`np.sort(values)[ranks]`, for ranks in order and values that are not NaN."""

def vector_level() -> str:
    """The vector instructions in use. The variable TINYEVO_SIMD, read at each call, caps them."""

def vector_levels() -> list[str]:
    """Every value of TINYEVO_SIMD that this CPU can run, narrowest first."""

@final
class Encoder:
    """Turns raw columns into a network's inputs, each given as (column, code, shift, scale, fill).

    The value is `raw[column]` or, with a code, `raw[column] == code`; a NaN becomes `fill`.
    The input is `(value - shift) / scale`, held within ±1e6.
    """

    def __new__(
        cls, n_columns: int, inputs: Sequence[tuple[int, int | None, float, float, float]]
    ) -> Encoder: ...
    def encode(self, raw: _Raw) -> NDArray[np.float32]: ...

@final
class Predictor:
    """A checked network, ready to run on raw columns. An infinite value in a used column raises."""

    def __new__(
        cls, encoder: Encoder, nodes: Sequence[_Node], n_classes: int, temperature: float
    ) -> Predictor: ...
    def outputs(self, raw: _Raw) -> NDArray[np.float32]: ...
    def classify(self, raw: _Raw, threads: int = 1) -> NDArray[np.intp]: ...
    def probabilities(self, raw: _Raw, threads: int = 1) -> NDArray[np.float64]: ...

@final
class Rows:
    """Encoded rows with class indices and positive weights. One search takes them over."""

    def __new__(
        cls,
        encoder: Encoder,
        raw: _Raw,
        labels: NDArray[np.uint32],
        weights: NDArray[np.float64],
        n_classes: int,
    ) -> Rows: ...

@final
class Progress:
    """Where a search stands after a generation."""

    @property
    def generation(self) -> int: ...
    @property
    def n_evaluations(self) -> int: ...
    @property
    def best_fitness(self) -> float: ...
    @property
    def mean_fitness(self) -> float: ...
    @property
    def fraction_done(self) -> float: ...
    @property
    def seconds(self) -> float: ...

@final
class Search:
    """One run of one method. Settings are checked when it is built, before any large allocation."""

    @staticmethod
    def de(
        rows: Rows,
        seed: int,
        *,
        population_size: int,
        fitness: str,
        strategy: str,
        mutation: float,
        crossover: float,
        weight_bound: float,
        max_hidden: int | None,
    ) -> Search:
        """Fitness is the weighted mean over the rows of "error" (F2) or "mse" (F1).

        The caller folds the paper's 0.4 and 0.6 into the weights. `strategy` reads "rand/1/bin".
        Its one design has the score "fitness".
        """

    @staticmethod
    def emorbfn(
        rows: Rows,
        seed: int,
        *,
        population_size: int | None,
        elitism: bool,
        equivalence: str,
        min_units: int | None,
        max_units: int | None,
        solver: str,
        crossover: float,
        mutation: float,
    ) -> Search:
        """`solver` is "lms" or "ridge". A design for each size, with the score "fitness"."""

    @staticmethod
    def tiny(
        rows: Rows,
        seed: int,
        *,
        population_size: int | None,
        max_parameters: int | None,
        transfer_functions: Sequence[str] | None,
        groups: Sequence[int] | None = None,
        without: str | None = None,
    ) -> Search:
        """`transfer_functions` may hold "radial". Its designs' outputs are logits.

        Rows with one number in `groups` stay on one side of each fold.
        Each has the scores "validation_loss", "loss_noise" (its standard error) and "priced_loss"
        (with a price on size). `without` leaves out a part that `design/tiny/settings.rs` names,
        to measure what it earns.
        """

    def restore(self, state: bytes) -> None:
        """Continue from the `state()` of a search with the same rows, seed and settings."""

    def state(self) -> bytes:
        """The search as of its last whole generation."""

    def run(
        self,
        *,
        max_generations: int | None,
        max_time: float | None,
        threads: int,
        observer: Callable[[Progress], object] | None = None,
        every_generation: bool = False,
        save: Callable[[bytes], object] | None = None,
    ) -> None:
        """Run to `max_generations`, or for None as far as the method itself would go.

        `observer` is called about ten times a second, or after every generation, and ends the
        run by returning a true value. `save` gets the state every few seconds and at the end,
        after Ctrl-C too. Whatever this raises, `designs()` then holds the best so far.
        """

    def designs(self) -> list[tuple[list[_Node], dict[str, float]]]:
        """The networks found, without dead neurons, smallest first, each with its scores."""

    def history(self) -> dict[str, list[float]]:
        """Columns generation (0 is the start), n_evaluations, best_fitness and mean_fitness."""

    @property
    def n_evaluations(self) -> int: ...
    @property
    def planned_generations(self) -> int:
        """How far `run` goes when `max_generations` is None."""
