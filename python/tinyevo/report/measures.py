"""What a network does on given rows: its error, its confusions, and which columns it leans on."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import Raw
from tinyevo.model.network import Network

UNKNOWN_LABEL = "(other)"


@dataclass(frozen=True)
class Sample:
    """Rows as raw values and, if they are labelled, their indices into the classes.

    A label that the network does not know has the index one past the last, so it is always wrong.
    """

    raw: Raw
    truth: NDArray[np.intp] | None = None

    def labels(self) -> NDArray[np.intp]:
        if self.truth is None:
            raise ValueError("this needs the rows' labels: pass y")
        return self.truth


def sample_of(network: Network, X: Any, y: Any = None) -> Sample:
    """Rows without a label are left out, unless none has one."""
    import pandas as pd

    if X is None:
        raise ValueError("this needs rows: pass X")
    raw = network.encoding.raw(X)
    if not len(raw):
        raise ValueError("X has no rows")
    if y is None:
        return Sample(raw)
    labels = np.asarray(y, dtype=object)
    if labels.shape not in ((len(raw),), (len(raw), 1)):
        raise ValueError(f"X has {len(raw)} rows, but y has the shape {labels.shape}")
    codes, found = pd.factorize(labels.ravel())
    if not len(found):
        return Sample(raw)
    index_of = {label: index for index, label in enumerate(network.classes)}
    if not any(label in index_of for label in found):
        raise ValueError(
            f"none of the labels, such as {found[0]!r}, is one of the model's classes, "
            f"such as {network.classes[0]!r}"
        )
    indices = np.array([index_of.get(label, len(index_of)) for label in found], dtype=np.intp)
    labelled = codes >= 0
    return Sample(raw if labelled.all() else raw[labelled], indices[codes[labelled]])


def confusion(network: Network, sample: Sample) -> NDArray[np.intp]:
    """Counts by true class and answer, with one more row if there are unknown labels."""
    truth, n_classes = sample.labels(), len(network.classes)
    n_rows = max(n_classes, int(truth.max()) + 1)
    cells = truth * n_classes + network.predictor.classify(sample.raw)
    return np.bincount(cells, minlength=n_rows * n_classes).reshape(n_rows, n_classes)


def accuracy(counts: NDArray[np.intp]) -> float:
    return float(counts.trace() / counts.sum())


def row_shares(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Shading by these keeps a rare class as visible as a common one."""
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def importance(network: Network, sample: Sample, n_draws: int = 10_000) -> dict[int, float]:
    """For each column in use, most important first, the accuracy lost when it is shuffled.

    Without labels it is the share of answers that change. About `n_draws` rows are scored: a
    random part of a long table, or a short one several times over.
    """
    rng = np.random.default_rng(0)
    n_rows = len(sample.raw)
    rows: NDArray[Any]
    if n_rows > n_draws:
        rows = np.sort(rng.choice(n_rows, n_draws, replace=False))
    else:
        rows = np.tile(np.arange(n_rows), math.ceil(n_draws / n_rows))
    raw = np.asfortranarray(sample.raw[rows])
    answers = network.predictor.classify(raw)
    wanted = answers if sample.truth is None else sample.truth[rows]
    before = np.mean(answers == wanted)

    shuffle = rng.permutation(len(rows))
    losses = {}
    for column in network.used_columns:
        kept = raw[:, column].copy()
        raw[:, column] = kept[shuffle]
        losses[column] = float(before - np.mean(network.predictor.classify(raw) == wanted))
        raw[:, column] = kept
    return dict(sorted(losses.items(), key=lambda item: -item[1]))


def importance_meaning(sample: Sample) -> str:
    if sample.truth is None:
        return "Answers that change when the column is shuffled"
    return "Accuracy lost when the column is shuffled"
