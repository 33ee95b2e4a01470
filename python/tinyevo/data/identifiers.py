"""Telling a column that numbers or names the rows from one that measures something."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_COUNTER_NAMES = re.compile(
    r"|index|idx|no|nr|obs|unnamed 0|rownames|row( no| number| names)?"
    r"|(s|sl|sr|serial|record|case|sample) (no|number)|(.* )?id|id .*"
)
# In fewer rows than this, values that all differ mean nothing.
_FEWEST_ROWS = 10


def _is_counter_name(name: str) -> bool:
    words = [word.lower() for word in _WORD_BOUNDARY.split(name) if word]
    return _COUNTER_NAMES.fullmatch(" ".join(words)) is not None


def nearly_all_differ(n_distinct: int, n_rows: int) -> bool:
    return n_rows >= _FEWEST_ROWS and n_distinct >= 0.9 * n_rows


def is_named_identifier(name: str, values: NDArray[Any]) -> bool:
    """Whether integers, nearly all different, stand under a name such as `id` or `PassengerId`."""
    return (
        values.dtype.kind in "iu"
        and _is_counter_name(name)
        and nearly_all_differ(1 + int(np.count_nonzero(np.diff(np.sort(values)))), len(values))
    )


def counts_rows(name: str, values: NDArray[Any], is_first: bool) -> bool:
    """Whether the values are 0 or 1 and up by one. In the first column, any start or order does."""
    fewest = 2 if _is_counter_name(name) else _FEWEST_ROWS
    if values.dtype.kind not in "iu" or len(values) < fewest:
        return False
    low, high = int(values.min()), int(values.max())
    if high - low != len(values) - 1:
        return False
    if is_first and low in (0, 1):
        values = np.sort(values)
    return (is_first or low in (0, 1)) and bool((np.diff(values) == 1).all())
