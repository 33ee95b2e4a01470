"""A quick look at all of a long file, to see whether pandas can be left to read it as it lies."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tinyevo.data import limits
from tinyevo.data.formats.text import count_byte

PART_BYTES = 1 << 18  # stays in the cache, and the allocator reuses its memory

_Part: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class Survey:
    n_rows: int
    is_padded: bool
    """Whether spaces after separators must be skipped, which slows pandas down."""
    last_lines: bytes


def survey(path: Path, separator: str, width: int, start: int, pool: Executor) -> Survey | None:
    """None unless the lines from index `start` on are UTF-8, with the separators of full rows."""
    parts = list(pairwise(_line_starts(path, start)))
    if not parts:
        return None
    n_rows, is_padded = 0, _has_space_after(_read(path, parts[0]), separator)
    for found in pool.map(partial(_count_rows, path, separator, width, parts[-1]), parts):
        if found is None:
            return None
        n_rows, is_padded = n_rows + found[0], is_padded or found[1]
        limits.check_shape(n_rows, width)
    last = b"".join(_read(path, part) for part in parts[-2:])
    return Survey(n_rows, is_padded, b"\n".join(last.splitlines()) + b"\n")


def _line_starts(path: Path, start: int) -> list[int]:
    """Where the line of index `start` begins, then one in each part, and where the text ends."""
    with path.open("rb") as file:
        end = file.seek(max(path.stat().st_size - PART_BYTES, 0)) + len(file.read().rstrip(b"\r\n"))
        file.seek(0)
        starts = [sum(len(file.readline(limits.MAX_LINE_BYTES)) for _ in range(start))]
        while starts[-1] < end:
            middle = file.seek(starts[-1] + PART_BYTES)
            starts.append(min(middle + len(file.readline(limits.MAX_LINE_BYTES)), end))
    return starts


def _read(path: Path, part: _Part) -> bytes:
    with path.open("rb") as file:
        return file.read(part[1] - file.seek(part[0]))


def _count_rows(
    path: Path, separator: str, width: int, last: _Part, part: _Part
) -> tuple[int, bool] | None:
    """The number of rows, and whether a quote may stand after a space."""
    lines = _read(path, part)
    n_rows = count_byte(lines, "\n") + (part == last)
    if count_byte(lines, separator) != n_rows * (width - 1) or b"\0" in lines or b"\x1a" in lines:
        return None
    try:
        lines.decode()
    except UnicodeError:
        return None
    return n_rows, b'"' in lines and _has_space_after(lines, separator)


def _has_space_after(lines: bytes, separator: str) -> bool:
    """Six times as fast as `in`, which is slow where the first byte is common."""
    codes = np.frombuffer(lines, np.uint8)
    return bool(((codes[:-1] == ord(separator)) & (codes[1:] == ord(" "))).any())
