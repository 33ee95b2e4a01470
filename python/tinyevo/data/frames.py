"""Arrays, pandas frames and polars frames, seen alike: as names and columns of values.

Neither library is imported until one of its frames is at hand.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo._core import factorize, factorize_packed, floats_of
from tinyevo.data.cells import Kind, as_number, kind_of

_CELLS_CHEAP_TO_COPY = 250_000
_FEW_VALUES = 32


@dataclass(frozen=True)
class Values:
    """One column: numbers with NaN for missing or, with `distinct`, positions in that list.

    The position -1 is missing. The list may repeat a value, or hold one that no row has.

    `kind` is what the column's type declares. Text and Python objects declare nothing.
    """

    kind: Kind | None
    array: NDArray[Any]
    distinct: Sequence[Any] | None = None
    arrow: Sequence[Any] = ()
    """The same cells as consecutive Arrow arrays, if they came so."""

    def take(self, rows: NDArray[Any] | slice | None) -> "Values":
        return self if rows is None else Values(self.kind, self.array[rows], self.distinct)

    def factorized(self) -> "Values":
        if self.distinct is not None:
            return self
        distinct, positions = np.unique(self.array, return_inverse=True)
        if self.kind == "boolean":
            return Values(None, positions, [bool(v) if v == v else None for v in distinct])
        return Values(None, positions, distinct.tolist())

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows for each distinct value."""
        assert self.distinct is not None
        from_zero = np.add(self.array, 1, dtype=np.intp)
        return np.bincount(from_zero, minlength=len(self.distinct) + 1)[1:]

    def renumbered(self, codes: NDArray[Any], distinct: Sequence[Any]) -> "Values":
        """With each position looked up in `codes`, whose last entry is for a missing value."""
        new = Values(self.kind, codes.take(self.array), distinct)
        counts = np.bincount(codes[:-1].astype(np.intp) + 1, self.counts, len(distinct) + 1)
        vars(new)["counts"] = counts[1:].astype(np.intp)  # saves going through the rows again
        return new

    def objects(self) -> NDArray[np.object_]:
        assert self.distinct is not None
        return np.array([*self.distinct, None], dtype=object)[self.array]

    def map(self, convert: Callable[[Any], float]) -> NDArray[np.float64]:
        """Each row's converted value. Only a value that some row has can be at fault."""
        column = self.factorized()
        assert column.distinct is not None
        converted = np.full(len(column.distinct) + 1, np.nan)  # position -1 is missing
        # Counting pays only where it may spare many calls.
        positions: Sequence[int] = range(len(column.distinct))
        if len(positions) > _FEW_VALUES:
            positions = np.flatnonzero(column.counts).tolist()
        for position in positions:
            try:
                converted[position] = convert(column.distinct[position])
            except ValueError as error:
                if len(rows := np.flatnonzero(column.array == position)):
                    raise type(error)(f"{error} (row {rows[0]}, counting from 0)") from None
        return converted.take(column.array)


def library_of(X: Any) -> str | None:
    """The name of the library whose data frame this is, if any."""
    for library in ("pandas", "polars"):
        if isinstance(X, getattr(sys.modules.get(library), "DataFrame", ())):
            return library
    return None


def column_names(X: Any) -> list[str]:
    names = X.columns
    return names if type(names) is list else [str(name) for name in names.tolist()]


def plain_numbers(frame: Any) -> list[bool]:
    """For each column, whether it turns into an array of numbers as it is."""
    if library_of(frame) == "polars":
        return [dtype.is_float() for dtype in frame.dtypes]
    return [isinstance(d, np.dtype) and d.kind in "iuf" for d in frame.dtypes.tolist()]


def is_cheap_whole(frame: Any) -> bool:
    """Whether a frame of numbers is small, or seems to be one array and so needs no copy."""
    n_rows, n_columns = frame.shape
    if n_rows * n_columns <= _CELLS_CHEAP_TO_COPY:
        return True
    if library_of(frame) == "polars":
        return False
    first, last = (column_values(frame, position).array.base for position in (0, n_columns - 1))
    return first is last and getattr(first, "size", 0) >= n_rows * n_columns


def few_rows(frame: Any, are_numbers: bool) -> NDArray[Any]:
    """A small frame as one array, in whichever way its library is quickest at."""
    if library_of(frame) == "polars":  # its to_numpy would turn dates among numbers into counts
        return np.fromiter(chain.from_iterable(frame.rows()), dtype=object).reshape(frame.shape)
    if len(frame) == 1 and not are_numbers:
        return frame.iloc[0].to_numpy()[np.newaxis]
    return frame.to_numpy()


def as_table(X: Any) -> Any:
    """A frame as it is, and anything else as a two-dimensional array, copied only if it must be."""
    if library_of(X):
        return X
    if hasattr(X, "toarray") or hasattr(X, "todense"):
        raise ValueError("Sparse input is not supported: pass a dense array, as from X.toarray().")
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError("The rows of X differ in length.") from None
    if array.dtype.kind in "US" and isinstance(X, list | tuple):
        array = np.array(X, dtype=object)  # NumPy has turned the numbers into text
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if array.dtype.names:
        raise ValueError("A structured array is not supported: pass pandas.DataFrame(X).")
    if array.ndim != 2:
        found = f"a {array.ndim}D array of shape {array.shape}" if array.ndim else type(X).__name__
        raise ValueError(
            f"Expected 2D array or data frame, got {found} instead. Reshape your data with "
            "X.reshape(-1, 1) if it has one feature, or X.reshape(1, -1) if it is one row."
        )
    return array


