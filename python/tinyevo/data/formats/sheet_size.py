"""Refusing a huge workbook before it is opened.

calamine allocates the rectangle around a sheet's cells, and aborts the process if that fails. Two
cells in opposite corners are enough.
"""

import re
import zipfile
from string import ascii_letters, digits
from typing import IO, Literal
from xml.parsers import expat

from tinyevo.data import limits

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+\d+)["'][^<>]*+(?<!/)>""")
_CHUNK_BYTES = 1 << 18


def check_archive(file: IO[bytes]) -> Literal["xlsx", "ods"]:
    """The workbook's format, if its size is within the limits."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        names = {member.filename.lower() for member in members}
        if not {"xl/workbook.xml", "content.xml"} & names:
            raise ValueError("This zip archive is no xlsx or ods workbook. Unpack it first.")
        if (size := sum(member.file_size for member in members)) > limits.MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"The workbook unpacks to {size:,} bytes; the limit is "
                f"{limits.MAX_WORKBOOK_BYTES:,}. Save the table as CSV."
            )
        for member in members:
            if member.filename.lower().startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    _check_xlsx_sheet(sheet)
            elif member.filename.lower() == "content.xml":
                with archive.open(member) as content:
                    _OdsExtent().check(content)
    return "xlsx" if "xl/workbook.xml" in names else "ods"


def _check_xlsx_sheet(xml: IO[bytes]) -> None:
    n_rows, n_columns, tail = 0, 0, b""
    while chunk := xml.read(_CHUNK_BYTES):
        # A tuple for each cell would keep the garbage collector busy.
        if cells := b" ".join(_FILLED_CELL.findall(tail + chunk)):
            columns = set(cells.translate(None, digits.encode()).split())
            rows = set(cells.translate(None, ascii_letters.encode()).split())
            n_rows = max(n_rows, *(int(row[:12]) for row in rows))
            n_columns = max(n_columns, *map(_column_number, columns))
            check_extent(n_rows, n_columns)
        tail = chunk[-1000:]


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[:8][::-1]))


class _OdsExtent:
    """ODS gives no positions. It repeats rows and cells, the empty ones to the sheet's edge."""

    def __init__(self) -> None:
        self.row = self.column = self.width = 0

    def check(self, xml: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(xml)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.row = self.width = 0
        elif tag == "table:table-row":
            self.row += abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.column = 0
        elif tag.endswith("table-cell"):
            self.column += abs(int(attributes.get("table:number-columns-repeated", 1)))
            if any("value" in name or "formula" in name for name in attributes):
                self.width = max(self.width, self.column)
                check_extent(self.row, self.width)


def check_extent(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > limits.MAX_SHEET_CELLS:
        raise ValueError(
            f"A sheet reaches row {n_rows:,} and column {n_columns:,}; the limit is "
            f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the table as CSV."
        )
