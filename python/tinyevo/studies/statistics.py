"""Intervals and tests. Scores of overlapping splits are not independent, and these allow for it."""

import math
from itertools import combinations
from typing import NamedTuple

import moocore
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05

# Means that differ only by the order of their sums must tie.
_DIGITS = 12


class Estimate(NamedTuple):
    """A mean, its 95% interval, and the two-sided p-value of its being zero."""

    mean: float
    low: float
    high: float
    p: float


def corrected_mean(values: ArrayLike, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's resampled t: the mean's variance is s² · (1/n + test rows/training rows).

    Splits of one table share rows, so the plain s²/n would shrink to nothing with more repeats.
    """
    scores = np.asarray(values, dtype=np.float64)
    mean = float(scores.mean()) if len(scores) else math.nan
    if len(scores) < 2:
        return Estimate(mean, math.nan, math.nan, math.nan)
    error = math.sqrt(scores.var(ddof=1) * (1 / len(scores) + test_to_train))
    if round(error, _DIGITS) == 0:
        return Estimate(mean, mean, mean, float(round(mean, _DIGITS) == 0))
    reach = error * float(stats.t.ppf(1 - ALPHA / 2, len(scores) - 1))
    p = 2 * float(stats.t.sf(abs(mean) / error, len(scores) - 1))
    return Estimate(mean, mean - reach, mean + reach, p)


def holm(p_values: pd.Series) -> pd.Series:
    """P-values adjusted for the number of tests. A missing one is no test."""
    from statsmodels.stats.multitest import multipletests

    adjusted, known = p_values.astype(float), p_values.notna()
    if known.any():
        adjusted[known] = multipletests(adjusted[known], method="holm")[1]
    return adjusted


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Here and below, `scores` has a row a data set and a column a method. The best ranks 1."""
    return scores.round(_DIGITS).rank(axis=1, ascending=False).mean()


def friedman(scores: pd.DataFrame) -> float:
    """The p-value of all methods ranking alike."""
    scores = scores.round(_DIGITS)
    if (scores.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def critical_difference(n_methods: int, n_sets: int) -> float:
    """Nemenyi's: mean ranks further apart than this differ significantly."""
    quantile = stats.studentized_range.ppf(1 - ALPHA, n_methods, np.inf)
    return float(quantile) * math.sqrt(n_methods * (n_methods + 1) / (12 * n_sets))


def wilcoxon_pairs(scores: pd.DataFrame) -> pd.DataFrame:
    """The signed-rank test of each pair of methods. Ties are split between the two."""
    rows = []
    for first, second in combinations(scores.columns, 2):
        gaps = (scores[first] - scores[second]).round(_DIGITS)
        p = stats.wilcoxon(gaps, zero_method="zsplit").pvalue if gaps.any() else 1.0
        wins, ties, losses = (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum()
        rows.append((first, second, gaps.mean(), wins, ties, losses, p))
    names = ["first", "second", "difference", "wins", "ties", "losses", "p"]
    pairs = pd.DataFrame(rows, columns=names)
    return pairs.assign(p_holm=holm(pairs["p"]))


def hypervolume(sizes: ArrayLike, accuracies: ArrayLike, largest_size: float) -> float:
    """The share of the (log size, error) box that a front dominates; 1 is the unreachable best.

    The box ends at an error of 1 and at twice `largest_size`, so that every network counts.
    """
    cost = np.log1p(np.asarray(sizes, dtype=np.float64)) / math.log1p(2 * max(largest_size, 1))
    points = np.column_stack([cost, 1 - np.asarray(accuracies, dtype=np.float64)])
    return float(moocore.hypervolume(points, ref=[1, 1]))
