"""Seeded splits of a table's rows. Every part is an array of row positions."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows: TypeAlias = NDArray[np.intp]


def holdout(
    y: ArrayLike, test_share: float = 0.25, seed: int = 0, groups: ArrayLike | None = None
) -> tuple[Rows, Rows]:
    """Training and test rows, each in table order, with the classes in like proportions.

    Every class keeps a training row, so a class of one row is never tested and a tiny table may
    have no test rows. Rows of one group stay on one side.
    """
    if not 0 < test_share < 1:
        raise ValueError(f"The share of test rows must lie between 0 and 1, not {test_share!r}.")
    labels = _codes(y)
    group_of = np.arange(len(labels)) if groups is None else group_codes(groups, len(labels), 2)
    sizes = np.bincount(group_of)
    # A group counts for its rarest class, which is the hardest to have on both sides.
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"), kind="stable")
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, group_of, rarity[labels])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    shuffled = shuffled[np.argsort(stratum[shuffled], kind="stable")]

    held = np.zeros(len(sizes), dtype=bool)
    owed = 0.0  # rounding is carried from class to class, so that the total is right too
    for members in np.split(shuffled, np.flatnonzero(np.diff(stratum[shuffled])) + 1):
        rows_before = np.cumsum(sizes[members]) - sizes[members]
        owed += test_share * sizes[members].sum()
        count = int(np.argmin(np.abs(rows_before - owed)))
        if count == 0 and len(members) > 1 and not held.any():
            count = 1
        held[members[:count]] = True
        owed -= rows_before[count]
    for label in np.setdiff1d(labels, labels[~held[group_of]]):
        held[group_of[np.argmax(labels == label)]] = False
    return np.flatnonzero(~held[group_of]), np.flatnonzero(held[group_of])


def folds(
    y: ArrayLike, k: int, seed: int = 0, groups: ArrayLike | None = None
) -> list[tuple[Rows, Rows]]:
    """Training and test rows for each of k stratified folds. Each row is tested once."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    labels = _codes(y)
    largest = int(np.bincount(labels).max())
    if not 2 <= k <= largest:
        raise ValueError(
            f"The number of folds must be from 2 to {largest}, the rows of the largest class, "
            f"not {k!r}."
        )
    if groups is None:
        splitter = StratifiedKFold(k, shuffle=True, random_state=seed % 2**32)
    else:
        # Its own shuffle loses the stratification in scikit-learn 1.6, so we renumber the groups.
        splitter, group_of = StratifiedGroupKFold(k), group_codes(groups, len(labels), k)
        groups = np.random.default_rng(seed).permutation(group_of.max() + 1)[group_of]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter.split(labels, labels, groups))


def random_parts(n_rows: int, shares: Sequence[float], seed: int = 0) -> list[Rows]:
    """The rows shuffled and cut in proportion to `shares`, such as (33, 33, 34). Not stratified."""
    if len(shares) == 0 or not all(0 < share < np.inf for share in shares):
        raise ValueError(f"Shares must be positive numbers, not {list(shares)}.")
    ends = np.rint(np.cumsum(shares) / np.sum(shares) * n_rows).astype(np.intp)
    if np.any(np.diff(ends, prepend=0) == 0):
        raise ValueError(f"{n_rows} rows are too few to split into the shares {list(shares)}.")
    return np.split(np.random.default_rng(seed).permutation(n_rows), ends[:-1])


def _codes(values: Any) -> Rows:
    """Values numbered by first appearance, so that renaming them changes no split."""
    import pandas as pd

    column = values if isinstance(values, pd.Series) else np.asarray(values)
    if column.ndim != 1 or len(column) == 0:
        raise ValueError(f"Expected one value for each row, not the shape {column.shape}.")
    return pd.factorize(column, use_na_sentinel=False)[0]


def group_codes(groups: Any, n_rows: int, fewest: int) -> Rows:
    if (shape := np.shape(groups)) != (n_rows,):
        raise ValueError(
            f"groups must hold one value for each of {n_rows} rows, not the shape {shape}."
        )
    codes = _codes(groups)
    if codes.max() + 1 < fewest:
        raise ValueError(f"This split needs at least {fewest} groups, not {codes.max() + 1}.")
    return codes
