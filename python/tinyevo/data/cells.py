"""One Python value as a number, a date or a category. Learning and prediction share these."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from tinyevo.data.messages import quoted

Kind: TypeAlias = Literal["number", "boolean", "date", "category"]

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "−", ".", "na", "n/a", "n.a.", "nan", "-nan", "null"}
    | {"none", "nil", "missing", "<na>", "<null>", "\\n", "nat"}
)
"""Text, in lower case, that stands for a missing value among numbers or dates."""

_TRUTHS = {"true": 1.0, "false": 0.0}
# As spreadsheets save booleans in other languages. In lower case they are ordinary words.
_LOCAL_TRUTHS = {
    word: float(word == pair.partition("/")[0])
    for pair in (
        *("WAHR/FALSCH", "VRAI/FAUX", "VERDADERO/FALSO", "VERDADEIRO/FALSO", "VERO/FALSO"),
        *("WAAR/ONWAAR", "SANT/FALSKT", "SAND/FALSK", "SANN/USANN", "TOSI/EPÄTOSI"),
        *("PRAWDA/FAŁSZ", "PRAVDA/NEPRAVDA", "IGAZ/HAMIS", "DOĞRU/YANLIŞ", "ИСТИНА/ЛОЖЬ"),
    )
    for word in pair.split("/")
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class CellTypeError(TypeError, ValueError):
    """A cell holds a list or the like. scikit-learn expects a TypeError, we a ValueError."""


def kind_of(value: Any) -> Kind | None:
    """What a value is, or None if it is missing."""
    if isinstance(value, str):
        return "category" if value else None
    if isinstance(value, float):
        return None if math.isnan(value) else "number"
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if value is None or type(value).__name__ == "NAType":  # pandas.NA, without importing pandas
        return None
    if isinstance(value, date | np.datetime64):
        return "date" if value == value else None
    if isinstance(value, Real | Decimal | timedelta | time | np.timedelta64):
        return "number" if value == value else None
    if isinstance(value, complex | np.complexfloating):
        raise ValueError(f"Complex data not supported: {value}")
    if isinstance(value, dict | list | set | np.ndarray):
        raise CellTypeError(
            f"each cell of the argument must be a string, a date or a number, not {quoted(value)}"
        )
    return "category"


def truth_of(text: str) -> float | None:
    """1 for a word such as true or WAHR, 0 for its opposite, and None for any other text."""
    return _TRUTHS.get(text.lower(), _LOCAL_TRUTHS.get(text))


def as_number(value: Any) -> float:
    """A number, 0 or 1 for a boolean, or seconds for a duration or a time of day."""
    if type(value) in (float, bool) or (type(value) is int and value.bit_length() < 1000):
        return float(value)
    kind = kind_of(value)
    if kind is None:
        return math.nan
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if isinstance(value, str):
        if (word := value.strip()).lower() in MISSING_MARKS:
            return math.nan
        if (truth := truth_of(word)) is not None:
            return truth
    try:
        if kind != "date":
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{quoted(value)} is not a number")


def as_seconds(value: Any) -> float:
    """Seconds since 1970. A date without a time zone counts as UTC, and a number as seconds."""
    if kind_of(value) not in ("date", "category"):
        return as_number(value)
    if isinstance(value, np.datetime64):
        return float((value - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if not isinstance(value, date):
        if str(value).strip().lower() in MISSING_MARKS:
            return math.nan
        try:
            value = datetime.fromisoformat(str(value).strip())
        except ValueError:
            raise ValueError(f"{quoted(value)} is not a date such as 2024-01-31") from None
    if not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH).total_seconds()


def as_category(value: Any) -> str | None:
    """A category's name. 2 and 2.0 are one, since a missing value turns integers into floats."""
    if kind_of(value) is None:
        return None
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_whole and abs(float(value)) < 2**63 else value)
