"""The integer program as plain data, and a twin of the C that runs it, equal bit for bit.

Values are int16: first the inputs, then one for each hidden step. A step adds
`(weight * value) >> 8` to its bias in int32 and shifts that sum into the format of its function.
The last steps give the classes' scores.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tinyevo.export.integer.formats import LARGEST, MISSING
from tinyevo.model.network import BELL_LIMIT, SIGMOID_LIMIT

Kind: TypeAlias = Literal["linear", "relu", "step", "tanh", "logistic", "sine", "square", "bell"]
"""A bell is 2^-(h² + the h² of the squares just before it): a gaussian neuron or a radial unit."""

_Integers: TypeAlias = NDArray[np.int64]

ONE = LARGEST
"""What the bounded functions give for 1."""
INDICATOR = 2**14
"""An indicator input that is on."""
ARGUMENT = 2**12
"""1 in the argument of tanh, square and bell."""
TURN = 2**15
"""2π in the argument of sine."""
FARTHEST = round(np.sqrt(BELL_LIMIT / np.log(2)) * ARGUMENT)
"""The argument past which a bell is held, and tanh has long been one."""
TANH_TAIL = 5 * ARGUMENT // 2
"""The argument past which tanh is flat enough for a quarter as many entries."""


def _curve(values: NDArray[np.float64]) -> _Integers:
    return np.rint(ONE * values).astype(np.int64)


# Each is read with 8 bits between two entries. A straight line between them is within 5e-4.
CURVES = {
    "tanh": _curve(np.tanh(np.r_[0:TANH_TAIL:256, TANH_TAIL : FARTHEST + 1024 : 1024] / ARGUMENT)),
    "sine": _curve(np.sin(np.arange(34) * np.pi / 64)),
    "bell": _curve(2 ** -(np.arange(17) / 16)),
}

# Outputs that differ by 1e-9 have one score, yet float tells them apart. The nudge that settles
# such a tie is half the logarithm of the distance from 0 or ±1, in the format of an argument. It
# is zero where float32 reaches the limit, negative below it and positive above it.
NUDGES = {
    "at_one": round(12 * np.log(2) * ARGUMENT),  # 1 + exp(-2h) rounds to 1
    "at_minus_one": round(13 * np.log(2) * ARGUMENT),  # 2 exp(2h) - 1 rounds to -1
    "tanh_lag": round(np.log(2) / 2 * ARGUMENT),  # tanh is twice as far from 1 as logistic
    "lowest": round(SIGMOID_LIMIT / 2 * ARGUMENT),
    "above_zero": round((BELL_LIMIT / 2 + 1) * ARGUMENT),
    "per_square": round(np.log(2) / 2 * ARGUMENT),
}


@dataclass(frozen=True)
class IntegerInput:
    """`x[column]` or, with a code, INDICATOR where `x[column]` equals it."""

    name: str
    column: int
    code: int | None
    fill: int


@dataclass(frozen=True)
class Step:
    kind: Kind
    bias: int
    sources: tuple[int, ...]
    weights: tuple[int, ...]
    shift: int

    def __post_init__(self) -> None:
        """Proves that the sum fits int32 at every link, whatever the values are."""
        reach = abs(self.bias) + sum((abs(weight) << 15 >> 8) + 1 for weight in self.weights)
        if reach >= 2**31 or any(abs(weight) > LARGEST for weight in self.weights):
            raise OverflowError(f"A {self.kind} step could reach {reach}")


@dataclass(frozen=True)
class Program:
    inputs: tuple[IntegerInput, ...]
    hidden: tuple[Step, ...]
    scores: tuple[Step, ...]

    @property
    def linear_scores(self) -> bool:
        """Whether the scores are sums as they stand."""
        return all(step.kind == "linear" and not step.shift for step in self.scores)

    @property
    def by_sign(self) -> bool:
        """Whether the sign of one sum chooses between two classes."""
        first, *others = self.scores
        return self.linear_scores and len(others) == 1 and not (first.bias or first.sources)

    @property
    def nudged(self) -> bool:
        """Whether scores can saturate, so that equal ones need a nudge."""
        return any(step.kind in ("tanh", "logistic", "bell") for step in self.scores)

    @property
    def relative(self) -> bool:
        """Whether the scores are in proportion to one layer of bells, as EMORBFN's are.

        The bells can then be scaled up together, and a row far from every centre keeps its class.
        """
        first_unit = len(self.inputs)
        return (
            self.linear_scores
            and {step.kind for step in self.hidden} - {"square"} == {"bell"}
            and all(source < first_unit for step in self.hidden for source in step.sources)
            and all(source >= first_unit for step in self.scores for source in step.sources)
            and not any(step.bias for step in self.scores)
        )

    def classify(self, x: NDArray[np.int16]) -> NDArray[np.intp]:
        """What the header's `predict` returns for each row."""
        values = [_read(source, x[:, source.column].astype(np.int64)) for source in self.inputs]
        hidden = _arguments(self.hidden, values, len(x))
        if self.relative:
            squares = np.array([h for _, h in hidden])
            shared_halvings = squares.min(axis=0) >> 24 << 24
            hidden = (("bell", h - shared_halvings) for h in squares)
        for kind, h in hidden:
            values.append(np.minimum(_transfer(kind, h), LARGEST))
        scores = _arguments(self.scores, values, len(x))
        return np.argmax([(_transfer(kind, h) << 32) + _nudge(kind, h) for kind, h in scores], 0)


