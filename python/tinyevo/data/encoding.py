"""How a table's columns become a network's inputs. Plain data, saved with every model."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tinyevo import _core

Raw: TypeAlias = NDArray[np.float64] | NDArray[np.float32]

INPUT_LIMIT = 1e6
"""Inputs are held within ± this, so that no row, however far away, overflows a network."""


@dataclass(frozen=True)
class NumberColumn:
    """A column that gives one input. A date's raw value is seconds since 1970, a boolean's 0 or 1."""

    name: str
    shift: float
    scale: float
    fill: float
    low: float
    high: float
    kind: Literal["number", "boolean", "date"] = "number"


@dataclass(frozen=True)
class CategoryColumn:
    """A column whose raw value is an index into `categories`, -1 for any other, NaN if missing.

    Each entry of `indicators` gives one input, which is 1 for that code before it is shifted and
    scaled.
    """

    name: str
    categories: tuple[str, ...]
    indicators: tuple["Indicator", ...]


@dataclass(frozen=True)
class Indicator:
    code: int
    shift: float
    scale: float
    fill: float


@dataclass(frozen=True)
class IgnoredColumn:
    """A column that keeps its place among the raw values but gives no input."""

    name: str
    reason: str


Column: TypeAlias = NumberColumn | CategoryColumn | IgnoredColumn


@dataclass(frozen=True)
class Input:
    """One input of a network: `(value - shift) / scale`.

    The value is `raw[column]` or, with a code, `raw[column] == code`. A missing one is `fill`.
    `low` and `high` are the value's range in the training rows.
    """

    name: str
    column: int
    code: int | None
    shift: float
    scale: float
    fill: float
    low: float
    high: float


@dataclass(frozen=True)
class Encoding:
    """The columns in table order. `named` is false for an array, whose names are x0, x1, …"""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        inputs = []
        for index, c in enumerate(self.columns):
            if isinstance(c, NumberColumn):
                inputs.append(Input(c.name, index, None, c.shift, c.scale, c.fill, c.low, c.high))
            elif isinstance(c, CategoryColumn):
                for i in c.indicators:
                    name = f"{c.name}={c.categories[i.code]}"
                    inputs.append(Input(name, index, i.code, i.shift, i.scale, i.fill, 0.0, 1.0))
        return tuple(inputs)

    @cached_property
    def encoder(self) -> _core.Encoder:
        specs = [(i.column, i.code, i.shift, i.scale, i.fill) for i in self.inputs]
        return _core.Encoder(len(self.columns), specs)

    def raw(self, X: Any) -> Raw:
        """The raw values of an array or a frame, one column for each of `columns`."""
        return np.asarray(X, dtype=np.float64)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
