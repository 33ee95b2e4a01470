"""Checking and numbering labels, and checking weights.

Messages keep the phrases that scikit-learn's users know and its conformance checks look for.
"""

import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from tinyevo.data.limits import MAX_CLASSES


def as_labels(y: Any, n_rows: int, name: str = "y") -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    values = np.asarray(y)
    if values.dtype.kind == "U" and isinstance(y, list | tuple) and set(map(type, y)) != {str}:
        values = np.asarray(y, dtype=object)  # NumPy has turned a number or a NaN into text.
    if values.ndim == 2 and values.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected; its one column is used",
            DataConversionWarning,
            stacklevel=5,
        )
        values = values[:, 0]
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} must hold one label for each of {n_rows} rows; got shape {values.shape}"
        )
    if (missing := pd.isna(values)).any():
        raise ValueError(
            f"{name} contains NaN or a missing label in {missing.sum()} rows, "
            f"first at position {missing.argmax()}"
        )
    return values


def number_labels(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """The sorted classes, and each row's index into them."""
    try:
        # Hashing first is several times faster than sorting every row's text.
        codes, found = pd.factorize(values)
        found = np.asarray(found, dtype=values.dtype)
        order = np.argsort(found)
    except TypeError:
        kinds = sorted({type(value).__name__ for value in values})
        raise ValueError(f"labels must be all text or all numbers; got {kinds}") from None
    classes = found[order]
    if classes.dtype == object and all(isinstance(label, Real | np.bool_) for label in classes):
        classes = np.array(classes.tolist())
    if classes.dtype.kind in "fc":
        with np.errstate(invalid="ignore"):
            odd = classes if classes.dtype.kind == "c" else classes[classes % 1 != 0]
        if len(odd):
            raise ValueError(
                f"Unknown label type: continuous. y holds {odd[0].item()!r}, and labels must be "
                "text, booleans or whole numbers"
            )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y holds {len(classes):,} classes; the limit is {MAX_CLASSES:,}")
    return classes, np.argsort(order).astype(np.uint32)[codes]


def as_weights(weights: Any, n_rows: int, name: str = "sample_weight") -> NDArray[np.float64]:
    """Weights scaled so that the largest is 1, which keeps their sums finite."""
    if weights is None:
        return np.ones(n_rows)
    try:
        values = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if values.ndim == 0:
        values = np.full(n_rows, values)
    if values.shape != (n_rows,):
        raise ValueError(f"{name} must hold {n_rows} weights; got shape {values.shape}")
    if len(bad := values[~(np.isfinite(values) & (values >= 0))]):
        raise ValueError(f"{name} must be finite and not negative; got {bad[0].item()!r}")
    if not values.any():
        raise ValueError(f"{name} must hold at least one weight that is not zero")
    return values / values.max()


def as_counts(weights: Any) -> NDArray[np.float64] | None:
    """Weights that `as_weights` has passed, if they are whole numbers that differ."""
    if weights is None:
        return None
    values = np.asarray(weights, dtype=np.float64)
    positive = values[values > 0]
    is_counted = (values % 1 == 0).all() and positive.min() < positive.max() < 2**53
    return values if is_counted else None
