"""Reading a table for a fitted model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Unpack

import pandas as pd
from numpy.typing import NDArray

from tinyevo.data.builtin import BUILTIN_NAMES, load_builtin
from tinyevo.data.encoding import Encoding
from tinyevo.data.options import ReadOptions
from tinyevo.data.reading import read_table


@dataclass(frozen=True)
class Batch:
    X: pd.DataFrame
    y: NDArray[Any] | None
    notes: tuple[str, ...]


def read_batches(
    source: str | PathLike[str], model_encoding: Encoding, /, *args: Any, **kwargs: Any
) -> Iterator[Batch]:
    yield read_rows(source, model_encoding, *args, **kwargs)


def read_rows(
    source: str | PathLike[str],
    model_encoding: Encoding,
    decisions: Mapping[str, Any] | None = None,
    *,
    target: str | None = None,
    classes: Sequence[Any] = (),
    needed: Collection[int] | None = None,
    **options: Unpack[ReadOptions],
) -> Batch:
    table = load_builtin(str(source)) if source in BUILTIN_NAMES else read_table(source, **options)
    y = table[target].to_numpy(dtype=object) if target in table else None
    return Batch(table[[column.name for column in model_encoding.columns]], y, ())
