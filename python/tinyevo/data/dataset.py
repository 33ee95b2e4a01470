"""A table made ready for fitting: inputs, labels, and an account of what was decided."""

from dataclasses import dataclass
from datetime import time
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data import identifiers, limits
from tinyevo.data.builtin import BUILTIN_NAMES
from tinyevo.data.cells import MISSING_MARKS
from tinyevo.data.encoding import KINDS_ATTRIBUTE, UNITS, NumberKind
from tinyevo.data.formats import naming, open_data
from tinyevo.data.kinds import FEW_LEVELS, whole_if_possible
from tinyevo.data.messages import counted, listed, quoted
from tinyevo.data.numerals import could_be_number, is_plain
from tinyevo.data.options import ReadOptions, checked
from tinyevo.data.reading import Table, decide_table
from tinyevo.data.schema import left_out_lines, unusable_columns
from tinyevo.data.spelling import NameFinder

_KIND_TITLES = {
    "number": "Numbers",
    "category": "Categories",
    "boolean": "Booleans",
    "date": "Dates",
}
# Whole numbers with more values than this, and few rows for each, are a quantity.
_MOST_THIN_CLASSES = 20
_FEWEST_ROWS_A_CLASS = 5
_MOST_NUMBERED_CLASSES = 100
_HOUR = 3600


@dataclass(frozen=True)
class Dataset:
    """`lines` tell the user what was decided. `decisions` is JSON, to be saved with the model."""

    X: pd.DataFrame
    y: NDArray[Any]
    target: str
    groups: NDArray[np.intp] | None
    lines: tuple[str, ...]
    decisions: dict[str, Any]
    file: Path | None = None