def _arguments(
    steps: tuple[Step, ...], values: list[_Integers], n_rows: int
) -> Iterator[tuple[Kind, _Integers]]:
    """What each function is applied to, in turn, so that `values` may grow in between."""
    squares = zeros = np.zeros(n_rows, dtype=np.int64)
    for step in steps:
        h = zeros + step.bias
        for source, weight in zip(step.sources, step.weights, strict=True):
            h += weight * values[source] >> 8
        h = _shift(h, step.shift)
        if step.kind in ("square", "bell"):
            h = squares = np.minimum(squares + h**2, FARTHEST**2)
        if step.kind != "square":
            squares = zeros
            yield step.kind, h


def _read(source: IntegerInput, x: _Integers) -> _Integers:
    value = x if source.code is None else INDICATOR * (x == source.code)
    return np.where(x == MISSING, source.fill, value)


def _shift(h: _Integers, shift: int) -> _Integers:
    for _ in range(-shift):
        h = np.where(abs(h) < 2**30, 2 * h, h)
    return h >> max(shift, 0)


def _look_up(curve: str, at: _Integers) -> _Integers:
    left, right = CURVES[curve][at >> 8], CURVES[curve][(at >> 8) + 1]
    return left + ((right - left) * (at & 255) >> 8)


def _transfer(kind: Kind, h: _Integers) -> _Integers:
    match kind:
        case "relu":
            return np.maximum(h, 0)
        case "step":
            return ONE * (h >= 0)
        case "tanh":
            size = np.minimum(abs(h), FARTHEST)
            return np.sign(h) * _look_up("tanh", np.minimum(size, (size + 3 * TANH_TAIL) >> 2))
        case "logistic":
            return (ONE + _transfer("tanh", h)) >> 1
        case "sine":
            at = h % (TURN // 2)
            wave = _look_up("sine", np.minimum(at, TURN // 2 - at))
            return np.where(h & (TURN // 2), -wave, wave)
        case "bell":
            return _look_up("bell", (h >> 12) & 4095) >> (h >> 24)
    return h


def _nudge(kind: Kind, h: _Integers) -> _Integers:
    below_one = np.minimum(h - NUDGES["at_one"], 0)
    match kind:
        case "tanh":
            rising = np.where(below_one < 0, below_one - NUDGES["tanh_lag"], 0)
            return np.where(h > 0, rising, np.maximum(h + NUDGES["at_minus_one"], 0))
        case "logistic":
            falling = NUDGES["above_zero"] + np.maximum(h, -NUDGES["lowest"])
            return np.where(h > 0, below_one, falling)
        case "bell":
            falling = NUDGES["above_zero"] - ((h >> 16) * NUDGES["per_square"] >> 8)
            return np.where(h < ARGUMENT**2, -h, falling)
    return np.zeros_like(h)
