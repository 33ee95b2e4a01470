"""Reading a table for a fitted model. The model says what each column is; nothing is guessed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data import numerals
from tinyevo.data.cells import as_category
from tinyevo.data.encoding import CategoryColumn, Column, Encoding, IgnoredColumn
from tinyevo.data.formats import naming, open_data
from tinyevo.data.formats.source import Block, Source
from tinyevo.data.frames import Values
from tinyevo.data.messages import counted, listed, quoted
from tinyevo.data.options import ReadOptions, checked
from tinyevo.data.parsing import FileColumn
from tinyevo.data.spelling import Matcher, NameFinder

_SAVED_TYPES: dict[str, type] = {
    "columns": list,
    "missing": list,
    "date_styles": dict,
    "header": bool,
    **dict.fromkeys(("separator", "decimal", "encoding", "sheet", "target"), str),
}


@dataclass(frozen=True)
class Batch:
    """Some of a table's rows, in order.

    `X` has exactly the encoding's columns, with dates as seconds. `y` is None unless the target was
    asked for and is there; it holds the model's classes, None for no label, and the file's text
    for an unknown one. `notes` are for the user, and no later batch repeats one.
    """

    X: pd.DataFrame
    y: NDArray[Any] | None
    notes: tuple[str, ...]


def read_batches(
    source: str | PathLike[str],
    model_encoding: Encoding,
    decisions: Mapping[str, Any] | None = None,
    *,
    target: str | None = None,
    classes: Sequence[Any] = (),
    needed: Collection[int] | None = None,
    in_place: bool = False,
    **options: Unpack[ReadOptions],
) -> Iterator[Batch]:
    """A file or a built-in set, a few megabytes at a time.

    `decisions` are those of the `Dataset` that the model was fitted on. With `needed`, only those
    of the encoding's columns must be in the file, and only those are read. With `in_place`, a row
    of empty cells above the last row of data is a row of missing values, so that none moves up.
    """
    options, saved = checked(options), _checked_decisions(decisions)
    columns = model_encoding.columns
    wanted = [
        index
        for index, column in enumerate(columns)
        if not isinstance(column, IgnoredColumn) and (needed is None or index in needed)
    ]
    # A header is known by these names. Those of a table that had none, x0 and so on, do as well.
    expected = [columns[index].name for index in wanted]
    with naming(source):
        opened = open_data(source, options, expected, saved)
        if options.get("header") is None and _header_is_data(opened, model_encoding):
            opened = open_data(source, options | {"header": False}, expected, saved)
        reader = _Reader(opened, model_encoding, saved, options)
        reader.place(wanted, target)
        matcher, n_rows = Matcher(classes), 0
        blocks = opened.blocks(reader.text_positions(), reader.decimal)
        for block in reader.in_place(blocks) if in_place else blocks:
            if len(block.rows):
                n_rows += len(block.rows)
                yield reader.batch(block, matcher)
        if n_rows == 0:
            raise ValueError("The table has no rows of data.")


def read_rows(
    source: str | PathLike[str],
    model_encoding: Encoding,
    decisions: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> Batch:
    """The batches of `read_batches`, which takes the same arguments, joined."""
    batches = list(read_batches(source, model_encoding, decisions, **arguments))
    labels = [batch.y for batch in batches if batch.y is not None]
    return Batch(
        pd.concat([batch.X for batch in batches], ignore_index=True),
        np.concatenate(labels) if labels else None,
        tuple(note for batch in batches for note in batch.notes),
    )


def _header_is_data(source: Source, encoding: Encoding) -> bool:
    """In a few rows of words, only the model's categories can tell a header from a first row."""
    names = {column.name for column in encoding.columns}
    known = {
        text for c in encoding.columns if isinstance(c, CategoryColumn) for text in c.categories
    }
    known -= names
    n_known = sum(name in known for name in source.names)
    return source.separator is not None and 2 * n_known >= len(source.names)


def _checked_decisions(decisions: Any) -> dict[str, Any]:
    """They come from a model file, which anyone can edit."""
    if not isinstance(decisions, Mapping | None):
        raise ValueError(f"The model's notes on its table are damaged: {quoted(decisions)}.")
    saved = {
        key: value for key in _SAVED_TYPES if (value := (decisions or {}).get(key)) is not None
    }
    for key, value in saved.items():
        parts = value.values() if isinstance(value, dict) else value if type(value) is list else ()
        if not isinstance(value, _SAVED_TYPES[key]) or not all(type(p) is str for p in parts):
            raise ValueError(f"The model's note on its table's {key} is damaged: {quoted(value)}.")
    checked(
        ReadOptions(
            separator=saved.get("separator"),
            decimal=saved.get("decimal"),
            encoding=saved.get("encoding"),
        )
    )
    return saved


