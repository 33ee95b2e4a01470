"""Refusing a huge workbook before it is opened.

calamine allocates the rectangle around a sheet's cells, and aborts the process if that fails. Two
cells in opposite corners are enough.
"""

import re
import zipfile
from string import ascii_letters, digits
from typing import IO
from xml.parsers import expat

from tinyevo.data import limits

# Of a sheet's tags, only a cell has such an `r`. Starting there halves the time of the search.
_FILLED_CELL = re.compile(rb"""r=(?<!\wr=)["']([A-Za-z]++\d++)["'][^<>]*+(?<!/)>""")
_CHUNK_BYTES = 1 << 18


def check_archive(file: IO[bytes]) -> bool:
    """Refuses a workbook past the limits. Returns whether to ask calamine for merged cells.

    It reads the sheet a second time for them, and has none for ODS.
    """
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
        have_merged_cells = []
        for member in members:
            if member.filename.lower().startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    have_merged_cells.append(_check_xlsx_sheet(sheet))
            elif member.filename.lower() == "content.xml":
                with archive.open(member) as content:
                    _OdsExtent().check(content)
    return any(have_merged_cells) if have_merged_cells else "xl/workbook.xml" in names


def _check_xlsx_sheet(xml: IO[bytes]) -> bool:
    n_rows, n_columns, has_merged_cells, tail = 0, 0, False, b""
    while chunk := xml.read(_CHUNK_BYTES):
        chunk = tail + chunk
        has_merged_cells |= b"mergeCell" in chunk
        # A tuple for each cell would keep the garbage collector busy.
        if cells := b" ".join(_FILLED_CELL.findall(chunk)):
            columns = set(cells.translate(None, digits.encode()).split())
            rows = set(cells.translate(None, ascii_letters.encode()).split())
            n_rows = max(n_rows, *(int(row[:12]) for row in rows))
            n_columns = max(n_columns, *map(_column_number, columns))
            check_extent(n_rows, n_columns)
        tail = chunk[-1000:]
    return has_merged_cells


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
