"""A study, checked as a whole before anything runs."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from tinyevo.data.dataset import Dataset, load_dataset
from tinyevo.data.frames import as_table, library_of
from tinyevo.estimators.labels import as_labels, number_labels
from tinyevo.studies.methods import Method
from tinyevo.studies.mistakes import StudyError, check_choice, check_type, check_whole, under
from tinyevo.studies.protocols import Holdout, Protocol
from tinyevo.studies.runs import Run, RunKey

METRICS = ("accuracy", "balanced_accuracy", "weighted_recognition")
MAX_RUNS = 1_000_000


class Study:
    """Every setting of every method, on every split of every data set.

    `data` is a list of files and built-in names, or a dict from a name to one of those, to (X, y)
    or to a Dataset. `methods` maps a name to a classifier or a Method. `metric` is the score that
    the summary compares.
    """

    def __init__(
        self,
        data: Mapping[str, Any] | Sequence[str | PathLike[str]],
        methods: Mapping[str, Any],
        protocol: Protocol | None = None,
        seed: int = 0,
        metric: str = "accuracy",
    ) -> None:
        self.protocol = Holdout() if protocol is None else protocol
        check_type("protocol", self.protocol, Protocol, "a protocol, such as Holdout()")
        check_whole("seed", seed, 0, 2**63 - 1)
        check_choice("metric", metric, METRICS)
        self.seed, self.metric = int(seed), metric

        check_type("data", data, Mapping | list | tuple, "a list or a table of data sets")
        check_type("methods", methods, Mapping, "a table of methods")
        sources = data if isinstance(data, Mapping) else by_name([(name_of(s), s) for s in data])
        for key, named in (("data", sources), ("methods", methods)):
            if not named or not all(isinstance(name, str) and name for name in named):
                raise StudyError(f"needs one or more, each with a name; got {list(named)}", key)

        self.data: dict[str, Dataset] = {}
        for name, source in sources.items():
            with under("data", name):
                self.data[name] = self._splittable(_as_dataset(source))
        self.methods = {n: m if isinstance(m, Method) else Method(m) for n, m in methods.items()}
        for name, method in self.methods.items():
            with under("methods", name):
                method.check(self.data.values())
        if self.n_runs > MAX_RUNS:
            raise StudyError(f"the study has {self.n_runs:,} runs; the limit is {MAX_RUNS:,}")

    @property
    def n_runs(self) -> int:
        n_settings = sum(len(method.settings) for method in self.methods.values())
        return len(self.data) * n_settings * self.protocol.repeats * self.protocol.n_folds

    def runs(self) -> Iterator[Run]:
        """Repeat by repeat, so that the pace is even and a partial study covers everything."""
        splits = product(range(self.protocol.repeats), range(self.protocol.n_folds))
        fixed = [(n, s, m.only(s)) for n, m in self.methods.items() for s in m.settings]
        for (repeat, fold), data, (name, setting, method) in product(splits, self.data, fixed):
            yield Run(RunKey(data, name, setting, repeat, fold), method, self.protocol, self.seed)

    def describe(self) -> dict[str, Any]:
        """All that decides the results, as JSON."""
        return {
            "seed": self.seed,
            "protocol": {"kind": self.protocol.kind, **asdict(self.protocol)},
            "data": {name: _fingerprint(dataset) for name, dataset in self.data.items()},
            "methods": {name: method.describe() for name, method in self.methods.items()},
        }

    def _splittable(self, dataset: Dataset) -> Dataset:
        classes, _ = number_labels(as_labels(dataset.y, len(dataset.X)))
        if len(classes) < 2:
            raise ValueError(f"it has only one class, {classes.tolist()[0]!r}")
        if len(self.protocol.split(dataset, self.seed, 0, None).test) == 0:
            raise ValueError(f"its {len(dataset.y)} rows are too few to leave any for testing")
        return dataset


def name_of(source: Any) -> str:
    check_type("data", source, str | PathLike, "a file or the name of a built-in set")
    return Path(source).stem


def by_name(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, entry in entries:
        if name in named:
            raise StudyError(f"two data sets are called {name!r}; give each its own name", "data")
        named[name] = entry
    return named


def _as_dataset(source: Any) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str | PathLike):
        return load_dataset(source)
    if not isinstance(source, tuple) or len(source) != 2:
        raise ValueError(f"must be a file, a built-in name or (X, y); got {type(source).__name__}")
    X = as_table(source[0])
    if library_of(X) is None:
        X = pd.DataFrame(X).infer_objects().add_prefix("x")
    elif library_of(X) == "polars":
        X = pd.DataFrame(X.to_dict(as_series=False))
    classes, labels = number_labels(as_labels(source[1], len(X)))
    return Dataset(X=X, y=classes[labels], target="class", groups=None, lines=(), decisions={})


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256(json.dumps(list(map(str, dataset.X.columns))).encode())
    for part in (dataset.X, dataset.y, dataset.groups):
        if part is not None:
            hashes = pd.util.hash_pandas_object(pd.DataFrame(part), index=False)
            digest.update(hashes.to_numpy().astype("<u8").tobytes())
    return f"{len(dataset.y)} rows, {digest.hexdigest()[:16]}"
