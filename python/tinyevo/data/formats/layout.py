"""Where a table starts and ends among titles, notes and blank rows, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice, pairwise, zip_longest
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
MOST_TITLE_ROWS = 200
_TYPED_ROWS = 40
_LABEL_NAMES = ("class", "label", "target")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
_RULE = re.compile(r"[-=:+ ]{3,}")
_UNIT_SIGN = re.compile(r"[\[($€£%°]")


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
    """A row that starts with a value such as #12 or #ff0000, and goes on, is none."""
    if not row or not str(row[0]).startswith(("#", "```")) or is_missing_number(row[0]):
        return False
    return len(filled(row)) == 1 or row[0][1:2] in ("", " ", "#")


def usual_width(rows: Sequence[Row]) -> int:
    """The length of most rows. A table of one column has no other kind."""
    widths = Counter(len(row) for row in rows if filled(row) and not is_comment(row))
    if len(widths) > 1 and widths[1] <= max(MOST_TITLE_ROWS / 10, 4 * widths.total() / 5):
        del widths[1]
    return max(widths, key=lambda width: (widths[width], width), default=0) or max(map(len, rows))


def named_row(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, int]:
    """How many of a model's column names one of the first rows holds at most, and which row."""
    keys = {loose(name) for name in expected}
    if not keys:
        return 0, 0
    counts = [len(keys & {loose(_name(c)) for c in filled(row)}) for row in rows[:MOST_TITLE_ROWS]]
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
        is_named = 2 * n_found > len(set(expected)) and not profile.has_data(rows[:row])
        at = row if is_named else profile.find_header(rows)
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
    """How many of a table's last `rows` are blank, totals or notes, and a line on each kind."""
    end = len(rows)
    while end and (not filled(rows[end - 1]) or _may_be_footer(rows[end - 1], width)):
        end -= 1
    # Such a row can also be data with missing cells, if it starts as the rows above it do.
    above = [row[0] for row in rows[:end] if filled(row)][-_TYPED_ROWS:]
    while end < len(rows) and (not above or _continues(rows[end], above, width)):
        end += 1
    notes = [row for row in rows[end:] if filled(row)]
    lines = [
        f"Skipped {counted(len(notes), 'row')} below the table, from {_shown(n)}."
        for n in notes[:1]
    ]
    return len(rows) - end, lines


def _may_be_footer(row: Row, width: int) -> bool:
    is_note = width > 2 and len(filled(row)) == 1 and _is_word(row[0])
    is_total = width > 1 and _TOTAL.fullmatch(str(row[0])) is not None
    return is_note or (is_total and not any(map(_is_word, row[1:])))


def _continues(row: Row, above: Sequence[Any], width: int) -> bool:
    if not filled(row) or is_comment(row):
        return False
    if _TOTAL.fullmatch(row[0]):
        return row[0] in above
    is_sentence = " " in row[0] and not any(" " in str(cell) for cell in above)
    # A lone word under words is kept: as a row of missing values or, if short, to be refused.
    return (
        not is_sentence
        and not any(map(_is_value, above))
        and (len(row) >= width or " " not in row[0])
    )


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
            cells = list(islice(filterfalse(is_missing_number, column[:0:-1]), _TYPED_ROWS))
            self.is_numeric.append(2 * sum(map(_is_value, cells)) >= max(len(cells), 1))
            self.counts.append(Counter(column))

    def find_header(self, rows: Sequence[Row]) -> int | None:
        """The row most like names among those above the first row of data."""
        best, best_fits, best_score = None, False, 0
        for index, row in enumerate(rows[:MOST_TITLE_ROWS]):
            if self._is_title(row):
                continue
            score = self._score(row)
            fits = self.width in (len(row), len(row) - (row[0] == "#"))
            if is_comment(row) and not (fits and score > 0):
                continue
            fits |= self.width == len(row) + 1
            if score < 0 or (score == 0 and (best is not None or any(map(_is_value, row)))):
                if fits:
                    break
                continue
            # Names stand below their groups' names, and above units or a row of rare categories.
            if best is not None and best_fits:
                are_groups = len(set(filled(rows[best]))) < len(set(filled(row))) - 1
                if not (fits and (score > best_score or (score == best_score and are_groups))):
                    break
            best, best_fits, best_score = index, fits, score
        return best

    def has_data(self, rows: Sequence[Row]) -> bool:
        return any(
            len(r) == self.width and not self._is_title(r) and self._score(r) < 0 for r in rows
        )

    def first_data_row(self, rows: Sequence[Row]) -> int:
        for index, row in enumerate(rows):
            if not self._is_title(row) and not (is_comment(row) and self._score(row) >= 0):
                return index
        return 0

    def is_units_row(self, row: Row) -> bool:
        """A rule, or words and dashes above the numbers, none of which its column has again."""
        if all(_RULE.fullmatch(str(cell)) for cell in filled(row)) and filled(row):
            return True
        if len(row) != self.width or any(map(_is_value, row)):
            return False
        cells = list(zip(row, self.is_numeric, self.counts, strict=False))
        if any(cell != "" and counts[cell] > 1 for cell, _, counts in cells):
            return False
        units = [c for c, numeric, _ in cells if numeric and (c == "-" or not is_missing_number(c))]
        return len(units) >= 2 or any(_UNIT_SIGN.match(str(cell)) for cell in units)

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
        cells = list(zip(row, self.is_numeric, self.counts, strict=False))
        # In files joined end to end the header comes again, but rarely, and only as a whole.
        times = {counts[cell] for cell, _, counts in cells}
        is_repeat = len(times) == 1 and len(cells) > 1 and 20 * max(times) <= cells[0][2].total()
        score, numbers = 0, []
        for cell, numeric, counts in cells:
            if is_missing_number(cell):
                continue
            if numeric and _is_word(cell):
                score += 1 if counts[cell] <= 2 or is_repeat else -1
            elif numeric:
                numbers.append((cell, counts))
            elif counts[cell] > 1 and not is_repeat:
                score -= 1
            elif 2 * len(counts) <= counts.total():
                score += 1
        if len(cells) > 1 and str(row[-1]).lower() in _LABEL_NAMES and cells[-1][2][row[-1]] <= 1:
            return max(score, 1)
        if score >= 0 and _are_numbered_names(numbers):
            return score + 1
        return score - len(numbers)


def _are_numbered_names(cells: list[tuple[Any, Counter[Any]]]) -> bool:
    """Whether numbers rise like wavelengths, years or pandas' 0, 1, 2, and unlike their columns."""
    values = [parse_number(cell, ".") for cell, _ in cells]
    numbers = [value for value in values if value is not None]
    if len(numbers) < max(2, len(cells)) or not all(a < b for a, b in pairwise(numbers)):
        return False
    if len(numbers) > 5 and numbers == list(range(len(numbers))):
        return True
    counts_up = len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers))
    n_unlike = 0
    for number, (cell, column) in zip(numbers, cells, strict=True):
        others = [parse_number(other, ".") for other in column if other != cell]
        known = [other for other in others if other is not None]
        if len(known) > 2 and column[cell] == 1:
            margin = max(known) - min(known)
            is_far = not min(known) - margin <= number <= max(known) + margin
            are_fractions = 2 * sum(other % 1 != 0 for other in known) > len(known)
            n_unlike += is_far or (counts_up and number % 1 == 0 and are_fractions)
    return n_unlike >= 0.7 * len(numbers)
