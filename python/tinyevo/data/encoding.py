"""How a table's columns become a network's inputs. Plain data, saved with every model."""

import math
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from tinyevo._core import Encoder
from tinyevo.data.cells import as_category, as_number, as_seconds
from tinyevo.data.frames import (
    Values,
    as_table,
    column_names,
    column_values,
    few_rows,
    is_cheap_whole,
    known_text,
    plain_numbers,
)
from tinyevo.data.messages import TableWarning, listed, quoted
from tinyevo.data.numerals import could_be_number, is_missing_number
from tinyevo.data.spelling import Matcher, tidy

Raw: TypeAlias = NDArray[np.float64] | NDArray[np.float32]
RawColumns: TypeAlias = list[NDArray[np.float64]]

INPUT_LIMIT = 1e6
"""Inputs are held within ± this, so that no row, however far away, overflows a network."""

LEAST_COVERAGE = 0.25
"""A column gives inputs only if its categories cover this share of the training rows."""

QUANTILE_LEVELS = np.sin(np.linspace(0, np.pi / 2, 17)) ** 2
"""The share of the rows below a number column's `low`, each of its `quantiles` and its `high`.

They crowd towards both ends (0, 1%, 4%, 8%, …), where values change fastest.
"""

NumberKind: TypeAlias = Literal["number", "boolean", "date", "percentage", "time"]
UNITS: dict[NumberKind, str] = {
    "boolean": "0 or 1",
    "date": "seconds since 1970",
    "percentage": "fraction (55% is 0.55)",
    "time": "seconds since midnight",
}
"""What a raw value is, where that is not the number as written."""
KINDS_ATTRIBUTE = "tinyevo_kinds"
"""The key in a frame's `attrs` of the columns that were read as a "percentage" or a "time"."""

_MISSING_TO_PANDAS = frozenset({"None", "NA", "N/A", "n/a", "null"})
_matcher = lru_cache(maxsize=256)(Matcher)
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
# Up to here a frame is converted whole: taking out a single column costs more than these rows.
_FEW_ROWS = 32


@dataclass(frozen=True)
class NumberColumn:
    """A column that gives one input. Its raw value is in the `UNITS` of its kind."""

    name: str
    shift: float
    scale: float
    fill: float
    low: float
    high: float
    quantiles: tuple[float, ...]
    kind: NumberKind = "number"

    def raw_value(self, value: Any) -> float:
        if type(value) is float:
            return value
        return as_seconds(value) if self.kind == "date" else as_number(value)

    def raw_values(self, values: Values) -> NDArray[np.float64]:
        if values.distinct is not None:
            return values.map(self.raw_value)
        if values.kind == "date" and self.kind != "date":
            raise ValueError("it holds dates, but held numbers in training")
        return np.asarray(values.array, dtype=np.float64)


@dataclass(frozen=True)
class CategoryColumn:
    """A column whose raw value is an index into `categories`, -1 for any other, NaN if missing.

    Each entry of `indicators` gives one input, which is 1 for that code before it is shifted and
    scaled.
    """

    name: str
    categories: tuple[str, ...]
    indicators: tuple["Indicator", ...]

    def raw_value(self, value: Any) -> float:
        name = value or None if type(value) is str else as_category(value)
        if name is None:
            return math.nan
        if name not in self.categories:
            if (match := _matcher(self.categories).find(name)) is None:
                return math.nan if is_missing_number(tidy(name)) else -1
            name = match
        return self.categories.index(name)

    def raw_values(self, values: Values) -> NDArray[np.float64]:
        codes = values.map(self.raw_value)
        if values.distinct is None or not {*self.categories, ""}.issuperset(values.distinct):
            self.warn_if_unknown(codes)
        self._warn_if_lost(codes)
        return codes

    def warn_if_unknown(self, codes: NDArray[Any]) -> None:
        """Warns if most values are unknown, unless training's rare categories can explain it."""
        n_known, n_unknown = np.count_nonzero(codes >= 0), np.count_nonzero(codes < 0)
        # An indicator's shift or its fill is its category's share of the training rows. Their sum
        # is squared because, where many categories are rare, it overstates that in new rows.
        shares = sum(max(indicator.shift, indicator.fill) for indicator in self.indicators)
        are_two = len(self.indicators) < len(self.categories)
        expected = 1 if are_two else max(shares, LEAST_COVERAGE) ** 2
        if 2 * n_known < expected * (n_known + n_unknown) and (1 - expected) ** n_unknown < 0.01:
            self._warn(
                f"is mostly none of its categories in training ({listed(self.categories, 3)}), so "
                "predictions may be wrong."
            )

    def _warn_if_lost(self, codes: NDArray[Any]) -> None:
        """Warns if missing values seem to stand where training had a category such as None."""
        if not (words := sorted(_MISSING_TO_PANDAS.intersection(self.categories))):
            return
        if not (any(indicator.fill > 0 for indicator in self.indicators) and np.isnan(codes).any()):
            return  # a fill of 0 shows that training had missing values too
        if not np.isin(codes, [self.categories.index(word) for word in words]).any():
            self._warn(
                f"has missing values but not its category {listed(words)}, which pandas.read_csv "
                "turns into one. tinyevo.read_table keeps it."
            )

    def _warn(self, problem: str) -> None:
        # The text depends on the model alone, so that Python shows it once and not on each call.
        warnings.warn(f"Column {quoted(self.name)} {problem}", TableWarning, stacklevel=2)


