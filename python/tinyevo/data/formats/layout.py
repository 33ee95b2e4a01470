"""Where a table starts and ends among titles, notes and blank rows, and whether it has a header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Any, TypeAlias

from tinyevo.data.cells import as_category
from tinyevo.data.dates import could_be_date
from tinyevo.data.messages import counted, quoted
from tinyevo.data.numerals import could_be_number, is_missing_number, parse_number
from tinyevo.data.spelling import loose

Row: TypeAlias = Sequence[Any]
"""Tidy cells, with "" for an empty one."""

HEAD_ROWS = 1000
_HEAD_CELLS = 100_000
_MOST_TITLE_ROWS = 200
_TYPED_ROWS = 40
_LABEL_NAMES = ("class", "label", "target")


@dataclass(frozen=True)
class Layout:
    """`start` is the index of the first row that may be data."""

    names: list[str]
    has_header: bool
    start: int
    skipped: list[str] = field(default_factory=list)


def head_size(width: int) -> int:
    return min(HEAD_ROWS, max(_TYPED_ROWS, _HEAD_CELLS // max(width, 1)))


def filled(row: Row) -> list[Any]:
    return [cell for cell in row if cell != ""]


def is_comment(row: Row) -> bool:
    cells = filled(row)
    return bool(cells) and str(row[0]).startswith(("#", "```")) and not is_missing_number(row[0])


def usual_width(rows: Sequence[Row]) -> int:
    """The length of most rows. A table of one column has no other kind."""
    widths = Counter(len(row) for row in rows if filled(row) and not is_comment(row))
    if len(widths) > 1 and widths[1] <= max(_MOST_TITLE_ROWS / 10, 4 * widths.total() / 5):
        del widths[1]
    return max(widths, key=lambda width: (widths[width], width), default=0) or max(map(len, rows))


def named_row(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, int]:
    """How many of a model's column names one of the first rows holds at most, and which row."""
    keys = {loose(name) for name in expected}
    counts = [len(keys & {loose(_name(c)) for c in filled(row)}) for row in rows[:_MOST_TITLE_ROWS]]
    return max(counts, default=0), counts.index(max(counts)) if counts else 0


def find_layout(
    rows: Sequence[Row], header: bool | int | None, expected: Collection[str] = ()
) -> Layout:
    """The layout of a table that starts with `rows`. `expected` are a model's column names."""
    if not any(filled(row) for row in rows):
        raise ValueError("The file is empty.")
    given = header - 1 if type(header) is int else None
    if given is not None and (given >= len(rows) or not filled(rows[given])):
        raise ValueError(f"Row {header} cannot be the header: it is empty, or too far down.")
    profile = _Profile(rows[given or 0 :])
    at = given
    if given is None and header is not False:
        n_found, row = named_row(rows, expected)
        at = row if 2 * n_found > len(set(expected)) else profile.find_header(rows)
        if at is None and header is True:
            at = profile.first_data_row(rows)
    if at is None:
        start = profile.first_data_row(rows)
        return Layout([""] * profile.width, False, start, _describe_title(rows[:start]))
    skipped, start = _describe_title(rows[:at]), at + 1
    if start < len(rows) and profile.is_units_row(rows[start]):
        skipped.append(f"Skipped row {start + 1}, taken for units: {_shown(rows[start])}.")
        start += 1
    return Layout(_names(rows[at], at, rows[start:]), True, start, skipped)


def count_footer(rows: Sequence[Row], width: int) -> tuple[int, list[str]]:
    """How many of a table's last `rows` are blank or notes, such as "Source: …", and a line."""
    notes: list[Row] = []
    for row in reversed(rows):
        if filled(row) and not (width > 2 and _is_note(row)):
            break
        notes.insert(0, row)
    # A word alone may also be a row whose other cells are missing, if the column holds such words.
    above = [row[0] for row in rows[: len(rows) - len(notes)] if filled(row)][-_TYPED_ROWS:]
    while notes and filled(notes[0]) and len(notes[0]) >= width and not is_comment(notes[0]):
        if " " in notes[0][0] and not any(" " in str(cell) for cell in above):
            break
        if any(map(_is_value, above)):
            break
        notes.pop(0)
    shown = [_shown(row) for row in notes if filled(row)]
    return len(notes), [f"Skipped a note below the table: {shown[0]}."] if shown else []


def _is_note(row: Row) -> bool:
    return len(filled(row)) == 1 and _is_word(row[0])


def _is_value(cell: Any) -> bool:
    if not isinstance(cell, str):
        return not isinstance(cell, bool)
    return could_be_number(cell) or could_be_date(cell)


def _is_word(cell: Any) -> bool:
    return not is_missing_number(cell) and not _is_value(cell)


def _name(cell: Any) -> str:
    return as_category(cell) or ""


def _shown(row: Row) -> str:
    return quoted(" ".join(map(_name, filled(row))))


def _describe_title(rows: Sequence[Row]) -> list[str]:
    titles = [row for row in rows if filled(row)]
    if not titles:
        return []
    return [f"Skipped {counted(len(titles), 'row')} above the table, from {_shown(titles[0])}."]


