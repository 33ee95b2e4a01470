"""The equations that every notation prints, with the scaling of the inputs undone."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from tinyevo.data.encoding import NumberColumn
from tinyevo.model.formulas.circuit import Bell, Cell, Circuit
from tinyevo.model.network import Label, Network

DIGITS = 6
MAX_DIGITS = 17

# A column this many spreads from zero is written `column - origin`. Otherwise its term and the
# constant would be two long numbers that nearly cancel.
_FAR_FROM_ZERO = 50


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class IsCategory:
    """1 if the column holds the category, else 0."""

    name: str
    category: str


@dataclass(frozen=True)
class Hidden:
    name: str


@dataclass(frozen=True)
class Score:
    label: Label


Variable: TypeAlias = Column | IsCategory | Hidden | Score


@dataclass(frozen=True)
class Offset:
    """variable - origin"""

    variable: Variable
    origin: float


@dataclass(frozen=True)
class Distance:
    """((variable - centre) / width)²"""

    variable: Variable
    centre: float
    width: float


Factor: TypeAlias = Variable | Offset | Distance


def variable_of(factor: Factor) -> Variable:
    return factor.variable if isinstance(factor, Offset | Distance) else factor


@dataclass(frozen=True)
class Equation:
    """result = function(constant + Σ coefficient · factor)

    The function is a transfer function or, for a radial unit, "exp".
    """

    result: Hidden | Score
    function: str
    constant: float
    terms: tuple[tuple[float, Factor], ...]


class Equations:
    """A network's equations, in the order in which to work them out.

    Each number has as many digits as keep its effect right to `digits` significant ones.
    """

    def __init__(self, network: Network, digits: int = DIGITS) -> None:
        if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
            raise ValueError(f"digits must be an integer from 1 to {MAX_DIGITS}, not {digits!r}")
        self._digits = digits
        self._columns = network.encoding.columns
        self.temperature = self._round(network.temperature)
        circuit = Circuit(network)

        self._scaled = {index: circuit.inputs[index] for index in circuit.used_inputs}
        results: dict[int, Hidden | Score] = {i: Hidden(name) for i, name in circuit.names.items()}
        results |= {index: Score(label) for index, label in circuit.outputs.items()}
        self._variables: dict[int, Variable] = dict(results)
        for index in self._scaled:
            name, category = circuit.input_name(index)
            self._variables[index] = (
                Column(name) if category is None else IsCategory(name, category)
            )
        self.inputs = {self._variables[index]: entry for index, entry in self._scaled.items()}
        self.steps = [self._equation(results[index], cell) for index, cell in circuit.cells.items()]

    @property
    def fills(self) -> dict[Variable, float]:
        """What each input counts as where its value is missing."""
        return {
            variable: self._round(entry.fill, beside=entry.scale)
            for variable, entry in self.inputs.items()
        }

    def kind(self, variable: Variable) -> str:
        """The kind of an input's number column, or "category"."""
        column = self._columns[self.inputs[variable].column]
        return column.kind if isinstance(column, NumberColumn) else "category"

    def _equation(self, result: Hidden | Score, cell: Cell) -> Equation:
        if cell.transfer == "radial":
            distances = tuple((-1.0, self._distance(bell)) for bell in cell.bells)
            return Equation(result, "exp", 0.0, distances)

        parts = [cell.bias]
        terms: list[tuple[float, Factor]] = []
        for source, weight in cell.links:
            variable = self._variables[source]
            shift, scale = self._scaling(source)
            origin = _rounded(shift, 1, scale) if abs(shift) > _FAR_FROM_ZERO * scale else 0.0
            coefficient = self._round(weight / scale)
            terms.append((coefficient, Offset(variable, origin) if origin else variable))
            # The rounded coefficient is used here too, so that its error vanishes mid-range.
            parts.append(coefficient * (origin - shift))
        size = max(abs(value) for value in (cell.bias, *(link.weight for link in cell.links)))
        constant = self._round(math.fsum(parts), beside=size)
        return Equation(result, cell.transfer, constant, tuple(terms))

    def _distance(self, bell: Bell) -> Distance:
        shift, scale = self._scaling(bell.source)
        width = bell.width * scale
        centre = self._round(shift + bell.centre * scale, beside=width)
        return Distance(self._variables[bell.source], centre, self._round(width))

    def _scaling(self, source: int) -> tuple[float, float]:
        entry = self._scaled.get(source)
        return (entry.shift, entry.scale) if entry else (0.0, 1.0)

    def _round(self, value: float, beside: float = 0.0) -> float:
        return _rounded(value, self._digits, beside)


def _rounded(value: float, digits: int, beside: float) -> float:
    """`value` to `digits` significant digits of itself or, if that is smaller, of `beside`."""
    if value and 0 < abs(beside) < abs(value):
        digits += math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(beside)))
    return float(f"{value:.{min(digits, MAX_DIGITS)}g}")
