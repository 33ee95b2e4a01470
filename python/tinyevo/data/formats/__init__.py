"""File formats. Each gives names and cells; what the cells mean is decided elsewhere, for all."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tinyevo.data.builtin import BUILTIN_NAMES, DESCRIPTIONS, load_builtin
from tinyevo.data.formats.arff import is_arff, open_arff
from tinyevo.data.formats.delimited import open_delimited
from tinyevo.data.formats.parquet import open_parquet
from tinyevo.data.formats.source import Block, Source
from tinyevo.data.formats.text import TextFile
from tinyevo.data.frames import column_names, column_values
from tinyevo.data.options import ReadOptions

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_data(
    source: str | PathLike[str],
    options: ReadOptions,
    expected: Collection[str] = (),
    saved: Mapping[str, Any] | None = None,
) -> Source:
    """Opens a built-in set by its name, and anything else as a file. Write ./iris for that file."""
    if isinstance(source, str) and source in BUILTIN_NAMES:
        frame = load_builtin(source)
        columns = [column_values(frame, position) for position in range(frame.shape[1])]
        block = Block(columns, np.arange(1, len(frame) + 1))
        return Source(DESCRIPTIONS[source], column_names(frame), lambda *_: iter([block]))
    if not Path(source).expanduser().exists():
        raise FileNotFoundError(
            f"There is no file {str(source)!r}, and no built-in set of that name "
            f"({', '.join(BUILTIN_NAMES)})."
        )
    return open_source(source, options, expected, saved)


def open_source(
    path: str | PathLike[str],
    options: ReadOptions,
    expected: Collection[str] = (),
    saved: Mapping[str, Any] | None = None,
) -> Source:
    """Opens a file by its contents, whatever its extension.

    For prediction, `expected` are the model's column names and `saved` its decisions.
    """
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        raise ValueError("This is a folder, a pipe or a device, not a file.")
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith(_WORKBOOK_STARTS):
        from tinyevo.data.formats.sheets import open_workbook

        return open_workbook(path, options, expected, (saved or {}).get("sheet"))
    if options.get("sheet") is not None:
        raise ValueError("A sheet was asked for, but this is no workbook.")
    if start == b"PAR1\x15":
        return open_parquet(path, streaming=saved is not None)
    code_page = (saved or {}).get("encoding") or "cp1252"
    text = TextFile(path, options.get("encoding"), code_page, streaming=saved is not None)
    head = text.head()
    if is_arff(head):
        source = open_arff(text, head)
    else:
        source = open_delimited(text, head, options, expected, (saved or {}).get("separator"))
    if text.encoding not in (None, "utf_8"):
        source.description += f" in {text.encoding}"
    return source


@contextmanager
def naming(path: str | PathLike[str]) -> Iterator[None]:
    """Starts the message of any ValueError with the file's name."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
