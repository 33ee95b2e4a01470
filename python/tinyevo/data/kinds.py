"""Deciding what a file's column is, from all of its rows and alike for every format."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data import dates, limits, numerals
from tinyevo.data.cells import TRUTH_WORDS, Kind, kind_of
from tinyevo.data.parsing import FileColumn

# Up to so many distinct values can be levels or grades. More are measurements, or codes.
_FEW = 12
_DATE_SAMPLE = 200
_POSTCODE_LENGTH = 5
_WITH_UNIT = re.compile(
    r"[<>~≤≥]?[-+]?\d[\d.,]*(?: [^\d]{1,12}|[^\W\d]{2,4}|°[CF]?)|[<>~≤≥] ?[\d.,]+"
)


def decide_kind(column: FileColumn) -> Kind:
    """A column of numbers with a stray word stays "number", so that reading it names the word."""
    if column.values.kind is not None:
        return column.values.kind
    counted = [
        (cell, count)
        for cell, count in zip(column.cells, column.values.counts().tolist(), strict=True)
        if not numerals.is_missing_number(cell)
    ]
    if not counted:
        return "category" if column.cells else "number"
    if all(str(cell).lower() in TRUTH_WORDS for cell, _ in counted):
        return "boolean"
    sample = [cell for cell, _ in islice(counted, 0, None, 1 + len(counted) // _DATE_SAMPLE)]
    if 2 * sum(map(dates.could_be_date, sample)) > len(sample):
        return "date"
    return "category" if _are_categories(counted) else "number"


def _are_categories(counted: list[tuple[Any, int]]) -> bool:
    n_rows = sum(count for _, count in counted)
    numbers, words, word_rows, with_units = [], 0, 0, 0
    for cell, count in counted:
        if numerals.could_be_number(cell) or kind_of(cell) == "number":
            numbers.append(cell)
            continue
        words, word_rows = words + 1, word_rows + count
        with_units += _WITH_UNIT.fullmatch(str(cell)) is not None
        if words - with_units > _FEW and 10 * word_rows >= n_rows and 2 * with_units < words:
            return True  # names or codes, some of which may be all digits
    if not words:
        return _are_codes(numbers)
    if with_units > _FEW and 2 * with_units >= words:
        return False  # measurements such as "12 kg"
    if len(numbers) > _FEW:
        return False
    if 2 * word_rows > n_rows:
        return True
    numbers_repeat = n_rows - word_rows >= 2 * len(numbers)
    words_repeat = word_rows > 2 or (word_rows > words and 50 * word_rows >= n_rows)
    return numbers_repeat and words_repeat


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
