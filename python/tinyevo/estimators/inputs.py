"""Checks of tables, labels and weights.

scikit-learn's own take longer than a whole prediction, and would turn frames into arrays. Messages
keep the phrases that its users know and its conformance checks look for.
"""

import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from tinyevo.data.encoding import Encoding

MAX_CLASSES = 1_000


def as_table(X: Any, name: str = "X") -> Any:
    """A frame as it is, anything else as an array; either has rows and columns."""
    if type(X) is not np.ndarray and not hasattr(type(X), "columns"):
        X = _as_array(X, name)
    shape = X.shape
    if len(shape) != 2:
        raise ValueError(
            f"{name} must have rows and columns; got shape {shape}. Reshape your data with "
            "reshape(1, -1) if it is one row, or reshape(-1, 1) if it is one column"
        )
    if 0 in shape:
        what = "feature(s)" if shape[0] else "sample(s)"
        raise ValueError(f"{name} has 0 {what} (shape={shape}) while a minimum of 1 is required.")
    return X


def check_width(X: Any, encoding: Encoding, reader: str, name: str = "X") -> None:
    """Columns that are found by position must be as many as in training."""
    expected = len(encoding.columns)
    if type(X) is np.ndarray and X.shape[1] != expected:
        raise ValueError(
            f"{name} has {X.shape[1]} features, but {reader} is expecting {expected} features "
            "as input"
        )


def as_labels(y: Any, n_rows: int, name: str = "y") -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    values = _as_array(y, name)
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


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if issparse(values):
        raise ValueError(f"{name} is sparse, which is not supported; pass {name}.toarray()")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, np.nan, values.data.astype(object))
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: {error}") from None
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy would turn the numbers and NaNs among the text into text.
        return np.asarray(values, dtype=object)
    return array
