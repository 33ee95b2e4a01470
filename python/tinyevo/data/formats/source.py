"""What every format gives: names, and cells whose meaning is still to be decided."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.cells import Kind
from tinyevo.data.frames import Values
from tinyevo.data.spelling import tidy_all


@dataclass(frozen=True)
class Block:
    """Some rows. `rows` holds their numbers in the file, counting from 1.

    `blank` holds the numbers of the rows that were left out because all their cells are empty.
    """

    columns: list[Values]
    rows: NDArray[np.int64]
    blank: NDArray[np.int64] = field(default_factory=lambda: np.arange(0))


@dataclass
class Source:
    """An opened file. A column without a name has the name "".

    `blocks(as_text, decimal)` reads the rows from the start, and may be called again. Columns in
    `as_text` come as the file spells them; others come as numbers wherever they plainly are.
    """

    description: str
    names: list[str]
    blocks: Callable[[Collection[int], str | None], Iterator[Block]]
    has_header: bool = True
    head: Sequence[Sequence[Any]] = ()
    """The text of the first rows, column by column, where a format has only text."""
    separator: str | None = None
    sheet: str | None = None
    declared: dict[int, Kind] = field(default_factory=dict)
    target: int | None = None
    unused: Collection[int] = ()
    """Columns that the file itself says are no inputs."""
    skipped: list[str] = field(default_factory=list)
    """A line on each part of the file that is not data. Reading the blocks may add more."""

    @property
    def column_names(self) -> list[str]:
        """The names, with x0, x1, … by position for columns that have none."""
        return [name or f"x{position}" for position, name in enumerate(self.names)]


def tidied(values: Values) -> Values:
    if values.distinct is None:
        return values
    return Values(values.kind, values.array, tidy_all(values.distinct))


def joined(pieces: list[Values]) -> Values:
    """One column from its pieces, of which some may be numbers and others text."""
    if len(pieces) == 1:
        return pieces[0]
    if all(piece.distinct is None for piece in pieces):
        return Values(pieces[0].kind, np.concatenate([piece.array for piece in pieces]))
    distinct: list[Any] = []
    positions = []
    for piece in (piece.factorized() for piece in pieces):
        positions.append(
            np.where(piece.array < 0, -1, piece.array.astype(np.int32) + len(distinct))
        )
        distinct += piece.distinct or ()
    return Values(
        pieces[0].kind if pieces[0].distinct else None, np.concatenate(positions), distinct
    )
