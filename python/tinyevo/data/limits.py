"""How large a table may be. Past these, reading and fitting stop at once with a message."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 1_000
MAX_INPUTS = 20_000
MAX_INDICATORS = 50
"""Inputs that one categorical column may give."""

MAX_LINE_BYTES = 1 << 20
MAX_TEXT_BYTES = 4 << 30
"""A text file's size once unpacked. Prediction streams, and limits neither this nor the rows."""

SPARE_LINES = 30_000
"""Titles, or an ARFF file's declarations, that may stand above the rows."""

MAX_WORKBOOK_BYTES = 1 << 30
"""A workbook's size once unpacked."""

MAX_SHEET_CELLS = 30_000_000
"""The rectangle from A1 to a sheet's last filled row and column."""


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, limit, unit in (
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows, MAX_ROWS, "rows"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise ValueError(f"The table has at least {count:,} {unit}; the limit is {limit:,}.")
