"""Learning an encoding from the training rows. Nothing here sees the labels."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tinyevo._core import values_at_ranks
from tinyevo.data import limits
from tinyevo.data.cells import as_category, as_number, as_seconds, kind_of
from tinyevo.data.dates import could_be_date
from tinyevo.data.encoding import (
    KINDS_ATTRIBUTE,
    LEAST_COVERAGE,
    QUANTILE_LEVELS,
    CategoryColumn,
    Column,
    Encoding,
    IgnoredColumn,
    Indicator,
    NumberColumn,
    NumberKind,
)
from tinyevo.data.frames import Values, as_table, column_names, column_values, library_of
from tinyevo.data.identifiers import is_named_identifier
from tinyevo.data.messages import TableWarning, listed, quoted
from tinyevo.data.numerals import could_be_number, is_missing_number
from tinyevo.data.scaling import Scaling, shift_and_scale

SMALLEST_SCALE = 1e-300
_CONSTANT = "it has one value throughout"
_EMPTY = "it has no values"
# Text with more distinct numbers than this is a measurement that was stored as text.
_MOST_NUMBERED_CATEGORIES = 20
_SAMPLE = 50


def learn_encoding(
    X: Any, scaling: Scaling = "standard", rows: ArrayLike | None = None
) -> Encoding:
    """How to turn X's columns into inputs, judged on `rows` (positions or a mask) or on all.

    "standard" gives each input mean 0 and variance 1, "robust" does so but for a few wild values,
    and "unit" gives the range 0 to 1. Columns that are left out are named in a `TableWarning`.
    Only one column is copied at a time.
    """
    if scaling not in get_args(Scaling):
        raise ValueError(f"scaling must be 'standard', 'robust' or 'unit', not {scaling!r}.")
    table = as_table(X)
    encoding = Encoding(_learn_columns(table, scaling, rows), not isinstance(table, np.ndarray))
    _check_inputs(encoding)
    return encoding


def unusable_columns(frame: Any) -> dict[str, str]:
    """The columns that would give no input, each with the reason."""
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        columns = _learn_columns(frame, "unit", None)
    return {column.name: column.reason for column in columns if isinstance(column, IgnoredColumn)}


def _learn_columns(table: Any, scaling: Scaling, rows: ArrayLike | None) -> tuple[Column, ...]:
    chosen = None if rows is None else np.arange(len(table))[np.asarray(rows)]
    _check_shape(len(table if chosen is None else chosen), table.shape[1])
    named = not isinstance(table, np.ndarray)
    names = column_names(table) if named else [f"x{i}" for i in range(table.shape[1])]
    kinds = table.attrs.get(KINDS_ATTRIBUTE, {}) if library_of(table) == "pandas" else {}
    columns = []
    for position, name in enumerate(names):
        try:
            values = column_values(table, position).take(chosen)
            columns.append(_learn(name, values, scaling, kinds.get(name)))
        except ValueError as error:
            raise type(error)(f"Column {quoted(name)}: {error}.") from None
    return tuple(_without_constants(columns))


def _check_shape(n_rows: int, n_columns: int) -> None:
    for count, unit in ((n_rows, "sample"), (n_columns, "feature")):
        if count == 0:
            raise ValueError(
                f"Found array with 0 {unit}(s) (shape={(n_rows, n_columns)}) while a minimum of 1 "
                "is required."
            )
    limits.check_shape(n_rows, n_columns)


def left_out_lines(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each reason, from pairs of a column's name and why it is left out."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        by_reason.setdefault(reason, []).append(name)
    return [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items()]


def _check_inputs(encoding: Encoding) -> None:
    left_out = left_out_lines(
        (column.name, column.reason)
        for column in encoding.columns
        if isinstance(column, IgnoredColumn)
    )
    if not encoding.inputs:
        raise ValueError(" ".join(["No column can be an input.", *left_out]))
    if len(encoding.inputs) > limits.MAX_INPUTS:
        raise ValueError(
            f"The columns and their categories give {len(encoding.inputs):,} inputs; "
            f"the limit is {limits.MAX_INPUTS:,}."
        )
    for message in left_out:
        warnings.warn(message, TableWarning, stacklevel=3)


def _without_constants(columns: list[Column]) -> list[Column]:
    """No fit can learn a constant's weight, so a new value there would only add noise."""
    varying = [IgnoredColumn(c.name, _CONSTANT) if _is_constant(c) else c for c in columns]
    return columns if all(isinstance(c, IgnoredColumn) for c in varying) else varying


def _is_constant(column: Column) -> bool:
    if isinstance(column, CategoryColumn):
        return column.indicators[0].fill == 1
    return isinstance(column, NumberColumn) and column.low == column.high


