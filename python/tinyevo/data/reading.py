"""Reading a table from a file, and deciding what each of its columns is."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data import identifiers
from tinyevo.data.cells import Kind, as_category
from tinyevo.data.dates import iso_seconds
from tinyevo.data.formats import naming, open_source
from tinyevo.data.formats.source import Source
from tinyevo.data.formats.texts import Texts
from tinyevo.data.frames import Values
from tinyevo.data.gathering import gather
from tinyevo.data.kinds import are_plainly_words, decide_kind, whole_if_possible
from tinyevo.data.messages import TableWarning, listed, quoted
from tinyevo.data.options import ReadOptions, checked
from tinyevo.data.parsing import FileColumn
from tinyevo.data.spelling import NameFinder, respellings

_ADORNMENT = re.compile(r"[%:$€£¥₹]\s*[-\d]|\d\s*[%$€£¥₹]")
_SAMPLE = 300
_OWN_TEXT = "nearly every row has its own text (--keep keeps it)"
_STRAY_ADVICE = (
    ". Correct the cell, or give --missing TEXT, --kind COLUMN=category or --drop COLUMN"
)


def read_table(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """The table in a CSV, TSV, Excel, ODS, Parquet, ARFF or KEEL file, which may be compressed.

    What the `ReadOptions` leave open is decided from the contents. A column left out, or a cell
    respelled, is told in a `TableWarning`. A file that is ambiguous or at fault raises a ValueError
    that names the row and the column.
    """
    options = checked(options)
    with naming(path):
        table = decide_table(open_source(path, options), options)
    for note in table.notes:
        warnings.warn(note, TableWarning, stacklevel=2)
    for name, kind in table.kinds.items():
        if kind == "category" and name not in table.given:
            table.columns[name] = _as_text(table.columns[name], table.arrow.get(name, ()))
    return table.frame()


def _as_text(cells: pd.Categorical, arrow: Sequence[Any]) -> Any:
    """Plain text, in which a user can write any value."""
    if not arrow or any(chunk.offset for chunk in arrow):
        return pd.Series(cells.categories.array.take(cells.codes, allow_fill=True), copy=False)
    import pyarrow as pa

    masks = np.split(cells.codes >= 0, np.cumsum([len(chunk) for chunk in arrow[:-1]], dtype=int))
    text = pa.chunked_array(
        pa.Array.from_buffers(c.type, len(c), [pa.array(is_known).buffers()[1], *c.buffers()[1:]])
        for c, is_known in zip(arrow, masks, strict=True)
    )
    return pd.Series(text, dtype=cells.categories.dtype, copy=False)


@dataclass
class Table:
    """A file's columns that were kept, and all that was decided about them."""

    source: Source
    rows: NDArray[np.int64]
    decimal: str | None
    given: Collection[str]
    """The columns whose kind the user gave."""
    columns: dict[str, Any] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    date_styles: dict[str, str] = field(default_factory=dict)
    adorned: set[str] = field(default_factory=set)
    """Columns of numbers that are written with a unit, such as 20%, $5 or 08:30."""
    arrow: dict[str, Sequence[Any]] = field(default_factory=dict)
    """Text columns as they were parsed, where nothing was respelled. It saves writing them anew."""
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, copy=False)

    def as_written(self, name: str) -> pd.Categorical:
        """A column of numbers in the file's own spelling, for which the file is read again."""
        position = self.source.column_names.index(name)
        values = gather(self.source, self.decimal, [position]).columns[position].factorized()
        known = np.where(np.isnan(self.columns[name]), -1, values.array)
        column = FileColumn.of(name, Values(None, known, values.distinct), self.rows, (), ".")
        return _read_text(column, self.notes, is_exact=False)


def decide_table(source: Source, options: ReadOptions, spared: Sequence[str] = ()) -> Table:
    """Reads every row. The `spared` columns, such as a target, are never left out."""
    names = source.column_names
    position_of = NameFinder(names).require
    given = {position_of(name): kind for name, kind in (options.get("kinds") or {}).items()}
    dropped = {position_of(name) for name in options.get("drop") or ()}
    kept = {position_of(name) for name in (*(options.get("keep") or ()), *spared)}
    if both := sorted(kept & dropped):
        raise ValueError(f"The column {quoted(names[both[0]])} is both dropped and needed.")
    _check_names(names, dropped)
    kinds: dict[int, Any] = source.declared | given
    as_text = [position for position, kind in kinds.items() if kind != "number"]
    gathered = gather(source, options.get("decimal"), as_text)

    table = Table(source, gathered.rows, gathered.decimal, {names[i] for i in given})
    missing, decimal = options.get("missing") or (), gathered.decimal or "."
    gathered.columns.reverse()
    for position, name in enumerate(names):
        values = gathered.columns.pop()
        if position in dropped:
            table.left_out[name] = "as asked"
            continue
        if position in source.unused and position not in kept:
            _leave_out(table, name, "the file declares it no input, or it holds lists")
            continue
        is_needed = position in kept or position in given or position == source.target
        if not (missing or options.get("date_format") or position in kinds):
            if not is_needed and _plainly_names_rows(values):
                _leave_out(table, name, _OWN_TEXT)
                continue
            values = _plain_dates(values) or values
        column = FileColumn.of(name, values, gathered.rows, missing, decimal)
        if not is_needed and not source.names[position] and _is_empty(column):
            continue
        kind = kinds.get(position) or decide_kind(column)
        if not is_needed and position not in kinds and kind == "category" and _names_rows(column):
            _leave_out(table, name, _OWN_TEXT)
            continue
        cells = _read_column(table, column, kind, options, is_exact=position in kinds)
        if kind == "number" and _numbers_rows(source.names[position], cells, not table.kinds):
            if not is_needed:
                _leave_out(table, name, "it numbers the rows (--keep keeps it)")
                continue
            if name not in spared:
                cells = cells.astype(np.float64)  # or fitting would leave it out
        table.columns[name], table.kinds[name] = cells, kind
        if kind == "category" and len(cells.categories) == len(column.cells):
            table.arrow[name] = values.arrow
    if not table.columns:
        raise ValueError(" ".join(["No column is left.", *table.notes]))
    _check_header_is_not_repeated(table)
    table.notes += [line for line in source.skipped if "above the table" not in line]
    return table


