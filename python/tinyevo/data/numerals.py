"""Numbers as people write them: either decimal mark, thousands marks, signs, currency, percent."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, filterfalse, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.cells import MISSING_MARKS

# Not NFKC, which would read 10² as 102.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–—‒‐‑﹣\u00a0\u202f\u2009’", "-------   '"
)
_SIGNED = re.compile(
    r"(?P<before>[-+(]?) ?(?P<currency>[$€£¥₹]?) ?(?P<inner>-?)(?P<digits>[\d.,](?:[\d.,' ]*\d)?)"
    r"(?P<power>[eE][-+]?\d{1,4})? ?(?P<unit>[%$€£¥₹]?)(?P<after>[-)]?)"
)
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_PLAIN = {
    mark: re.compile(rf"[-+]?(?:\d++[{mark}]?\d*+|[{mark}]\d++)(?:[eE][-+]?\d++)?") for mark in ".,"
}
_USUAL = re.compile(r"-?(?:0|[1-9]\d*+)(?:[.,]\d++)?")
_ZERO_PADDED = re.compile(r"0\d+")
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-ZÀ-Я¡¿/_.0]+[!?]|N/[AD]|N/A N/A|NV|NA)|Err:\d{3}")
_ALWAYS_MISSING = frozenset({"", "?", "<null>", "<NA>", "\\N"})
_LONGEST = 400
# So many of a column's distinct values say which mark it uses. The rest are checked on reading.
_SAMPLE = 50


@cache
def _grouped(decimal: str) -> re.Pattern[str]:
    other = "," if decimal == "." else "."
    thousands = rf"[1-9]\d{{0,2}}(?P<mark>[{other}' ])\d{{3}}(?:(?P=mark)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return re.compile(rf"(?:{thousands}|{lakhs})(?:[{decimal}]\d+)?")


def parse_number(cell: Any, decimal: str) -> float | None:
    """The number in a cell, or None. 12% is 0.12, and a time of day counts in seconds."""
    if not isinstance(cell, str):
        return float(cell) if type(cell) in (int, float) else None
    if _PLAIN[decimal].fullmatch(cell):
        return float(cell.replace(",", "."))
    if len(cell) > _LONGEST:
        return None
    text = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if not (parts := _SIGNED.fullmatch(text)):
        clock = _CLOCK.fullmatch(text)
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3] or 0) if clock else None
    before, _, inner, digits, power, unit, after = parts.groups()
    sign = before + inner + after
    if sign not in ("", "+", "-", "()"):
        return None
    if _grouped(decimal).fullmatch(digits):
        digits = re.sub(rf"[^\d{decimal}]", "", digits)
    elif not _PLAIN[decimal].fullmatch(digits):
        return None
    exponent = int(power[1:] if power else 0) - 2 * (unit == "%")
    value = float(f"{digits.replace(',', '.')}e{exponent}")
    return value if sign in ("", "+") else -value


def could_be_number(cell: Any) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_plain(cell: str) -> bool:
    """Whether a cell is a number with nothing but a sign, one mark and an exponent."""
    return any(pattern.fullmatch(cell) for pattern in _PLAIN.values())


def are_plain(cells: Iterable[str]) -> bool:
    """Whether all are plain numbers without leading zeros, or missing among such numbers."""
    distinct = set(cells)
    others = list(filterfalse(_USUAL.fullmatch, distinct))
    marks = list(filter(is_missing_number, others))
    if len(marks) == len(distinct):  # None and NA alone can be categories
        return all(map(is_always_missing, marks))
    return all(c in marks or (is_plain(c) and not is_zero_padded(c)) for c in others)


def is_zero_padded(cell: Any) -> bool:
    return isinstance(cell, str) and _ZERO_PADDED.fullmatch(cell) is not None


def is_always_missing(cell: Any) -> bool:
    """Whether a cell is missing even in a text column, where `None` and `NA` can be categories."""
    if not isinstance(cell, str):
        return cell is None or (isinstance(cell, float) and math.isnan(cell))
    if cell in _ALWAYS_MISSING:
        return True
    return cell[0] in "#E" and _SPREADSHEET_ERROR.fullmatch(cell) is not None


def are_always_missing(cells: list[Any]) -> NDArray[np.bool_]:
    with suppress(TypeError):  # not all are text
        text = "".join(cells)
        if "#" not in text and "Err:" not in text:
            return np.fromiter(map(_ALWAYS_MISSING.__contains__, cells), bool, len(cells))
    return np.fromiter(map(is_always_missing, cells), bool, len(cells))


def is_missing_number(cell: Any) -> bool:
    return is_always_missing(cell) or (isinstance(cell, str) and cell.lower() in MISSING_MARKS)


def _readings(column: Iterable[Any]) -> Iterator[tuple[str, float | None, float | None]]:
    """Cells with a point or a comma, and their value under each, if the column holds numbers."""
    cells = (cell for cell in column if isinstance(cell, str) and not is_missing_number(cell))
    sample = list(islice(cells, _SAMPLE))
    if 2 * sum(map(could_be_number, sample)) > len(sample):
        for cell in chain(sample, cells):
            if "." in cell or "," in cell:
                yield cell, parse_number(cell, "."), parse_number(cell, ",")


def evident_decimal(columns: Iterable[Iterable[Any]]) -> str | None:
    """The mark shown by most of the cells that show one, as 0.5 and 1.234,5 do."""
    votes: Counter[str] = Counter()
    for column in columns:
        telling = (
            "." if comma is None else ","
            for _, point, comma in _readings(column)
            if (point is None) != (comma is None)
        )
        votes.update(islice(telling, _SAMPLE))
    return max(".,", key=votes.__getitem__) if votes else None


def ambiguous_number(column: Iterable[Any], separator: str | None) -> str | None:
    """A cell such as 1,234 whose value depends on a decimal mark that the file does not show.

    1.234 is in doubt only between semicolons, the sign of a region that writes decimal commas.
    """
    for cell, point, comma in _readings(column):
        if None not in (point, comma) and point != comma and ("," in cell or separator == ";"):
            return cell
    return None
