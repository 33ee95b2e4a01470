"""Telling a column that numbers or names the rows from one that measures something."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_WHOLE_NAMES = {"", "index", "idx", "no", "nr", "row", "rownames", "unnamed 0", "s no", "sl no"}
_WHOLE_NAMES |= {"row no", "row number", "row names", "serial no", "serial number", "obs"}
FEWEST_ROWS = 10
"""In fewer rows than this, values that all differ mean nothing."""


def is_identifier_name(name: str) -> bool:
    words = [word.lower() for word in _WORD_BOUNDARY.split(name) if word]
    return " ".join(words) in _WHOLE_NAMES or "id" in (words[0], words[-1])


def numbers_the_rows(name: str, values: NDArray[Any]) -> bool:
    """Whether integers, nearly all different, stand under a name such as `id` or `PassengerId`."""
    return (
        values.dtype.kind in "iu"
        and len(values) >= FEWEST_ROWS
        and is_identifier_name(name)
        and len(np.unique(values)) >= 0.9 * len(values)
    )
