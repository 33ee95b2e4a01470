"""How a data set is split, again and again. A split depends on the seed, never on the run order."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tinyevo.data.dataset import Dataset
from tinyevo.data.splits import Rows, folds, holdout, random_parts
from tinyevo.estimators.backprop import BackpropClassifier
from tinyevo.studies.mistakes import StudyError, check_whole

MAX_REPEATS = 10_000


@dataclass(frozen=True)
class Split:
    """A method with no use for validation rows of its own is trained on them too."""

    training: Rows
    test: Rows
    validation: Rows = field(default_factory=lambda: np.empty(0, dtype=np.intp))


@dataclass(frozen=True)
class Protocol(ABC):
    kind: ClassVar[str]

    repeats: int = 10

    def __post_init__(self) -> None:
        check_whole("repeats", self.repeats, 1, MAX_REPEATS)

    @property
    def n_folds(self) -> int:
        return 1

    @abstractmethod
    def split(self, data: Dataset, seed: int, fold: int, estimator: Any) -> Split:
        """One fold of the repeat that has this seed."""


@dataclass(frozen=True)
class Holdout(Protocol):
    """Repeated stratified holdout."""

    kind = "holdout"

    test_size: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.test_size, float) or not 0 < self.test_size < 1:
            raise StudyError(f"must lie between 0 and 1; got {self.test_size!r}", "test_size")

    def split(self, data: Dataset, seed: int, fold: int, estimator: Any) -> Split:
        return Split(*holdout(data.y, self.test_size, seed, data.groups))


@dataclass(frozen=True)
class KFold(Protocol):
    """Repeated stratified k-fold cross-validation."""

    kind = "kfold"

    repeats: int = 1
    folds: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("folds", self.folds, 2, MAX_REPEATS)

    @property
    def n_folds(self) -> int:
        return self.folds

    def split(self, data: Dataset, seed: int, fold: int, estimator: Any) -> Split:
        return Split(*folds(data.y, self.folds, seed, data.groups)[fold])


@dataclass(frozen=True)
class Lopez2010(KFold):
    """Ten folds, five times."""

    kind = "lopez2010"

    repeats: int = 5


@dataclass(frozen=True)
class Garro2012(Protocol):
    """Random training, validation and test parts: 33/33/34, but 40/10/50 for backpropagation."""

    kind = "garro2012"

    repeats: int = 30

    def split(self, data: Dataset, seed: int, fold: int, estimator: Any) -> Split:
        if data.groups is not None:
            raise ValueError("garro2012 splits single rows and cannot keep groups together")
        shares = (40, 10, 50) if isinstance(estimator, BackpropClassifier) else (33, 33, 34)
        training, validation, test = random_parts(len(data.y), shares, seed)
        return Split(training, test, validation)


PROTOCOLS = {protocol.kind: protocol for protocol in (Holdout, KFold, Garro2012, Lopez2010)}
