"""Deciding what a file's column is, from all of its rows and alike for every format."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data import dates, limits, numerals
from tinyevo.data.cells import Kind, kind_of, truth_of
from tinyevo.data.parsing import FileColumn

# Up to so many distinct values can be levels or grades. More are measurements, or codes.
FEW_LEVELS = 12
_SAMPLE = 200
_POSTCODE_LENGTH = 5
_WITH_UNIT = re.compile(
    r"[<>~≤≥]?[-+]?\d[\d.,]*(?: [^\d]{1,12}|[^\W\d]{2,4}|°[CF]?)|[<>~≤≥] ?[\d.,]+"
)


def decide_kind(column: FileColumn) -> Kind:
    """A column of numbers with a stray word stays "number", so that reading it names the word."""
    if column.values.kind is not None:
        return column.values.kind
    cells = column.cells
    known = (cell for cell in cells if not numerals.is_missing_number(cell))
    sample = list(islice(known, _SAMPLE))
    if not sample:
        return "category" if cells else "number"
    if all(truth_of(str(cell)) is not None for cell in sample):
        return "boolean"
    if 2 * sum(map(dates.could_be_date, sample)) > len(sample):
        return "date"
    return "category" if _are_categories(cells, column.values.counts) else "number"


def are_plainly_words(first_cells: Sequence[str]) -> bool:
    """Whether a column that starts so is "category", whatever its later rows hold."""
    known = {cell for cell in first_cells if not numerals.is_missing_number(cell)}
    others = (numerals.could_be_number, dates.could_be_date, _WITH_UNIT.fullmatch)
    return len(known) > _SAMPLE and not any(fits(cell) for fits in others for cell in known)


def _are_categories(cells: Sequence[Any], counts: NDArray[np.intp]) -> bool:
    """Whether a column's words are levels or names, and not strays among measurements."""
    all_rows = int(counts.sum())
    numbers, number_rows, words, word_rows, with_units = [], 0, 0, 0, 0
    for cell, count in zip(cells, counts.tolist(), strict=True):
        if numerals.could_be_number(cell) or kind_of(cell) == "number":
            numbers.append(cell)
            number_rows += count
        elif not numerals.is_missing_number(cell):
            words, word_rows = words + 1, word_rows + count
            with_units += _WITH_UNIT.fullmatch(str(cell)) is not None
            are_many = words > _SAMPLE or (words > FEW_LEVELS and 10 * word_rows >= all_rows)
            if are_many and 2 * with_units < words and 10 * words > len(numbers):
                return True  # names or codes, some of which may be all digits
    if not words:
        return _are_codes(numbers)
    if len(numbers) > FEW_LEVELS or (with_units > FEW_LEVELS and 2 * with_units >= words):
        return False
    if word_rows > number_rows:
        return True
    words_repeat = word_rows > 2 or (word_rows > words and 50 * word_rows >= all_rows)
    return words_repeat and number_rows >= 2 * len(numbers)


def _are_codes(numbers: list[Any]) -> bool:
    """Leading zeros mark codes, such as 01 or the postcode 02134, unless they only pad a count."""
    if not any(map(numerals.is_zero_padded, numbers)):
        return False
    if not all(str(cell).isdigit() for cell in numbers):
        return False
    lengths = {len(str(cell)) for cell in numbers}
    return len(numbers) <= limits.MAX_INDICATORS or min(lengths) >= _POSTCODE_LENGTH


def whole_if_possible(numbers: NDArray[Any]) -> NDArray[Any]:
    """Integers if all are whole, so that 12 and 12.0 give one table, as in a spreadsheet."""
    if numbers.dtype.kind != "f":
        return numbers
    for part in (numbers[:100], numbers):
        if not ((np.abs(part) <= 2**53) & (part == np.rint(part))).all():
            return numbers
    return numbers.astype(np.int64)