@dataclass(frozen=True)
class Indicator:
    code: int
    shift: float
    scale: float
    fill: float


@dataclass(frozen=True)
class IgnoredColumn:
    """A column that keeps its place among the raw values but gives no input."""

    name: str
    reason: str

    def raw_value(self, value: Any) -> float:
        return math.nan


Column: TypeAlias = NumberColumn | CategoryColumn | IgnoredColumn


@dataclass(frozen=True)
class Input:
    """One input of a network: `(value - shift) / scale`.

    The value is `raw[column]` or, with a code, `raw[column] == code`. A missing one is `fill`.
    `low` and `high` are the value's range in the training rows.
    """

    name: str
    column: int
    code: int | None
    shift: float
    scale: float
    fill: float
    low: float
    high: float


@dataclass(frozen=True)
class Encoding:
    """The columns in table order. `named` is false for an array, whose names are x0, x1, …"""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        inputs = []
        for index, c in enumerate(self.columns):
            if isinstance(c, NumberColumn):
                inputs.append(Input(c.name, index, None, c.shift, c.scale, c.fill, c.low, c.high))
            elif isinstance(c, CategoryColumn):
                for i in c.indicators:
                    name = f"{c.name}={c.categories[i.code]}"
                    inputs.append(Input(name, index, i.code, i.shift, i.scale, i.fill, 0.0, 1.0))
        return tuple(inputs)

    @cached_property
    def encoder(self) -> Encoder:
        specs = [(i.column, i.code, i.shift, i.scale, i.fill) for i in self.inputs]
        return Encoder(len(self.columns), specs)

    @overload
    def raw(self, X: Any) -> Raw: ...
    @overload
    def raw(self, X: Any, needed: Collection[int]) -> Raw | RawColumns: ...
    def raw(self, X: Any, needed: Collection[int] | None = None) -> Raw | RawColumns:
        """The raw values of an array or a frame, one column for each of `columns`.

        A frame's columns are found by name and an array's by position. Both hold categories as
        they were in training, not as codes. The result may be `X` itself, or a view of it.
        With `needed`, the other columns are still checked, but what they then hold is undefined;
        and a list of columns stands for an array that would have to be copied together.
        """
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in _FLOATS:
            X = as_table(X)
            if not isinstance(X, np.ndarray):
                return self._raw_of_frame(X, needed)
        self._check_width(X.shape[1])
        return self._raw_of_array(X, needed)

    @cached_property
    def _names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _converters(self) -> list[Callable[[Any], float]]:
        return [column.raw_value for column in self.columns]

    @cached_property
    def _numeric(self) -> list[int]:
        return [i for i, column in enumerate(self.columns) if isinstance(column, NumberColumn)]

    @cached_property
    def _numbers_are_raw(self) -> bool:
        return not any(isinstance(column, CategoryColumn) for column in self.columns)

    def _check_width(self, width: int) -> None:
        if width != len(self.columns):
            raise ValueError(
                f"X has {width} features, but tinyevo is expecting {len(self.columns)} features "
                "as input."
            )

    def _raw_of_array(
        self, array: NDArray[Any], needed: Collection[int] | None = None
    ) -> Raw | RawColumns:
        if self._numbers_are_raw:
            if array.dtype in _FLOATS:
                return array if array.flags.aligned else array.copy()
            if array.dtype.kind in "biuf":
                return array.astype(np.float64)
        if len(array) <= _FEW_ROWS and array.dtype.kind == "O":
            with suppress(ValueError):  # column by column, the error will say which cell it is
                return self._raw_of_rows(array.tolist(), needed)
        if array.dtype.kind in "iuf":
            self._refuse_codes(array)
        return self._raw_of_columns(array, range(len(self.columns)), needed)

    def _refuse_codes(self, array: NDArray[Any]) -> None:
        """Codes in place of words would all pass for categories that training did not have."""
        for column, values in zip(self.columns, array.T, strict=True):
            if not isinstance(column, CategoryColumn) or np.isnan(values).all():
                continue
            if not any(map(could_be_number, column.categories)):
                raise ValueError(
                    f"Column {quoted(column.name)} takes categories such as "
                    f"{listed(column.categories, 3)}, but X holds only numbers."
                )

    def _raw_of_frame(self, frame: Any, needed: Collection[int] | None) -> Raw | RawColumns:
        names = column_names(frame)
        is_in_order = not self.named or names == self._names
        if is_in_order:
            self._check_width(len(names))
        positions = range(len(names)) if is_in_order else self._find_columns(names)
        if len(frame) <= _FEW_ROWS:
            array = few_rows(frame, self._numbers_are_raw)
            array = array if is_in_order else array[:, positions]
            if self._numbers_are_raw and array.dtype.kind in "biuf":
                return self._raw_of_array(array)
            if array.dtype.kind == "O":
                with suppress(ValueError):
                    return self._raw_of_rows(array.tolist(), needed)
        is_number = plain_numbers(frame)
        if self._numbers_are_raw and is_in_order and all(is_number) and is_cheap_whole(frame):
            return self._raw_of_array(frame.to_numpy())
        return self._raw_of_columns(frame, positions, needed, is_number)

    def _find_columns(self, names: list[str]) -> list[int]:
        """Where each column stands among `names`. An ignored one may be absent, and is then -1.

        Columns that share a name are matched in order.
        """
        places: dict[str, list[int]] = {}
        for position in reversed(range(len(names))):
            places.setdefault(names[position], []).append(position)
        positions = [places[name].pop() if places.get(name) else -1 for name in self._names]
        needed = [
            (column.name, position)
            for column, position in zip(self.columns, positions, strict=True)
            if not isinstance(column, IgnoredColumn)
        ]
        if absent := [name for name, position in needed if position < 0]:
            raise ValueError(
                "The feature names should match those that were passed during fit. "
                f"Missing: {listed(absent)}. The table has {listed(names)}."
            )
        if repeated := [name for name, _ in needed if places[name]]:
            raise ValueError(f"The table has more than one column named {listed(repeated)}.")
        return positions

    def _raw_of_rows(self, rows: list[list[Any]], needed: Collection[int] | None) -> Raw:
        converters = self._converters
        values = [f(value) for row in rows for f, value in zip(converters, row, strict=True)]
        raw = np.array(values, dtype=np.float64).reshape(len(rows), len(converters))
        if not self._numbers_are_raw and -1 in values:
            for index in set(np.nonzero(raw == -1)[1].tolist()):
                column = self.columns[index]
                if isinstance(column, CategoryColumn) and (needed is None or index in needed):
                    column.warn_if_unknown(raw[:, index])
        return raw

    def _raw_of_columns(
        self,
        table: Any,
        positions: Sequence[int],
        needed: Collection[int] | None,
        is_number: Sequence[bool] = (),
    ) -> Raw | RawColumns:
        to_read = set(range(len(self.columns)) if needed is None else needed)
        # Anything passes for a category, and a number for a number: there is nothing to check.
        to_read.update(i for i in self._numeric if not (is_number and is_number[positions[i]]))
        columns = self._read_columns(table, positions, sorted(to_read))
        if needed is not None:
            unread, read = _missing(len(table)), dict(columns)
            return [read.get(index, unread) for index in range(len(self.columns))]
        raw = np.empty((len(table), len(self.columns)), order="F")
        for index, values in columns:
            raw[:, index] = values
        return raw

    def _read_columns(
        self, table: Any, positions: Sequence[int], indices: list[int]
    ) -> Iterator[tuple[int, NDArray[np.float64]]]:
        columns = [(index, positions[index], self.columns[index]) for index in indices]
        texts = known_text(
            table, {at: c.categories for _, at, c in columns if isinstance(c, CategoryColumn)}
        )
        for index, position, column in columns:
            if isinstance(column, IgnoredColumn):
                yield index, _missing(len(table))
                continue
            try:
                values = texts.pop(position, None) or column_values(table, position)
                yield index, column.raw_values(values)
            except ValueError as error:
                raise type(error)(f"Column {quoted(column.name)}: {error}.") from None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _missing(n_rows: int) -> NDArray[np.float64]:
    return np.broadcast_to(np.nan, n_rows)