def _learn(name: str, values: Values, scaling: Scaling, read_as: NumberKind | None) -> Column:
    if values.distinct is None:
        assert values.kind is not None and values.kind != "category"
        if is_named_identifier(name, values.array):
            return IgnoredColumn(name, "it numbers the rows (make it float to keep it)")
        return _learn_number(name, values.array, read_as or values.kind, scaling)
    counts = values.counts
    present = [(v, n) for v, n in zip(values.distinct, counts.tolist(), strict=True) if n]
    if values.kind is None:
        kinds = {kind_of(value) for value, _ in present} - {None}
        if kinds == {"date"}:
            return _learn_number(name, values.map(as_seconds), "date", scaling)
        if kinds == {"boolean"}:
            return _learn_number(name, values.map(as_number), "boolean", scaling)
        if kinds <= {"number", "boolean"} or _are_measurements([value for value, _ in present]):
            return _learn_number(name, values.map(as_number), "number", scaling)
    rows_of: Counter[str] = Counter()
    for value, count in present:
        if (category := as_category(value)) is not None:
            rows_of[category] += count
    return _learn_category(name, rows_of, len(values.array), scaling)


def _are_measurements(distinct: list[Any]) -> bool:
    """Whether nearly all are numbers. Digits alone, as text, are taken for codes."""
    if len(distinct) <= _MOST_NUMBERED_CATEGORIES:
        return False
    n_words = 0
    for value in distinct:
        try:
            as_number(value)
        except ValueError:
            n_words += 1
            if n_words > len(distinct) / 10:
                return False
    return not all(isinstance(value, str) and value.isdigit() for value in distinct)


def _learn_number(name: str, values: NDArray[Any], kind: NumberKind, scaling: Scaling) -> Column:
    known = values.astype(np.float64)
    if not np.isfinite(known).all():
        if np.isinf(known).any():
            raise ValueError("it contains infinity; use NaN for a missing value")
        known = known[~np.isnan(known)]
    if len(known) == 0:
        return IgnoredColumn(name, _EMPTY)
    low, high = float(known.min()), float(known.max())
    if low < high:
        quantiles = _quantiles(known)
        fill = quantiles[len(quantiles) // 2]
    elif len(known) < len(values):  # a tick or a blank: the fill has to differ from the tick
        fill = float(low == 0)
        known = np.where(np.isnan(values), fill, low)
        low, high = sorted((low, fill))
        quantiles = _quantiles(known)
    else:
        return NumberColumn(name, low, 1.0, low, low, high, _quantiles(known[:1]), kind)
    shift, scale = shift_and_scale(known, fill, scaling)
    return NumberColumn(name, shift, max(scale, SMALLEST_SCALE), fill, low, high, quantiles, kind)


def _quantiles(known: NDArray[np.float64]) -> tuple[float, ...]:
    """Values that occur. The one in the middle is the lower median."""
    places = QUANTILE_LEVELS[1:-1].round(6) * (len(known) - 1)
    return tuple(values_at_ranks(known, places.astype(np.intp).tolist()))


def _cause(texts: list[str]) -> str:
    """A remark on text of many values that is really dates or numbers, else nothing."""
    sample = list(filterfalse(is_missing_number, texts[:: 1 + len(texts) // _SAMPLE]))
    for noun, fits in (("dates", could_be_date), ("numbers", could_be_number)):
        if sample and all(map(fits, sample)):
            return f". It holds text such as {quoted(sample[0])}: if these are {noun}, convert them"
    return ""


def _learn_category(name: str, rows_of: Counter[str], n_rows: int, scaling: Scaling) -> Column:
    if not rows_of:
        return IgnoredColumn(name, _EMPTY)
    n_known = rows_of.total()
    by_frequency = sorted(rows_of, key=lambda category: (-rows_of[category], category))
    if len(rows_of) <= 2:
        # The rarer one gets the indicator, so that a new category reads as the usual one.
        kept, indicated = by_frequency, by_frequency[-1:]
    else:
        repeated = [category for category in by_frequency if rows_of[category] > 1]
        kept = indicated = repeated[: limits.MAX_INDICATORS]
        if sum(rows_of[category] for category in kept) < LEAST_COVERAGE * n_known:
            cause = _cause(by_frequency) or ", as in names or free text"
            return IgnoredColumn(name, f"too few rows share a value{cause}")
        if len(repeated) > len(kept):
            warnings.warn(
                f"Column {quoted(name)} has {len(rows_of):,} categories. The {len(kept)} most "
                f"frequent get an input each, and the others count as one{_cause(by_frequency)}.",
                TableWarning,
                stacklevel=5,
            )
    categories = tuple(sorted(kept))
    # With all indicators at 0, "missing" is a category of its own that a network can learn.
    # Where training had none, or 0 is taken, a missing value counts as the average row.
    missing_is_own = n_known < n_rows and len(rows_of) != 2
    indicators = []
    for category in sorted(indicated):
        fill = 0.0 if missing_is_own else rows_of[category] / n_known
        shift, scale = 0.0, 1.0
        if scaling != "unit":
            ones, filled = rows_of[category] / n_rows, 1 - n_known / n_rows
            shift = ones + filled * fill
            scale = math.sqrt(max(ones + filled * fill**2 - shift**2, 0.0)) or 1.0
        indicators.append(Indicator(categories.index(category), shift, scale, fill))
    return CategoryColumn(name, categories, tuple(indicators))