def _check_names(names: list[str], dropped: set[int]) -> None:
    first_use: dict[str, int] = {}
    for position, name in enumerate(names):
        if position not in dropped and first_use.setdefault(name, position) != position:
            raise ValueError(
                f"Columns {first_use[name] + 1} and {position + 1} are both named {quoted(name)}. "
                "Rename one or, if that row is no header, give --header ROW or --no-header."
            )


def _check_header_is_not_repeated(table: Table) -> None:
    """Files joined end to end. With a column of numbers, its name is a stray word already."""
    if len(table.kinds) > 1 and set(table.kinds.values()) == {"category"}:
        repeats = np.ones(len(table.rows), dtype=bool)
        for name, cells in table.columns.items():
            repeats &= cells == name
            if not repeats.any():
                return
        raise ValueError(f"Row {table.rows[np.argmax(repeats)]:,} repeats the header.")


def _leave_out(table: Table, name: str, reason: str) -> None:
    table.left_out[name] = reason
    table.notes.append(f"Left out {quoted(name)}: {reason}.")


def _is_empty(column: FileColumn) -> bool:
    if column.values.distinct is None:
        return bool(np.isnan(column.values.array).all())
    return not column.cells


def _names_rows(column: FileColumn) -> bool:
    return identifiers.nearly_all_differ(len(column.cells), len(column.rows))


def _whole_texts(values: Values) -> Texts | None:
    """A long column's varied text, on which the next two functions save going cell by cell."""
    texts = values.distinct
    return texts if isinstance(texts, Texts) and len(values.array) == len(texts) > _SAMPLE else None


def _plainly_names_rows(values: Values) -> bool:
    if (texts := _whole_texts(values)) is None or not are_plainly_words(texts[:_SAMPLE]):
        return False
    return identifiers.nearly_all_differ(texts.fewest_distinct(), len(texts))


def _plain_dates(values: Values) -> Values | None:
    if (texts := _whole_texts(values)) is None or np.isnan(iso_seconds(texts[:_SAMPLE])).all():
        return None
    return None if (seconds := texts.iso_seconds()) is None else Values("date", seconds)


def _numbers_rows(name: str, numbers: NDArray[Any], is_first: bool) -> bool:
    if not name and not is_first:
        name = "x"  # only a first column without a name is an index
    return identifiers.counts_rows(name, numbers, is_first) or identifiers.is_named_identifier(
        name, numbers
    )


def _read_column(
    table: Table, column: FileColumn, kind: Kind, options: ReadOptions, is_exact: bool
) -> Any:
    match kind:
        case "number":
            if table.decimal is None:
                column.check_unambiguous(table.source.separator)
            if any(isinstance(c, str) and _ADORNMENT.search(c) for c in column.cells[:_SAMPLE]):
                table.adorned.add(column.name)
            numbers = whole_if_possible(column.numbers(table.decimal or ".", _STRAY_ADVICE))
            return np.require(numbers, requirements="W")  # Parquet lends read-only memory
        case "boolean":
            truths = column.booleans()
            return pd.array(truths, dtype="boolean") if np.isnan(truths).any() else truths == 1
        case "date":
            seconds, style = column.seconds(options.get("date_format"), _STRAY_ADVICE)
            if style:
                table.date_styles[column.name] = style
            return as_dates(seconds)
    return _read_text(column.factorized(), table.notes, is_exact)


def as_dates(seconds: NDArray[Any]) -> NDArray[Any]:
    return np.rint(seconds * 1e6).astype("datetime64[us]")


def _read_text(column: FileColumn, notes: list[str], is_exact: bool) -> pd.Categorical:
    texts = [as_category(cell) or "" for cell in column.cells]
    rows_of: Counter[str] = Counter()
    for text, count in zip(texts, column.values.counts.tolist(), strict=True):
        rows_of[text] += count
    usual, apart = ({}, []) if is_exact else respellings(rows_of)
    if usual:
        notes.append(
            f"In column {quoted(column.name)}, read {listed(list(usual), 4)} as "
            f"{listed(list(usual.values()), 4)}: they differ only in case or spacing "
            "(--kind COLUMN=category keeps them apart)."
        )
    if apart:
        notes.append(
            f"In column {quoted(column.name)}, short codes that differ only in case or spacing "
            f"stay apart, such as {listed(apart[0])}."
        )
    spelled = pd.Categorical([*(usual.get(text, text) for text in texts), None])
    return spelled.take(column.values.array)