def _names(header: Row, at: int, body: Sequence[Row]) -> list[str]:
    names = [_name(cell) for cell in header]
    body = [row for row in body if filled(row) and not is_comment(row)]
    width = usual_width(body) if body else len(names)
    rows = [row for row in body if len(row) == width]
    if len(names) == width + 1 and names[0] == "#":  # numpy.savetxt
        return names[1:]
    if len(names) == width or len(body) < 2 or any(len(row) == len(names) for row in body):
        return names  # rows of another length are refused one by one
    if not filled(names[width:]) and not any(filled(row[len(names) :]) for row in rows):
        return names[:width]  # only the header, or only the rows, end in a separator
    starts = [str(row[0]) for row in rows]
    are_row_names = len(set(starts)) == len(starts) and not any("." in cell for cell in starts)
    if len(names) == width - 1 > 1 and are_row_names:  # R's write.table
        return ["", *names]
    raise ValueError(
        f"Row {at + 1} has {counted(len(names), 'column name')}, but the rows below it have "
        f"{counted(width, 'cell')}. If it is not the header, give --header ROW or --no-header."
    )


class _Profile:
    """What each column's cells are like, to tell rows of data from rows of names."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.width = usual_width(rows)
        body = [row for row in rows if len(row) == self.width and filled(row)]
        self.usual_filled = sorted(len(filled(row)) for row in body)[len(body) // 2] if body else 1
        body = [row for row in body if 2 * len(filled(row)) > self.usual_filled]
        self.counts: list[Counter[Any]] = []
        self.is_numeric: list[bool] = []
        for column in zip_longest(*body):
            cells = [cell for cell in column[1:] if not is_missing_number(cell)][-_TYPED_ROWS:]
            self.is_numeric.append(2 * sum(map(_is_value, cells)) >= max(len(cells), 1))
            self.counts.append(Counter(column))

    def find_header(self, rows: Sequence[Row]) -> int | None:
        """The row most like names among those above the first row of data."""
        best, best_rank = None, (False, -1, 0)
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if self._is_title(row):
                continue
            score = self._score(row)
            if score < 0 and not is_comment(row):
                break
            fits = len(row) == self.width or (len(row) == self.width + 1 and row[0] == "#")
            if is_comment(row) and not (fits and score > 0):
                continue
            if score == 0 and (best is not None or any(map(_is_value, row))):
                if fits:
                    break
                continue
            rank = (fits or len(row) == self.width - 1, score, len(set(filled(row))))
            if best is not None and best_rank[0] and len(set(filled(rows[best]))) >= rank[2]:
                break  # names stand above units, and above rows whose categories are rare
            if rank[0] >= best_rank[0]:
                best, best_rank = index, rank
        return best

    def first_data_row(self, rows: Sequence[Row]) -> int:
        for index, row in enumerate(rows):
            if not self._is_title(row) and not (is_comment(row) and self._score(row) >= 0):
                return index
        return 0

    def is_units_row(self, row: Row) -> bool:
        words = [c for c, numeric in zip(row, self.is_numeric, strict=False) if numeric and c != ""]
        return (
            len(row) == self.width
            and sum(map(_is_word, words)) >= 2
            and not any(map(_is_value, words))
            and self._score(row) >= sum(map(_is_word, words))
        )

    def _is_title(self, row: Row) -> bool:
        """Blank, or a word in a row that is mostly empty, as in "Exported, 2024-01-31"."""
        cells = filled(row)
        if not cells:
            return True
        sparse = len(cells) == 1 < self.usual_filled or 2 * len(cells) < self.usual_filled
        sparse |= len(cells) == 2 < self.usual_filled and _is_value(cells[1])
        return (
            sparse and _is_word(cells[0]) and (len(row) != self.width or self._score(row[:1]) >= 0)
        )

    def _score(self, row: Row) -> int:
        """Cells unlike the rest of their column, less those like it."""
        numbers = [value for cell in row if (value := parse_number(cell, ".")) is not None]
        rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
        counts_up = len(numbers) > 2 and numbers == list(range(len(numbers)))  # as pandas names
        score = 0
        for cell, numeric, counts in zip(row, self.is_numeric, self.counts, strict=False):
            is_alone = counts[cell] <= 1
            if is_missing_number(cell):
                continue
            if numeric and _is_word(cell):
                score += 1
            elif numeric and is_alone and counts_up:
                score += 1
            elif numeric:
                score -= not (rising and is_alone and _lies_outside(cell, counts))
            elif not is_alone:
                score -= 1
            elif 2 * len(counts) <= counts.total():
                score += 1
        named_label = len(row) > 1 and str(row[-1]).lower() in _LABEL_NAMES
        if named_label and len(row) <= len(self.counts) and self.counts[len(row) - 1][row[-1]] <= 1:
            return max(score, 1)
        return score


def _lies_outside(cell: Any, column: Collection[Any]) -> bool:
    """Whether a number is far from its column's others, as a wavelength or a year above them is."""
    value = parse_number(cell, ".")
    others = [
        n for other in column if other != cell and (n := parse_number(other, ".")) is not None
    ]
    if value is None or len(others) < 3:
        return False
    margin = (max(others) - min(others)) / 2
    return not min(others) - margin <= value <= max(others) + margin
