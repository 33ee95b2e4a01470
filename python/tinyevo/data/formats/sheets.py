"""Workbooks: xlsx, xls and ods."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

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
        if zipfile.is_zipfile(file):
            check_archive(file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        name, rows = _choose_sheet(book, options.get("sheet"), usual_sheet)
        others = [other for other in book.sheet_names if other != name]
    width = len(rows[0]) if rows else 0
    limits.check_shape(len(rows), width)
    rows = [[tidy(cell) for cell in row] for row in rows]
    top = next((index for index, row in enumerate(rows) if layout.filled(row)), 0)
    found = layout.find_layout(
        rows[: top + layout.head_size(width)], options.get("header"), expected
    )
    n_footer, notes = layout.count_footer(rows[found.start :], width)
    kept = [i for i in range(found.start, len(rows) - n_footer) if rows[i].count("") < width]
    columns = [
        values_of_objects([None if (cell := rows[i][position]) == "" else cell for i in kept])
        for position in range(width)
    ]
    block = Block(columns, np.array(kept, dtype=np.int64) + 1)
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
    book: CalamineWorkbook, wanted: str | int | None, usual: str | None
) -> tuple[str, list[list[Any]]]:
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
    sheets = map(book.get_sheet_by_name, choices)
    sheet = next((s for s in sheets if s.width > 1 and s.height > 1), None)
    sheet = sheet or book.get_sheet_by_name(choices[0])
    last_row, last_column = sheet.end or (0, 0)
    check_extent(last_row + 1, last_column + 1)
    if sheet.start is None:
        return sheet.name, []
    # Blank rows at the top stay, so that rows have the numbers that the user sees.
    return sheet.name, [*[[""] * sheet.width] * sheet.start[0], *sheet.to_python()]