def column_values(table: Any, position: int) -> Values:
    """One column of what `as_table` gave."""
    if isinstance(table, np.ndarray):
        return _from_numpy(table[:, position])
    if library_of(table) == "polars":
        return _from_polars(table.to_series(position))
    names = table.columns  # A lookup by name takes a third of the time of `iloc`.
    is_by_name = names.is_unique and type(name := names[position]) is str
    return series_values(table[name] if is_by_name else table.iloc[:, position])


def known_text(table: Any, names: Mapping[int, Sequence[str]]) -> dict[int, Values]:
    """Those of a polars frame's text columns, by position, that hold nothing but their `names`.

    Done together, and with the names known, they take a fraction of the time of `column_values`.
    """
    if library_of(table) != "polars" or not names:
        return {}
    import polars as pl

    dtypes = table.dtypes
    known = {i: list(dict.fromkeys([*names[i], ""])) for i in names if dtypes[i] == pl.String}
    codes = table.select(
        pl.nth(i).fill_null("").cast(pl.Enum(texts), strict=False).to_physical()
        for i, texts in known.items()
    )
    return {
        i: Values(None, series.to_numpy(), texts)
        for (i, texts), series in zip(known.items(), codes, strict=True)
        if not series.null_count()
    }


def _from_numpy(array: NDArray[Any]) -> Values:
    match array.dtype.kind:
        case "f" | "i" | "u":
            return Values("number", array)
        case "b":
            return Values("boolean", array)
        case "M":
            return Values("date", (array - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        case "m":
            return Values("number", array / np.timedelta64(1, "s"))
        case "c":
            raise ValueError("Complex data not supported")
        case "U":  # such an array can hold its numbers only as text
            with suppress(ValueError):
                return Values("number", np.array([as_number(value) for value in array.tolist()]))
        case "S":
            array = array.astype(str)
    return values_of_objects(array.astype(object, copy=False))


def values_of_objects(cells: list[Any] | NDArray[np.object_]) -> Values:
    if isinstance(cells, list):
        cells = np.fromiter(cells, dtype=object, count=len(cells))
    if (floats := floats_of(cells)) is not None:
        return Values("number", floats)
    if type(cells[0]) is int and set(map(type, integers := cells.tolist())) == {int}:
        numbers = np.array(integers)
        if numbers.dtype.kind != "O":
            return Values("number", numbers)
    try:
        return Values(None, *factorize(cells))
    except TypeError:
        return values_of_objects([str(v) if kind_of(v) == "category" else v for v in cells])


def series_values(series: Any) -> Values:
    """A pandas series."""
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(series.to_numpy())
    if isinstance(dtype, pd.CategoricalDtype):
        return Values("category", series.array.codes, dtype.categories.tolist())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_numpy(series.dt.tz_convert(None).to_numpy())
    if isinstance(dtype, pd.PeriodDtype):
        return _from_numpy(series.dt.to_timestamp().to_numpy())
    if dtype.kind in "biuf":
        exact = dtype.kind in "iu" and not series.hasnans
        numbers = series.to_numpy() if exact else series.to_numpy(np.float64, na_value=np.nan)
        return Values("boolean" if dtype.kind == "b" else "number", numbers)
    if not (isinstance(dtype, pd.StringDtype) and dtype.storage != "python"):
        return values_of_objects(np.asarray(series.array, dtype=object))
    return _from_arrow_text(series.array)


def _from_arrow_text(array: Any) -> Values:
    import pyarrow as pa

    texts = pa.array(array, pa.large_string())
    if texts.null_count:
        texts = texts.fill_null("")  # which is missing too
    chunks = getattr(texts, "chunks", [texts]) or [texts.combine_chunks()]
    positions, distinct = _factorize_chunks(chunks)
    return Values(None, positions, distinct.to_pylist(), chunks)


def _factorize_chunks(chunks: list[Any]) -> tuple[NDArray[np.integer[Any]], Any]:
    """Chunk by chunk, and then their distinct texts: joining the chunks takes longer than that."""
    import pyarrow as pa

    if len(chunks) == 1:
        positions, first_rows = factorize_packed(*packed(chunks[0]))
        return positions, chunks[0].take(first_rows)
    parts, texts = [], []
    for chunk in chunks:
        within, distinct = _factorize_chunks([chunk])
        parts.append(within.astype(np.min_scalar_type(len(distinct))))
        texts.append(distinct)
    among_all, distinct = _factorize_chunks([pa.concat_arrays(texts)])
    narrow = among_all.astype(np.min_scalar_type(-1 - len(distinct)))
    codes = np.split(narrow, np.cumsum([len(text) for text in texts[:-1]]))
    return np.concatenate(list(map(np.take, codes, parts))), distinct


def packed(texts: Any) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The bytes of an Arrow array of large strings, and where among them each starts."""
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int64)[texts.offset :][: len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8), offsets


def _from_polars(series: Any) -> Values:
    import polars as pl

    dtype = series.dtype
    if dtype == pl.Boolean:
        return Values("boolean", series.cast(pl.Float64).to_numpy())
    if dtype in (pl.Decimal, pl.Int128):
        return Values("number", series.cast(pl.Float64).to_numpy())
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return _from_numpy(series.to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        text = series.cast(pl.String)
        distinct = text.drop_nulls().unique()
        positions = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
        kind: Kind | None = None if dtype == pl.String else "category"
        return Values(kind, positions.to_numpy(), distinct.to_list())
    return values_of_objects(series.to_list())