class _Reader:
    """Finds a model's columns in a file, and reads each block of them."""

    def __init__(
        self, source: Source, encoding: Encoding, saved: dict[str, Any], options: ReadOptions
    ) -> None:
        self.source, self.encoding, self.saved = source, encoding, saved
        self.missing = [*saved.get("missing", ()), *(options.get("missing") or ())]
        self.date_format = options.get("date_format")
        self.date_styles: dict[str, str | None] = dict(saved.get("date_styles", {}))
        self.decimal = options.get("decimal")
        self.positions: dict[int, int] = {}
        self.target: int | None = None
        self.notes: dict[object, str] = {}
        self.n_told = 0

    def place(self, wanted: list[int], target: str | None) -> None:
        names = self._names()
        finder = NameFinder(names)
        found = {index: finder.find(self.encoding.columns[index].name) for index in wanted}
        if absent := [self.encoding.columns[i].name for i, at in found.items() if at is None]:
            raise ValueError(
                f"The model needs {counted(len(absent), 'column')} that the table lacks: "
                f"{listed(absent, 20)}. The table has {listed(names, 20)}."
            )
        self.positions = {index: at for index, at in found.items() if at is not None}
        self.target = None if target is None else finder.find(target)
        if self.decimal is None and self.source.head:
            self.decimal = numerals.evident_decimal(
                self.source.head[position] for position in self._number_positions()
            )
        # The file's own cells come first, since it may have been saved in another region.
        if self.decimal is None and self.source.separator == self.saved.get("separator"):
            self.decimal = self.saved.get("decimal")

    def _names(self) -> list[str]:
        """The file's names or, where they are of no use, those its columns had in training."""
        names, own = self.source.column_names, [c.name for c in self.encoding.columns]
        had_names = self.encoding.named and self.saved.get("header", True)
        if self.source.has_header and (had_names or set(own) <= set(names)):
            return names
        trained = self.saved.get("columns", [*own, self.saved.get("target", "class")])
        unlabelled = [name for name in trained if name != self.saved.get("target")]
        for layout in (trained, unlabelled, own):
            if len(layout) == len(names):
                if had_names or self.source.has_header:
                    self.notes["order"] = f"Took the columns by position, as {listed(layout)}."
                return layout
        raise ValueError(
            f"The columns cannot be found by name, and there are {len(names):,} of them where the "
            f"model expects {len(unlabelled):,}, or {len(trained):,} with the label."
        )

    def _number_positions(self) -> list[int]:
        return [
            at for i, at in self.positions.items() if _kind(self.encoding.columns[i]) == "number"
        ]

    def text_positions(self) -> set[int]:
        text = {*self.positions.values(), self.target} - {*self._number_positions()}
        return {position for position in text if position is not None}

    def in_place(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The blocks with their blank rows put back, once a later row shows that data goes on."""
        blank, last = np.arange(0), np.arange(0)
        for block in blocks:
            blank = np.append(blank, block.blank)
            if len(block.rows) == 0:
                continue
            inside, blank = np.split(blank, [np.searchsorted(blank, block.rows[-1])])
            if len(inside):
                self.notes.setdefault(
                    "blank",
                    f"Row {inside[0]:,} is blank. Such rows are predicted with all values missing.",
                )
                block = _with_missing_rows(block, inside)
            rows, last = np.append(last, block.rows), block.rows[-1:]
            if len(before_gap := rows[:-1][np.diff(rows) > 1]):
                self.notes.setdefault(
                    "gap",
                    f"Row {before_gap[0] + 1:,} is an empty line or a comment. Such lines get no "
                    "prediction.",
                )
            yield block

    def batch(self, block: Block, classes: Matcher) -> Batch:
        if self.decimal is None:
            columns = (block.columns[position] for position in self._number_positions())
            self.decimal = numerals.evident_decimal(column.distinct or () for column in columns)
        cells = {
            index: self._read(column, self._column(column, block, self.positions[index]))
            if index in self.positions
            else np.full(len(block.rows), np.nan)
            for index, column in enumerate(self.encoding.columns)
        }
        X = pd.DataFrame(cells, copy=False)
        X.columns = pd.Index([column.name for column in self.encoding.columns])
        y = None
        if self.target is not None:
            labels = self._column(IgnoredColumn("target", "no input"), block, self.target)
            y = self._matched(labels, classes)[0].objects()
        self.notes.update((line, line) for line in self.source.skipped)
        notes = tuple(self.notes.values())[self.n_told :]
        self.n_told += len(notes)
        return Batch(X, y, notes)

    def _column(self, column: Column, block: Block, position: int) -> FileColumn:
        values, decimal = block.columns[position], self.decimal or "."
        categories = column.categories if isinstance(column, CategoryColumn) else ()
        return FileColumn.of(column.name, values, block.rows, self.missing, decimal, categories)

    def _read(self, column: Column, cells: FileColumn) -> Any:
        if isinstance(column, CategoryColumn):
            values, unknown = self._matched(cells, Matcher(column.categories))
            if unknown:
                self.notes.setdefault(
                    ("unknown", column.name),
                    f"Column {quoted(column.name)} has categories that were rare or absent in "
                    f"training, such as {listed(unknown, 3)}.",
                )
            return pd.Series(values.objects(), dtype=object)
        if _kind(column) == "boolean":
            return cells.booleans()
        if _kind(column) == "date":
            style = self.date_format or self.date_styles.get(column.name)
            seconds, self.date_styles[column.name] = cells.seconds(style)
            return seconds
        if self.decimal is None:
            cells.check_unambiguous(self.source.separator)
        return cells.numbers(self.decimal or ".").astype(np.float64, copy=False)

    def _matched(self, cells: FileColumn, known: Matcher) -> tuple[Values, list[str]]:
        """The column in the known spellings, and its cells that have none."""
        cells = cells.factorized()
        matched, unknown = [], []
        for cell in cells.cells:
            match = known.find(cell, self.decimal or ".")
            if match is None and not numerals.is_missing_number(cell):
                match = as_category(cell) or ""
                unknown.append(match)
            matched.append(match)
        return Values(None, cells.values.array, matched), unknown


def _with_missing_rows(block: Block, rows: NDArray[np.int64]) -> Block:
    at = np.searchsorted(block.rows, rows)
    columns = [
        Values(c.kind, np.insert(c.array.astype(np.float64), at, np.nan))
        if c.distinct is None
        else Values(c.kind, np.insert(c.array, at, -1), c.distinct)
        for c in block.columns
    ]
    return Block(columns, np.insert(block.rows, at, rows))


def _kind(column: Column) -> str:
    return getattr(column, "kind", "category")
