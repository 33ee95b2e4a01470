"""A file's blocks joined into whole columns, with numbers parsed early to save time and memory."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data import limits, numerals
from tinyevo.data.formats.source import Source, joined
from tinyevo.data.frames import Values


@dataclass(frozen=True)
class Gathered:
    """`decimal` is None if no cell shows the mark."""

    columns: list[Values]
    rows: NDArray[np.int64]
    decimal: str | None


def gather(source: Source, decimal: str | None, as_text: Collection[int]) -> Gathered:
    """Every row. A column is text if it is in `as_text`, or if any cell is no plain number.

    The first rows say which columns look numeric. If a later row proves that wrong, the file is
    read again, so that late rows count as much as early ones.
    """
    decimal = decimal or numerals.evident_decimal(source.head)
    as_text = {
        *as_text,
        *(i for i, cells in enumerate(source.head) if not numerals.are_plain(cells)),
    }
    while True:
        pieces, rows = _read(source, as_text, decimal)
        if not source.head:  # the format has types of its own
            break
        wrong = {i for i, column in enumerate(pieces) if any(p.kind is None for p in column)}
        if decimal is None:
            decimal = _evident_decimal(pieces)
            if decimal == ",":  # any fraction so far was read with a point
                wrong |= {i for i, column in enumerate(pieces) if any(map(_has_fraction, column))}
        if wrong <= as_text:
            break
        as_text |= wrong
        del pieces
    decimal = decimal or _evident_decimal(pieces)
    # Each column's pieces are freed as it is joined, so the table is never held twice.
    pieces.reverse()
    return Gathered([joined(pieces.pop()) for _ in source.names], rows, decimal)


def _evident_decimal(pieces: list[list[Values]]) -> str | None:
    return numerals.evident_decimal(p.distinct for column in pieces for p in column if p.distinct)


def _has_fraction(piece: Values) -> bool:
    return piece.array.dtype.kind == "f"


def _read(
    source: Source, as_text: Collection[int], decimal: str | None
) -> tuple[list[list[Values]], NDArray[np.int64]]:
    pieces: list[list[Values]] = [[] for _ in source.names]
    rows, n_rows = [], 0
    for block in source.blocks(as_text, decimal):
        n_rows += len(block.rows)
        limits.check_shape(n_rows, len(pieces))
        rows.append(block.rows)
        for position, values in enumerate(block.columns):
            is_plain = source.head and position not in as_text
            pieces[position].append(_as_numbers(values, decimal) if is_plain else values)
    if n_rows == 0:
        raise ValueError("The table has no rows of data.")
    return pieces, np.concatenate(rows)


def _as_numbers(values: Values, decimal: str | None) -> Values:
    """Numbers, if only a rarer mark for a missing value kept pandas from parsing them."""

    def number(cell: Any) -> float:
        if numerals.is_missing_number(cell):
            return np.nan
        value = numerals.parse_number(cell, decimal or ".")
        is_certain = decimal is not None or value == numerals.parse_number(cell, ",")
        if value is None or not (is_certain and numerals.is_plain(cell)):
            raise ValueError(cell)
        return value

    try:
        return values if values.distinct is None else Values("number", values.map(number))
    except ValueError:
        return values
