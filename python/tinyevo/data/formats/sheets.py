"""Workbooks: xlsx, xls and ods."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, TypeAlias
from xml.parsers.expat import ExpatError

import numpy as np
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tinyevo.data import limits
from tinyevo.data.formats import layout
from tinyevo.data.formats.sheet_size import check_archive, check_extent
from tinyevo.data.formats.source import Block, Source, joined
from tinyevo.data.frames import Values, values_of_objects
from tinyevo.data.messages import listed, quoted
from tinyevo.data.options import ReadOptions
from tinyevo.data.spelling import tidy

PIECE_CELLS = 10_000
LEAST_PIECE_ROWS = 200
"""A footer is sought in the last two pieces."""

_IndexedRow: TypeAlias = tuple[int, list[Any]]


def open_workbook(
    path: Path, options: ReadOptions, expected: Collection[str], usual_sheet: str | None
) -> Source:
    # From an open file, calamine goes by the contents and not by the extension.
    with path.open("rb") as file, _damage_as_value_error():
        with_merged = not zipfile.is_zipfile(file) or check_archive(file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.get("sheet"), usual_sheet, with_merged)
        top = next((index for index, row in enumerate(_rows(sheet)) if layout.filled(row)), 0)
        head = list(islice(_rows(sheet), top + layout.head_size(sheet.width)))
        found = layout.find_layout(head, options.get("header"), expected)
        rows: Iterator[_IndexedRow] = islice(enumerate(_rows(sheet)), found.start, None)
        if with_merged:
            rows = _with_merged_cells(rows, sheet)
        columns, indices, notes = _columns(rows, sheet.width)
    assert sheet.end is not None
    name, others = sheet.name, [other for other in book.sheet_names if other != sheet.name]
    left_out = np.setdiff1d(np.arange(found.start, sheet.end[0] + 1), indices, assume_unique=True)
    block = Block(columns, indices + 1, left_out + 1)
    return Source(
        f"sheet {quoted(name)}" + (f" (the others: {listed(others)})" if others else ""),
        found.names,
        lambda *_: iter([block]),
        found.has_header,
        sheet=name,
        skipped=found.skipped + notes,
    )


@contextmanager
def _damage_as_value_error() -> Iterator[None]:
    damage = (
        CalamineError,
        ExpatError,
        zipfile.BadZipFile,
        zlib.error,
        UnicodeError,
        EOFError,
        OSError,
        RuntimeError,
    )
    try:
        yield
    except BaseException as error:
        # A panic in calamine arrives as a BaseException whose class cannot be imported.
        if isinstance(error, damage) or type(error).__name__ == "PanicException":
            raise ValueError(f"The workbook cannot be read: {quoted(error)}.") from None
        raise


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None, usual: str | None, with_merged: bool
) -> CalamineSheet:
    """The sheet asked for, else the first visible one that holds more than a column of notes."""
    names = book.sheet_names
    if wanted is None and usual in names:
        wanted = usual
    if wanted is None:
        choices = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    elif isinstance(wanted, str) and wanted in names:
        choices = [wanted]
    elif str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        choices = [names[int(wanted) - 1]]
    else:
        raise ValueError(f"There is no sheet {quoted(wanted)}. The sheets are {listed(names)}.")
    if not choices:
        raise ValueError("The workbook has no visible sheet. Choose one with --sheet.")
    load = partial(book.get_sheet_by_name, load_merged_cells=with_merged)
    tables = (sheet for sheet in map(load, choices) if sheet.width > 1 and sheet.height > 1)
    return next(tables, None) or load(choices[0])


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """With the blank rows at the top, so that rows have the numbers that the user sees."""
    if sheet.end is None:
        return
    check_extent(sheet.end[0] + 1, sheet.end[1] + 1)
    limits.check_shape(sheet.height, sheet.width)
    for row in sheet.iter_rows():
        yield [tidy(cell) if type(cell) is str else cell for cell in row]


def _with_merged_cells(rows: Iterator[_IndexedRow], sheet: CalamineSheet) -> Iterator[_IndexedRow]:
    """A cell merged down a column is stored once, but belongs to each of its rows."""
    assert sheet.start is not None
    starting = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and 0 <= (position := left - sheet.start[1]) < sheet.width:
            starting[top].append((position, bottom))
    running: dict[int, tuple[int, Any]] = {}
    for index, row in rows:
        for position, bottom in starting.get(index, ()):
            running[position] = bottom, row[position]
        for position, (bottom, cell) in running.items():
            if index <= bottom:
                row[position] = cell
        yield index, row


def _columns(
    rows: Iterator[_IndexedRow], width: int
) -> tuple[list[Values], NDArray[np.int64], list[str]]:
    """The columns, the indices of their rows, and notes on any footer.

    A cell takes many times the memory as a Python object, so only some rows are such at a time.
    """
    filled = ((index, row) for index, row in rows if row.count("") < width)
    size, pieces, indices = max(PIECE_CELLS // width, LEAST_PIECE_ROWS), [], []
    last = list(islice(filled, 2 * size))
    while following := list(islice(filled, size)):
        pieces.append(_piece(last[:size], width))
        indices += [index for index, _ in last[:size]]
        last = last[size:] + following
    # The footer's rules look at blank rows too, but not at how many stand together.
    spaced = []
    for (before, _), (index, row) in pairwise([(-1, []), *last]):
        spaced += [row] if index == before + 1 else [[""] * width, row]
    n_footer, notes = layout.count_footer(spaced, width)
    last = last[: sum(row.count("") < width for row in spaced[: len(spaced) - n_footer])]
    pieces.append(_piece(last, width))
    indices += [index for index, _ in last]
    columns = [joined(list(column)) for column in zip(*pieces, strict=True)]
    return columns, np.array(indices, dtype=np.int64), notes


def _piece(rows: list[_IndexedRow], width: int) -> list[Values]:
    cells = np.fromiter(chain.from_iterable(row for _, row in rows), dtype=object)
    cells[cells == ""] = None
    return [values_of_objects(column) for column in cells.reshape(-1, width).T.copy()]
