"""A file's column read as a given kind. A cell that does not fit is an error with its row."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data import dates, numerals
from tinyevo.data.cells import as_category, as_number, kind_of, truth_of
from tinyevo.data.frames import Values
from tinyevo.data.messages import quoted

_YES_AND_NO = {"yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0}
_CURRENCIES = "$€£¥₹"


@dataclass(frozen=True)
class FileColumn:
    """`values` are numbers, or cells of which each is listed once, occurs and is not missing."""

    name: str
    values: Values
    rows: NDArray[np.int64]

    @staticmethod
    def of(
        name: str,
        values: Values,
        rows: NDArray[np.int64],
        missing: Collection[str],
        decimal: str,
        categories: Collection[str] = (),
    ) -> "FileColumn":
        """`missing` are the user's own marks, such as -999.

        A model fitted on a frame may have "?" among its `categories`, and then it is no mark.
        """
        marked = [n for mark in missing if (n := numerals.parse_number(mark, decimal)) is not None]
        if values.distinct is None:
            if marked and values.kind == "number":
                kept = np.where(np.isin(values.array, marked), np.nan, values.array)
                values = Values("number", kept)
            return FileColumn(name, values, rows)
        cells = np.fromiter(values.distinct, dtype=object, count=len(values.distinct))
        occurs = np.flatnonzero(values.counts)
        numbering, distinct = pd.factorize(cells[occurs])
        is_known = ~numerals.are_always_missing(distinct.tolist())
        if any(map(numerals.is_always_missing, categories)):
            is_known |= np.array([cell in categories for cell in distinct], dtype=bool)
        if missing:
            is_known &= np.array(
                [
                    c not in missing and numerals.parse_number(c, decimal) not in marked
                    for c in distinct
                ],
                dtype=bool,
            )
        codes = np.full(len(cells) + 1, -1, dtype=np.min_scalar_type(-1 - len(cells)))
        codes[occurs] = np.append(np.where(is_known, np.cumsum(is_known) - 1, -1), -1)[numbering]
        return FileColumn(name, values.renumbered(codes, distinct[is_known].tolist()), rows)

    @property
    def cells(self) -> Sequence[Any]:
        return self.values.distinct or ()

    def error(self, cell: Any, problem: str) -> ValueError:
        """An error at the first row that holds the cell."""
        assert self.values.distinct is not None
        return self._error_at(self.values.array == self.values.distinct.index(cell), problem)

    def _error_at(self, where: NDArray[np.bool_], problem: str) -> ValueError:
        row = self.rows[np.argmax(where)]
        return ValueError(f"Row {row:,}, column {quoted(self.name)}: {problem}.")

    def numbers(self, decimal: str, advice: str = "") -> NDArray[Any]:
        def number(cell: Any) -> float:
            if not isinstance(cell, str):
                return as_number(cell)
            value = numerals.parse_number(cell, decimal)
            if value is not None:
                return value
            if numerals.is_missing_number(cell):
                return math.nan
            if numerals.could_be_number(cell):
                raise ValueError(
                    f"{quoted(cell)} does not have the file's decimal mark {decimal!r}"
                )
            raise ValueError(f"{quoted(cell)} is not a number{advice}")

        if self.values.kind == "date":
            raise self._error_at(~np.isnan(self.values.array), "a date is not a number")
        numbers = self._converted(number)
        self._check_units(decimal)
        if numbers.dtype.kind == "f" and np.isinf(numbers).any():
            raise self._error_at(np.isinf(numbers), "the number is infinite")
        return numbers

    def check_unambiguous(self, separator: str | None) -> None:
        """For a file in which no cell shows the decimal mark."""
        if cell := numerals.ambiguous_number(self.cells, separator):
            point, comma = (numerals.parse_number(cell, mark) for mark in ".,")
            raise self.error(
                cell,
                f"{quoted(cell)} could be {point:.15g} or {comma:.15g}, and no cell shows the "
                "decimal mark. Give it with --decimal",
            )

    def _check_units(self, decimal: str) -> None:
        text = "".join(cell for cell in self.cells if isinstance(cell, str))
        signs = sorted((sign for sign in _CURRENCIES if sign in text), key=text.index)
        if len(signs) > 1:
            cell = next(cell for cell in self.cells if signs[1] in str(cell))
            raise self.error(cell, f"{quoted(cell)} stands among amounts in {signs[0]}")
        for cell in self.cells if "%" in text else ():
            if "%" not in str(cell) and abs(numerals.parse_number(cell, decimal) or 0) > 1:
                raise self.error(cell, f"{quoted(cell)} has no % but stands among percentages")

    def booleans(self) -> NDArray[Any]:
        def truth(cell: Any) -> float:
            if numerals.is_missing_number(cell):
                return math.nan
            if cell in (0, 1):
                return float(cell)
            if (value := _YES_AND_NO.get(str(cell).lower(), truth_of(str(cell)))) is None:
                raise ValueError(f"{quoted(cell)} is neither true nor false")
            return value

        return self.factorized()._converted(truth)

    def seconds(self, style: str | None, advice: str = "") -> tuple[NDArray[Any], str | None]:
        """Dates as seconds since 1970, and the style that they were read in, if any mattered."""
        if self.values.kind == "date":
            return self.values.array, style
        column = self.factorized()
        seconds = np.append(dates.iso_seconds(column.cells), np.nan)
        if style and "%" in style:
            seconds[:] = np.nan  # the user's format comes first
        others = {i: column.cells[i] for i in np.flatnonzero(np.isnan(seconds[:-1])).tolist()}
        if style is None:
            style, doubtful = dates.date_style(others.values())
            if doubtful:
                raise column.error(
                    doubtful,
                    f"{quoted(doubtful)} could have its day or its month first. Say which, as in "
                    "--date-format %d/%m/%Y",
                )
        for position, cell in others.items():
            written = cell if kind_of(cell) == "date" else as_category(cell)
            if (value := dates.parse_date(written, style or dates.DAY_FIRST)) is not None:
                seconds[position] = value
            elif not numerals.is_missing_number(cell):
                how = f" ({style})" if style else ""
                raise column.error(cell, f"{quoted(written)} is not a date{how}{advice}")
        return seconds[column.values.array], style

    def factorized(self) -> "FileColumn":
        if self.values.distinct is not None:
            return self
        return FileColumn.of(self.name, self.values.factorized(), self.rows, (), ".")

    def _converted(self, convert: Callable[[Any], float]) -> NDArray[Any]:
        if self.values.distinct is None:
            return self.values.array
        converted = []
        for cell in self.values.distinct:
            try:
                converted.append(convert(cell))
            except ValueError as error:
                raise self.error(cell, str(error)) from None
        return np.array([*converted, math.nan], dtype=np.float64)[self.values.array]
