"""The rows of a text table, block by block.

pandas splits the cells and parses the plain numbers. It would pad a short row and let an open
quote swallow others, so a block that shows a sign of either goes through the csv module first.
"""

import csv
import io
import os
import re
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from operator import not_
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_string_dtype

from tinyevo.data import limits
from tinyevo.data.formats import layout
from tinyevo.data.formats.source import Block
from tinyevo.data.formats.survey import survey
from tinyevo.data.formats.text import TextFile, count_byte
from tinyevo.data.formats.texts import Texts
from tinyevo.data.frames import Values, series_values
from tinyevo.data.messages import counted, quoted
from tinyevo.data.numerals import is_missing_number
from tinyevo.data.spelling import tidy, tidy_all

BLOCK_BYTES = 1 << 22

BYTES_PER_COLUMN = 1 << 12
_N_THREADS = min(os.cpu_count() or 1, 4)
FOOTER_BYTES = 1 << 12
_FOOTER_LINES = 60
_NO_MARK = "\x02"
# What a line can be: a row with data, a row of empty cells, or an empty line or a comment.
_DATA, _BLANK, _NO_ROW = range(3)
_SAMPLE = 100
_TYPED = re.compile(r"[-+]?(?:[\d.,]*(?:e[-+]?\d+)?|inf|infinity|nan)|true|false", re.IGNORECASE)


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

    file: TextFile
    separator: str
    width: int
    start: int
    head: Sequence[Sequence[str]]
    skipped: list[str]
    rewrite: Callable[[str, int], str] | None = None

    def blocks(self, as_text: Collection[int], decimal: str | None) -> Iterator[Block]:
        if not self.file.streaming and (whole := self._at_once(as_text, decimal)):
            yield whole
            return
        split = partial(self._split, as_text=as_text, decimal=decimal)
        row = self.start + 1
        texts = self._whole_records(max(BLOCK_BYTES, self.width * BYTES_PER_COLUMN))
        for lines, columns in _in_threads(split, self._without_footer(texts)):
            roles = self._roles(lines, columns[-1], row) if columns else None
            if roles is None:
                lines, roles = self._checked(lines.decode(), row)
                columns = split(lines)
            data, blank = np.flatnonzero(roles == _DATA), np.flatnonzero(roles == _BLANK)
            if len(data) < len(roles):
                columns = [column.take(data) for column in columns]
            yield Block(columns, row + data, row + blank)
            row += len(roles)

    def _at_once(self, as_text: Collection[int], decimal: str | None) -> Block | None:
        """A long file whose every line is a full row, read as pandas reads fastest: by its path."""
        if self.rewrite or self.separator == " " or self.file.encoding not in (None, "utf_8"):
            return None
        if not BLOCK_BYTES <= self.file.path.stat().st_size <= limits.MAX_TEXT_BYTES:
            return None
        with (
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
            ThreadPoolExecutor(_N_THREADS) as pool,
        ):
            found = survey(self.file.path, self.separator, self.width, self.start, pool)
            if found is None:
                return None
            n_rows, last = found.n_rows, found.last_lines
            if b"".join(self._without_footer(iter([last]))) != last:
                return None
            columns = self._read_csv(
                self.file.path.absolute(),
                as_text,
                decimal,
                pool.map,
                # pandas is quickest at text that it is not told of, but it must not read 01 as 1.
                # Any dict, even an empty one, makes it join its chunks in one thread.
                dtype={i: object for i in as_text if not self._is_wordy(i)} or None,
                skiprows=self.start,
                skipinitialspace=found.is_padded,
            )
        if len(columns) != self.width or len(columns[0].array) != n_rows:
            return None
        blank = _empty_rows(columns[-1])
        for column in columns:
            blank = blank[_empty_rows(column.take(blank))]
        return None if len(blank) else Block(columns, self.start + 1 + np.arange(n_rows))

    def _whole_records(self, size: int) -> Iterator[bytes]:
        """Blocks that end where a row ends, not inside a quoted cell."""
        to_skip, rest, n_lines = self.start, b"", 0
        for lines in self.file.blocks(size):
            if self.rewrite:
                rewritten = self.rewrite(lines.decode(), n_lines).encode()
                lines, n_lines = rewritten, n_lines + count_byte(lines, "\n")
            if self.separator == " ":
                lines = squeezed(lines.decode(), " ").encode()
            if self.width == 1:  # pandas and R write "" to tell a missing value from a blank row
                lines = re.sub(rb'(?m)^""$', b"<NA>", lines)
            lines, rest = rest + lines, b""
            if _has_odd_quotes(lines):
                text = lines.decode()
                end = self._last_record(text)
                lines, rest = text[:end].encode(), text[end:].encode()
            if to_skip:
                stream = io.BytesIO(lines)
                records = self._records(map(bytes.decode, stream), 1)
                to_skip -= sum(1 for _ in islice(records, to_skip))
                lines = stream.read()
            if lines:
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

    def _without_footer(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        lines = next(blocks, b"\n")
        for following in blocks:
            if len(following) < FOOTER_BYTES:
                lines += following
            else:
                yield lines
                lines = following
        last = lines[:-1].rsplit(b"\n", _FOOTER_LINES)[-_FOOTER_LINES:]
        if not any(_has_odd_quotes(line) or len(line) > csv.field_size_limit() for line in last):
            records = (next(records_of([line.decode()], self.separator)) for line in last)
            count, notes = layout.count_footer([tidy_all(row) for row in records], self.width)
            self.skipped.extend(note for note in notes if note not in self.skipped)
            lines = lines[: len(lines) - sum(len(line) + 1 for line in last[len(last) - count :])]
        if lines:
            yield lines

    def _split(self, lines: bytes, as_text: Collection[int], decimal: str | None) -> list[Values]:
        """The columns, or none if a row is too long or a quote is open."""
        # pandas takes the width from the first row, and a word there makes a column text.
        ruler = self.separator.join("w" if i in as_text else "0" for i in range(self.width)) + "\n"
        text = io.BytesIO(ruler.encode() + lines)
        columns = self._read_csv(
            text, as_text, decimal, skipinitialspace=True, skip_blank_lines=False, low_memory=False
        )
        return [column.take(slice(1, None)) for column in columns]

    def _read_csv(
        self,
        source: Any,
        as_text: Collection[int],
        decimal: str | None,
        each: Any = map,
        **how: Any,
    ) -> list[Values]:
        if decimal is None:  # between semicolons 1.234 is in doubt, so only integers are plain
            decimal = _NO_MARK if self.separator == ";" else "."
        missing: Any = {i: self._missing for i in range(self.width) if i not in as_text}
        try:
            frame: Any = pd.read_csv(
                source,
                sep=self.separator,
                decimal=decimal if decimal != self.separator else _NO_MARK,
                header=None,
                na_values=missing,
                keep_default_na=False,
                compression=None,
                **how,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            return []
        if not all(is_string_dtype(frame[i]) for i in as_text if i in frame):
            return []
        are_varied = [i in as_text and i in self._varied for i in frame]
        columns = deque(series for _, series in frame.items())
        del frame  # so that each column's memory can serve the next
        return list(each(_values, (columns.popleft() for _ in are_varied), are_varied))

    @cached_property
    def _missing(self) -> list[str]:
        """Any other mark is read too, but only after pandas has given up on its block's column."""
        seen = set().union(*self.head)
        return [
            "",
            "?",
            "NA",
            *(cell for cell in seen if not cell[-1:].isdigit() and is_missing_number(cell)),
        ]

    @cached_property
    def _varied(self) -> set[int]:
        return {i for i, cells in enumerate(self.head) if 2 * len(set(cells)) >= len(cells)}

    def _is_wordy(self, position: int) -> bool:
        """Whether the column starts with cells that pandas would take for text by itself."""
        cells = self.head[position][:_SAMPLE] if self.head else ()
        return 2 * sum(not _TYPED.fullmatch(cell) for cell in cells) > len(cells)

    def _roles(self, data: bytes, last: Values, first_row: int) -> NDArray[np.intp] | None:
        """Each row's role, or None if the rows are not one a line.

        Only a row whose last cell is empty can be blank or short.
        """
        if len(last.array) != count_byte(data, "\n"):
            return None
        suspects = _empty_rows(last)
        roles = np.full(len(last.array), _DATA)
        if len(suspects) == 0:
            return roles
        ends = np.append(-1, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        spans = zip(ends[suspects].tolist(), ends[suspects + 1].tolist(), strict=True)
        lines = (data[start + 1 : end].decode() for start, end in spans)
        rows = (first_row + suspects).tolist()
        roles[suspects] = [
            self._role(cells, row)
            for cells, row in zip(self._records(lines, first_row), rows, strict=True)
        ]
        return roles

    def _checked(self, lines: str, first_row: int) -> tuple[bytes, NDArray[np.intp]]:
        """The block written anew with every row at full width, and each row's role."""
        output, roles = io.StringIO(), []
        writer = csv.writer(output, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        stream, start = io.StringIO(lines), 0
        for row, cells in enumerate(self._records(stream, first_row), first_row):
            record, start = lines[start : stream.tell()], stream.tell()
            if any("\n" in cell for cell in cells):
                self._check_line_breaks(record, row)
            roles.append(self._role(cells, row))
            writer.writerow(cells[: self.width] if roles[-1] == _DATA else [""] * self.width)
        return output.getvalue().encode(), np.array(roles, dtype=np.intp)

    def _check_line_breaks(self, record: str, row: int) -> None:
        """Two stray quotes look like one cell of several lines, but each line is a whole row."""
        next(self._records(io.StringIO(record), row, strict=True))
        lines = record[:-1].split("\n")
        if self.width > 2 and all(line.count(self.separator) == self.width - 1 for line in lines):
            raise ValueError(f'Row {row:,} has a quote (") that a later row closes.')

    def _role(self, cells: list[str], row: int) -> int:
        if len(cells) == self.width and tidy(cells[0]):
            return _DATA
        cells = tidy_all(cells)
        if not layout.filled(cells):
            # In a table of one column, an empty line is how a spreadsheet saves an empty cell.
            return _BLANK if len(cells) > 1 or (self.width == 1 and not self.rewrite) else _NO_ROW
        if layout.is_comment(cells) and len(cells) != self.width:
            return _NO_ROW
        if len(cells) < self.width or layout.filled(cells[self.width :]):
            raise ValueError(
                f"Row {row:,} has {counted(len(cells), 'cell')} where the table has "
                f"{self.width:,}: {quoted(self.separator.join(cells))}."
            )
        return _DATA


def _has_odd_quotes(lines: bytes) -> bool:
    return b'"' in lines and count_byte(lines, '"') % 2 == 1


def _in_threads(
    split: Callable[[bytes], list[Values]], blocks: Iterator[bytes]
) -> Iterator[tuple[bytes, list[Values]]]:
    """Each block with its columns, in order. `Executor.map` would read the whole file ahead."""
    with ThreadPoolExecutor(_N_THREADS) as pool:
        started = ((lines, pool.submit(split, lines)) for lines in blocks)
        ahead = deque(islice(started, _N_THREADS))
        while ahead:
            ahead.extend(islice(started, 1))
            lines, columns = ahead.popleft()
            yield lines, columns.result()


def _empty_rows(column: Values) -> NDArray[np.intp]:
    if column.distinct is None:
        return np.flatnonzero(np.isnan(column.array))
    if len(column.array) < len(column.distinct) / 100:
        return np.flatnonzero([at < 0 or not column.distinct[at] for at in column.array.tolist()])
    return np.flatnonzero(np.array([*map(not_, column.distinct), True])[column.array])


def _values(series: Any, is_varied_text: bool) -> Values:
    if is_varied_text:
        return Values(None, np.arange(len(series), dtype=np.int32), Texts(series))
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy()
        numbers.flags.writeable = True  # pandas guards its frame, but that is ours and is gone
        return Values("number", numbers)
    if is_string_dtype(series) and not series.hasnans:
        values = series_values(series)
        positions, distinct, arrow = values.array, values.distinct or [], values.arrow
    else:  # booleans, huge integers, or numbers in some of pandas' chunks and text in others
        positions, distinct = series.factorize()
        distinct, arrow = list(map(str, distinct.tolist())), ()
    cells, narrow = tidy_all(distinct), np.min_scalar_type(-1 - len(distinct))
    positions = positions.astype(narrow, copy=False)
    return Values(None, positions, cells, arrow if cells == distinct else ())