def load_dataset(
    source: str | PathLike[str],
    target: str | None = None,
    *,
    group: str | None = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """A file or a built-in set, without the rows that have no label.

    The target is by default the one that the file declares, else its last column. The `group`
    column becomes `groups`, and is no input.
    """
    options = checked(options)
    with naming(source):
        opened = open_data(source, options)
        names = opened.column_names
        target, group = (
            None if name is None else names[NameFinder(names).require(name)]
            for name in (target, group)
        )
        table = decide_table(opened, options, [name for name in (target, group) if name])
        target = target or _default_target(table, group)
        if target == group:
            raise ValueError(f"The column {quoted(target)} cannot be both target and group.")
        inputs = [name for name in table.columns if name not in (target, group)]
        if not inputs:
            raise ValueError(
                " ".join([f"There is no column but the target {quoted(target)}.", *table.notes])
            )
        if _are_written_levels(table, target):
            table.columns[target], table.kinds[target] = table.as_written(target), "category"
        frame = table.frame()
        labelled = frame[target].notna().to_numpy()
        if not labelled.all():
            frame = frame[labelled].reset_index(drop=True)
        y = _labels(frame[target], target, table.rows[labelled])
        X = frame[inputs]
        unusable = unusable_columns(X)
        X.attrs[KINDS_ATTRIBUTE] = converted = _converted_columns(table, inputs)
    groups = None if group is None else _groups(frame[group])
    lines = _describe(str(source), table, [n for n in inputs if n not in unusable], target, y)
    for kind, unit in UNITS.items():
        if of_kind := [name for name in inputs if converted.get(name) == kind]:
            lines.append(f"Read as {unit}: {listed(of_kind, 20)}")
    lines += left_out_lines(unusable.items())
    if not labelled.all():
        first = table.rows[np.argmin(labelled)]
        unlabelled = counted(len(labelled) - len(y), "row")
        lines.append(f"Left out {unlabelled} without a label; the first is row {first:,}.")
    if groups is not None:
        lines.append(f"Groups: {quoted(group)}, {counted(groups.max() + 1, 'group')}")
    decisions = _decisions(table, options, target, group)
    is_builtin = isinstance(source, str) and source in BUILTIN_NAMES
    file = None if is_builtin else Path(source).expanduser().resolve()
    return Dataset(X, y, target, groups, tuple(lines), decisions, file)


def _converted_columns(table: Table, inputs: list[str]) -> dict[str, NumberKind]:
    """The percentages and times of day, each known by the first of its cells that tells."""
    source, names = table.source, table.source.column_names
    unknown = {names.index(name) for name in inputs if name in table.adorned}
    if not source.head:  # The format has types, and its times of day have no sign.
        numbers = (name for name in inputs if table.kinds[name] == "number")
        unknown |= {names.index(n) for n in numbers if _could_be_times(table.columns[n])}
    blocks = source.blocks({*unknown}, table.decimal)
    parts = chain(filter(None, [source.head]), ([c.distinct for c in b.columns] for b in blocks))
    kinds: dict[str, NumberKind] = {}
    while unknown and (columns := next(parts, None)):
        for position in sorted(unknown):
            sign = next(filter(_tells_unit, columns[position] or ()), None)
            if sign is not None or names[position] not in table.adorned:
                unknown.remove(position)
            if "%" in str(sign) or ":" in str(sign):
                kinds[names[position]] = "percentage" if "%" in str(sign) else "time"
    return kinds


def _could_be_times(seconds: NDArray[Any]) -> bool:
    """This saves reading most files again."""
    return bool(_HOUR <= np.fmax.reduce(seconds) < 24 * _HOUR)


def _tells_unit(cell: Any) -> bool:
    if isinstance(cell, str):
        return could_be_number(cell) and not is_plain(cell)
    return isinstance(cell, time)


def _default_target(table: Table, group: str | None) -> str:
    source = table.source
    if source.target is not None and source.column_names[source.target] in table.columns:
        return source.column_names[source.target]
    return [name for name in table.columns if name != group or len(table.columns) == 1][-1]


def _are_written_levels(table: Table, target: str) -> bool:
    """Whether a few repeated numbers, such as 1.10 or 20%, would lose their spelling as labels."""
    if table.kinds[target] != "number" or target in table.given:
        return False
    counts = pd.Series(table.columns[target]).value_counts()
    if not 0 < len(counts) <= FEW_LEVELS:
        return False
    if counts.min() == 1 and counts.mean() < _FEWEST_ROWS_A_CLASS:
        return False
    return bool((counts.index.to_numpy() % 1).any()) or target in table.adorned


def _labels(column: pd.Series, target: str, rows: NDArray[np.int64]) -> NDArray[Any]:
    def refusal(reason: str) -> ValueError:
        return ValueError(f"The target {quoted(target)} {reason}. Choose another with --target.")

    if len(column) == 0:
        raise refusal("is empty")
    if column.dtype.kind == "M":
        raise refusal("holds dates, not classes")
    n_classes = column.nunique()
    if column.dtype.kind == "b":
        labels = column.to_numpy(dtype=bool)
    elif column.dtype.kind in "iuf":
        labels = whole_if_possible(column.to_numpy())
        if reason := _why_continuous(labels, n_classes, rows):
            raise refusal(
                f"looks continuous: {reason}. tinyevo classifies; if these are classes, give "
                "--kind COLUMN=category"
            )
    else:
        labels = _integers_if_all_are(column)
        if identifiers.nearly_all_differ(n_classes, len(column)):
            raise refusal(f"has {n_classes:,} different values in {len(column):,} rows")
    if n_classes > limits.MAX_CLASSES:
        raise refusal(f"has {n_classes:,} classes; the limit is {limits.MAX_CLASSES:,}")
    if n_classes == 1:
        raise refusal(f"has only one class, {quoted(labels[0])}")
    return labels


def _why_continuous(labels: NDArray[Any], n_classes: int, rows: NDArray[np.int64]) -> str | None:
    if labels.dtype.kind == "f":
        at = np.argmax(labels != np.rint(labels))
        return (
            f"it has {n_classes:,} different numbers, such as {labels[at]:.15g} in row {rows[at]:,}"
        )
    is_thin = len(labels) < _FEWEST_ROWS_A_CLASS * n_classes
    has_gaps = int(labels.max()) - int(labels.min()) >= n_classes
    counts = np.unique(labels, return_counts=True)[1]
    has_tail = has_gaps and counts.min() == 1
    if (
        identifiers.nearly_all_differ(n_classes, len(labels))
        or (n_classes > _MOST_THIN_CLASSES and (is_thin or has_tail))
        or (n_classes > _MOST_NUMBERED_CLASSES and has_gaps)
    ):
        return f"it has {n_classes:,} different numbers in {len(labels):,} rows"
    return None


def _integers_if_all_are(column: pd.Series) -> NDArray[Any]:
    """ARFF's classes {0, 1} are then those of the same table in CSV. "01" stays text."""
    codes, distinct = pd.factorize(column)
    classes = np.array(distinct.tolist(), dtype=object)
    if pd.Series(classes).str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        classes = classes.astype(np.int64)
    return classes[codes]


def _groups(column: pd.Series) -> NDArray[np.intp]:
    """A row without a group is related to no other."""
    codes = pd.factorize(column)[0]
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def _describe(name: str, table: Table, inputs: list[str], target: str, y: Any) -> list[str]:
    source = table.source
    how = [source.description]
    how += ["decimal comma"] * (table.decimal == ",")
    how += ["no header"] * (not source.has_header)
    classes = sorted(pd.unique(y).tolist())
    lines = [
        f"Read {name}: {', '.join(how)}; {counted(len(table.rows), 'row')}",
        *(line for line in source.skipped if line not in table.notes),
        f"Target: {quoted(target)}, with {len(classes):,} classes: {listed(classes)}",
    ]
    for kind, title in _KIND_TITLES.items():
        if of_kind := [name for name in inputs if table.kinds[name] == kind]:
            lines.append(f"{title}: {listed(of_kind, 20)}")
    lines += [f"Dates in {quoted(name)}: {style}" for name, style in table.date_styles.items()]
    if asked := [name for name, reason in table.left_out.items() if reason == "as asked"]:
        lines.append(f"Left out {listed(asked)}, as asked.")
    if doubtful := [c for c in classes if isinstance(c, str) and c.lower() in MISSING_MARKS]:
        count = "counts as a class" if len(doubtful) == 1 else "count as classes"
        lines.append(f"{listed(doubtful)} {count}; --missing TEXT leaves such rows out.")
    return lines + table.notes


def _decisions(
    table: Table, options: ReadOptions, target: str, group: str | None
) -> dict[str, Any]:
    source = table.source
    return {
        "columns": source.column_names,
        "header": source.has_header,
        "separator": source.separator,
        "decimal": table.decimal,
        "encoding": options.get("encoding"),
        "sheet": source.sheet,
        "missing": list(options.get("missing") or ()),
        "kinds": table.kinds,
        "date_styles": table.date_styles,
        "left_out": table.left_out,
        "target": target,
        "group": group,
    }
