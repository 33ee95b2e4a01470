"""CSV and its relatives: finding the separator and the table in a text file."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from itertools import islice

from tinyevo.data import limits
from tinyevo.data.formats import layout
from tinyevo.data.formats.records import Records, records_of, squeezed
from tinyevo.data.formats.source import Source
from tinyevo.data.formats.text import TextFile
from tinyevo.data.numerals import could_be_number
from tinyevo.data.options import SEPARATOR_NAMES, ReadOptions
from tinyevo.data.spelling import tidy_all

_EXCEL_HINT = re.compile(r'"?sep=([^\w"])"?\n')
_SAMPLE_ROWS = 60
_SAMPLE_CELLS = 30
_MARKUP = re.compile(r'\s*+(?:<[?!]|<html|<table|\[?\s*+\{\s*+"|\[\s*+\[|%PDF)', re.IGNORECASE)
_SPACED_NUMBERS = re.compile(r"[-+\d.]+ +[-+]?[\d.]+(?: |$)")
_CONTROL = re.compile("[\x02-\x08\x0e-\x19]")


def open_delimited(
    file: TextFile, head: str, options: ReadOptions, expected: Collection[str], usual: str | None
) -> Source:
    if _MARKUP.match(head) or len(_CONTROL.findall(head[:2000])) > len(head[:2000]) / 20:
        raise ValueError(
            "This is no table that tinyevo reads: CSV or TSV, Excel, ODS, Parquet, ARFF or KEEL."
        )
    hint = _EXCEL_HINT.match(head)
    if hint:
        head = "\n" + head[hint.end() :]
    separator = options.get("separator") or (
        hint[1] if hint else _find_separator(head, expected, usual)
    )
    rows = head_rows(head, separator, layout.HEAD_ROWS)
    width = layout.usual_width(rows or [[]])
    limits.check_shape(1, width)
    found = layout.find_layout(rows, options.get("header"), expected)
    columns = columns_of(rows[found.start :], len(found.names))
    records = Records(file, separator, len(found.names), found.start, columns, found.skipped)
    return Source(
        f"{SEPARATOR_NAMES.get(separator, repr(separator))}-separated text",
        found.names,
        records.blocks,
        found.has_header,
        head=columns,
        separator=separator,
        skipped=found.skipped,
    )


def head_rows(text: str, separator: str, most: int) -> list[list[str]]:
    """The first rows, fewer if they are wide. Faults in them are left for the full reading."""
    rows: list[list[str]] = []
    lines = (line[0] for line in re.finditer(".*\n", text))
    with suppress(csv.Error):
        for row in records_of(map(partial(squeezed, separator=separator), lines), separator):
            rows.append(tidy_all(row))
            if len(rows) >= min(most, layout.head_size(len(row))) or len(row) > limits.MAX_COLUMNS:
                break
    return rows


def columns_of(rows: list[list[str]], width: int) -> list[tuple[str, ...]]:
    return list(zip(*(row[:width] for row in rows if len(row) >= width), strict=True))


def _find_separator(head: str, expected: Collection[str], usual: str | None) -> str:
    ranks = {}
    for separator in dict.fromkeys([usual or "\t", *SEPARATOR_NAMES]):
        if separator in head or separator in (",", usual):
            rows = head_rows(head, separator, layout.MOST_TITLE_ROWS + _SAMPLE_ROWS)
            ranks[separator] = (*_name_fit(rows, expected), round(_fit(rows, separator), 6))
    return max(ranks, key=ranks.__getitem__)


def _name_fit(rows: list[list[str]], expected: Collection[str]) -> tuple[int, bool]:
    """How many of a model's names a row has, and whether that row is as long as the others."""
    n_names, at = layout.named_row(rows, expected)
    if 2 * n_names <= len(set(expected)):
        return 0, False
    return n_names, len(rows[at]) == layout.usual_width(rows)


def _fit(rows: list[list[str]], separator: str) -> float:
    """High where rows are equally long, and cells are numbers or hold no other separator."""
    rows = [row for row in rows if layout.filled(row) and not layout.is_comment(row)]
    rows = rows[-_SAMPLE_ROWS:]
    width = layout.usual_width(rows) if rows else 0
    if width < 2:
        return -1.0
    others = set(SEPARATOR_NAMES) - {separator, " "}
    cells = [cell for row in rows for cell in islice(layout.filled(row), _SAMPLE_CELLS)]
    words = [cell for cell in cells if not could_be_number(cell)]
    unsplit = sum(not others.isdisjoint(w) or bool(_SPACED_NUMBERS.match(w)) for w in words)
    even = sum(len(row) == width for row in rows) / len(rows)
    return even - (len(words) / 2 + unsplit) / len(cells) - 0.25 * (separator == " ")
