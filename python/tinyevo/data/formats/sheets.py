"""Workbooks: xlsx, xls and ods."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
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
from tinyevo.data.formats.source import Block, Source
from tinyevo.data.frames import values_of_objects
from tinyevo.data.messages import listed, quoted
from tinyevo.data.options import ReadOptions
from tinyevo.data.spelling import tidy


def open_workbook(
    path: Path, options: ReadOptions, expected: Collection[str], usual_sheet: str | None
) -> Source:
    # From an open file, calamine goes by the contents and not by the extension.
    with path.open("rb") as file, _damage_as_value_error():
        is_ods = zipfile.is_zipfile(file) and check_archive(file) == "ods"
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.get("sheet"), usual_sheet, with_merged=not is_ods)
        rows = _rows(sheet)
    name, width = sheet.name, sheet.width
    others = [other for other in book.sheet_names if other != name]
    top = next((index for index, row in enumerate(rows) if layout.filled(row)), 0)
    found = layout.find_layout(
        rows[: top + layout.head_size(width)], options.get("header"), expected
    )
    if not is_ods:
        _fill_merged_cells(rows, sheet, found.start)
    n_footer, notes = layout.count_footer(rows[found.start :], width)
    kept = [i for i in range(found.start, len(rows) - n_footer) if rows[i].count("") < width]
    columns = [
        values_of_objects([None if (cell := rows[i][position]) == "" else cell for i in kept])
        for position in range(width)
    ]
    numbers = np.array(kept, dtype=np.int64) + 1
    block = Block(columns, numbers, np.setdiff1d(np.arange(found.start, len(rows)) + 1, numbers))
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


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """With the blank rows at the top, so that rows have the numbers that the user sees."""
    if sheet.start is None or sheet.end is None:
        return []
    check_extent(sheet.end[0] + 1, sheet.end[1] + 1)
    limits.check_shape(sheet.height, sheet.width)
    rows: list[list[Any]] = sheet.to_python()
    for row in rows:  # in place, since a second list for each row sets off the garbage collector
        row[:] = [tidy(cell) if type(cell) is str else cell for cell in row]
    return [[""] * sheet.width] * sheet.start[0] + rows


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet, start: int) -> None:
    """A cell merged down a column is stored once, but belongs to each of its rows."""
    assert sheet.start is not None
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        position = left - sheet.start[1]
        if left == right and start <= top < len(rows) and 0 <= position < sheet.width:
            for row in rows[top + 1 : bottom + 1]:
                row[position] = rows[top][position]
