"""Rows that repeat, made ready for a method that cross-validates.

Copies, as oversampling leaves them, must not stand on both sides of a fold, or learning by heart
would pass for skill. But where the columns allow few combinations, rows repeat by themselves and
new rows will be repeats too: each is a case of its own.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.estimators.training import TrainingSet

# Copies never disagree on the label, and seldom come so many to a row.
_LEAST_DISAGREEING_SHARE = 0.1
_LEAST_USUAL_REPEATS = 5
_MOST_UNFOLDED_ROWS = 20_000


def one_row_a_case(data: TrainingSet) -> TrainingSet:
    """Copies merged into one heavier row, or a table of counts unfolded, or else `data` itself."""
    if data.groups is not None:
        return data
    points, n_combinations = _points(data)
    cells = pd.factorize(points * data.n_classes + data.labels)[0]
    fill_the_space = 2 * (points.max() + 1) >= n_combinations
    if cells.max() + 1 == len(cells):
        counts = data.counts
        if counts is None or not (fill_the_space or _disagree(points, cells, counts)):
            return data
        return _unfolded(data, counts)
    are_many = np.median(np.bincount(points)) >= _LEAST_USUAL_REPEATS
    if fill_the_space or are_many or _disagree(points, cells, None):
        return data
    first_rows = np.unique(cells, return_index=True)[1]
    weights = np.bincount(cells, data.weights).astype(np.float64)
    return replace(data.take(first_rows), weights=weights)


def _points(data: TrainingSet) -> tuple[NDArray[np.intp], int]:
    """A number that rows with equal inputs share, and how many combinations the columns allow."""
    points, n_combinations = np.zeros(len(data.labels), np.intp), 1
    for column in dict.fromkeys(spec.column for spec in data.encoding.inputs):
        codes, values = pd.factorize(data.raw[:, column], use_na_sentinel=False)
        points, distinct = pd.factorize(points * len(values) + codes)
        n_combinations *= len(values)
        if len(distinct) == len(points) and n_combinations > 2 * len(points):
            break
    return points, n_combinations


def _disagree(
    points: NDArray[np.intp], cells: NDArray[np.intp], counts: NDArray[np.float64] | None
) -> bool:
    """Whether a fair share of the points that repeat have more than one label."""
    n_labels = np.bincount(points[np.unique(cells, return_index=True)[1]])
    n_repeating = np.count_nonzero(np.bincount(points, counts) > 1)
    return bool(np.count_nonzero(n_labels > 1) >= _LEAST_DISAGREEING_SHARE * n_repeating)


def _unfolded(data: TrainingSet, counts: NDArray[np.float64]) -> TrainingSet:
    repeats = np.ceil(counts * min(1, _MOST_UNFOLDED_ROWS / counts.sum())).astype(np.intp)
    shared = replace(data, weights=data.weights / repeats)
    return shared.take(np.repeat(np.arange(len(repeats)), repeats))
