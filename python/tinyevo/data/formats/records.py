"""The rows of a text table, block by block.

pandas splits the cells and parses the plain numbers. It would pad a short row and let an open
quote swallow others, so a block that shows a sign of either goes through the csv module first.
"""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data.formats import layout, text
from tinyevo.data.formats.source import Block, tidied
from tinyevo.data.frames import Values
from tinyevo.data.messages import counted, quoted
from tinyevo.data.spelling import tidy

# Any other mark is read too, but only after pandas has given up on its column.
_USUAL_MISSING = ["", "?", "NA", "NaN", "nan", "N/A", "n/a", "NULL", "null", "<null>", "#N/A"]
_BYTES_PER_COLUMN = 1 << 12
_FOOTER_LINES = 60


def records_of(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def squeezed(lines: str, separator: str) -> str:
    """Between spaces, tabs separate too, and a line's indent and end are no cells."""
    if separator != " ":
        return lines
    return "\n".join(map(str.strip, lines.replace("\t", " ").split("\n")))


@dataclass(frozen=True)
class Records:
    """The rows from index `start` on. `rewrite` turns another dialect's lines into CSV."""

    file: text.TextFile
    separator: str
    width: int
    start: int
    skipped: list[str]
    rewrite: Callable[[str, int], str] | None = None

    def blocks(self, as_text: Collection[int], decimal: str | None) -> Iterator[Block]:
        row = self.start + 1
        for lines, following in pairwise(chain(self._whole_records(), [None])):
            if following is None:
                lines = self._without_footer(lines)
            if lines:
                block, n_records = self._parse(lines, row, as_text, decimal)
                row += n_records
                yield block

    def _whole_records(self) -> Iterator[str]:
        """Blocks of text that end where a row ends, not inside a quoted cell."""
        to_skip, rest, n_lines = self.start, "", 0
        for lines in self.file.blocks(max(text.BLOCK_BYTES, self.width * _BYTES_PER_COLUMN)):
            if self.rewrite:
                lines, n_lines = self.rewrite(lines, n_lines), n_lines + lines.count("\n")
            lines = rest + squeezed(lines, self.separator)
            end = self._last_record(lines) if lines.count('"') % 2 else len(lines)
            lines, rest = lines[:end], lines[end:]
            if to_skip:
                stream = io.StringIO(lines)
                to_skip -= sum(1 for _ in islice(self._records(stream, 1), to_skip))
                lines = stream.read()
            yield lines
        if rest:
            yield rest

    def _last_record(self, lines: str) -> int:
        """Where the last record starts, if its quote is still open, and otherwise the end."""
        stream, start = io.StringIO(lines + "\n"), 0
        try:
            for _ in records_of(stream, self.separator):
                if stream.tell() <= len(lines):
                    start = stream.tell()
        except csv.Error:  # too long for a cell: parsing will name the row
            return len(lines)
        return start

    def _records(self, lines: Iterable[str], row: int, strict: bool = False) -> Iterator[list[str]]:
        try:
            for cells in records_of(lines, self.separator, strict):
                yield cells
                row += 1
        except csv.Error:
            raise ValueError(
                f'Row {row:,} has a quote (") that is not closed where its cell ends, or a cell '
                f"of over {csv.field_size_limit():,} characters."
            ) from None

    def _without_footer(self, lines: str) -> str:
        parts = lines[:-1].rsplit("\n", _FOOTER_LINES)
        last = parts[-_FOOTER_LINES:]
        if any(line.count('"') % 2 or len(line) > csv.field_size_limit() for line in last):
            return lines
        rows = [[tidy(cell) for cell in next(records_of([line], self.separator))] for line in last]
        count, notes = layout.count_footer(rows, self.width)
        self.skipped.extend(note for note in notes if note not in self.skipped)
        return "".join(f"{part}\n" for part in parts[: len(parts) - count])

    def _parse(
        self, lines: str, first_row: int, as_text: Collection[int], decimal: str | None
    ) -> tuple[Block, int]:
        n_records = lines.count("\n")
        try:
            columns = self._split(lines, as_text, decimal)
            is_data = self._data_rows(lines, n_records, columns[-1], first_row)
        except pd.errors.ParserError:
            is_data = None
        if is_data is None:
            lines, is_data = self._checked(lines, first_row)
            columns, n_records = self._split(lines, as_text, decimal), len(is_data)
        if not is_data.all():
            columns = [column.take(is_data) for column in columns]
        return Block(columns, first_row + np.flatnonzero(is_data)), n_records

    def _split(self, lines: str, as_text: Collection[int], decimal: str | None) -> list[Values]:
        if decimal is None:  # between semicolons 1.234 is in doubt, so only integers are plain
            decimal = "\x02" if self.separator == ";" else "."
        # pandas takes the width from the first row, and checks only the later ones.
        ruler = self.separator.join("0" * self.width)
        positions = range(self.width)
        frame = pd.read_csv(
            io.BytesIO(f"{ruler}\n{lines}".encode(errors="replace")),
            sep=self.separator,
            decimal=decimal if decimal != self.separator else "\x02",
            header=None,
            dtype=dict.fromkeys(as_text, object),
            na_values={i: [""] if i in as_text else _USUAL_MISSING for i in positions},
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        columns = []
        for _, series in frame.items():
            cells = series.to_numpy()[1:]
            if cells.dtype.kind in "iuf":
                columns.append(Values("number", cells))
            else:
                codes, distinct = pd.factorize(cells)
                columns.append(tidied(Values(None, codes, list(map(str, distinct)))))
        return columns

    def _data_rows(
        self, lines: str, n_lines: int, last: Values, first_row: int
    ) -> NDArray[np.bool_] | None:
        """Which rows hold data, or None if they are not one a line.

        Only a row whose last cell is empty can be blank or short.
        """
        if len(last.array) != n_lines:
            return None
        if last.distinct is None:
            suspects = np.isnan(last.array)
        else:
            suspects = np.array([*(cell == "" for cell in last.distinct), True])[last.array]
        is_data = np.ones(n_lines, dtype=bool)
        if suspects.any():
            each = lines.split("\n")
            for index in np.flatnonzero(suspects).tolist():
                cells = next(self._records([each[index]], first_row + index))
                is_data[index] = self._is_data(cells, first_row + index)
        return is_data

    def _checked(self, lines: str, first_row: int) -> tuple[str, NDArray[np.bool_]]:
        """The block written anew with every row at full width, and which rows hold data."""
        output, is_data = io.StringIO(), []
        writer = csv.writer(output, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        stream, start = io.StringIO(lines), 0
        for row, cells in enumerate(self._records(stream, first_row), first_row):
            record, start = lines[start : stream.tell()], stream.tell()
            if any("\n" in cell for cell in cells):
                self._check_line_breaks(record, row)
            is_data.append(self._is_data(cells, row))
            writer.writerow(cells[: self.width] if is_data[-1] else [""] * self.width)
        return output.getvalue(), np.array(is_data, dtype=bool)

    def _check_line_breaks(self, record: str, row: int) -> None:
        """Two stray quotes look like one cell of several lines, but each line is a whole row."""
        next(self._records(io.StringIO(record), row, strict=True))
        lines = record[:-1].split("\n")
        if self.width > 2 and all(line.count(self.separator) == self.width - 1 for line in lines):
            raise ValueError(f'Row {row:,} has a quote (") that a later row closes.')

    def _is_data(self, cells: list[str], row: int) -> bool:
        if len(cells) == self.width and tidy(cells[0]):
            return True
        cells = [tidy(cell) for cell in cells]
        if not layout.filled(cells) or (layout.is_comment(cells) and len(cells) != self.width):
            return False
        if len(cells) < self.width or layout.filled(cells[self.width :]):
            raise ValueError(
                f"Row {row:,} has {counted(len(cells), 'cell')} where the table has {self.width:,}: "
                f"{quoted(self.separator.join(cells))}."
            )
        return True
