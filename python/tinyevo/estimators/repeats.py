"""Rows that repeat, and what that means for scoring on held-out rows.

Copies, as oversampling leaves them, must not stand on both sides of a split, or learning by heart
would pass for skill. But where the columns allow few combinations, rows repeat by themselves and
new rows will be repeats too: each is a case of its own. In a truth table every new row will be one,
so a row that is held out must still be among those learned from.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.estimators.training import TrainingSet

# Copies never disagree on the label, and seldom come so many to a row.
_LEAST_DISAGREEING_SHARE = 0.1
_LEAST_USUAL_REPEATS = 5
_LEAST_USUAL_REPEATS_IF_MEASURED = 20
# A column of numbers with more values than this is a measurement, and has values yet unseen.
_MOST_LEVELS = 32
_MOST_UNFOLDED_ROWS = 20_000
_TRUTH_TABLE_ROWS = 512


class Repeats:
    """Rows with equal inputs share a number in `points` and, with equal labels too, in `cells`."""

    def __init__(self, data: TrainingSet) -> None:
        points, n_combinations = np.zeros(len(data.labels), np.intp), 1
        self.are_measured, are_bits = False, True
        for column, code in {spec.column: spec.code for spec in data.encoding.inputs}.items():
            codes, values = pd.factorize(data.raw_column(column), use_na_sentinel=False)
            points, distinct = pd.factorize(points * len(values) + codes)
            n_combinations *= len(values)
            are_bits &= len(values) <= 2
            self.are_measured |= code is None and len(values) > _MOST_LEVELS
            if self.are_measured and len(distinct) == len(points):
                break
        self.points: NDArray[np.intp] = points
        self.cells: NDArray[np.intp] = pd.factorize(points * data.n_classes + data.labels)[0]
        self.n_repeated = len(points) - int(self.cells.max()) - 1
        self._fill_the_space = not self.are_measured and 2 * len(distinct) >= n_combinations
        n_cells = len(points) - self.n_repeated
        self.are_a_truth_table = are_bits and n_cells == len(distinct) == n_combinations

    @property
    def are_copies(self) -> bool:
        if self.n_repeated == 0 or self.are_cases():
            return False
        many = _LEAST_USUAL_REPEATS_IF_MEASURED if self.are_measured else _LEAST_USUAL_REPEATS
        return bool(np.median(np.bincount(self.points)) < many)

    def are_cases(self, counts: NDArray[np.float64] | None = None) -> bool:
        """Whether the points fill their space, or many that repeat have more than one label."""
        n_labels = np.bincount(self.points[self.first_rows()])
        n_repeating = np.count_nonzero(np.bincount(self.points, counts) > 1)
        disagree = np.count_nonzero(n_labels > 1) >= _LEAST_DISAGREEING_SHARE * n_repeating
        return self._fill_the_space or bool(disagree)

    def first_rows(self) -> NDArray[np.intp]:
        return np.unique(self.cells, return_index=True)[1]


def one_row_a_case(data: TrainingSet) -> TrainingSet:
    """Copies merged into one heavier row, a table of counts unfolded, a short truth table repeated,
    or else `data` itself.
    """
    if data.groups is not None:
        return data
    repeats = Repeats(data)
    if repeats.are_a_truth_table and (n_times := _TRUTH_TABLE_ROWS // len(data.labels)) > 1:
        return data.take(np.tile(np.arange(len(data.labels)), n_times))
    if repeats.are_copies:
        weights = np.bincount(repeats.cells, data.weights).astype(np.float64)
        return replace(data.take(repeats.first_rows()), weights=weights)
    if data.counts is None or repeats.n_repeated or not repeats.are_cases(data.counts):
        return data
    times = np.ceil(data.counts * min(1, _MOST_UNFOLDED_ROWS / data.counts.sum())).astype(np.intp)
    return replace(data, weights=data.weights / times).take(np.repeat(np.arange(len(times)), times))
