"""Formulas as SymPy expressions."""

import math
from typing import Any

from tinyevo.model.formulas.equations import (
    Column,
    Distance,
    Equation,
    Equations,
    Factor,
    Hidden,
    IsCategory,
    Offset,
    Score,
    Variable,
    variable_of,
)
from tinyevo.model.formulas.writing import number
from tinyevo.model.network import Network

# Nine digits hold any float32.
_DIGITS = 9

MAX_INLINED_TERMS = 200_000
"""Writing each node out inside its readers can double a deep network's size at every node."""


def as_sympy(network: Network, digits: int = _DIGITS, *, inline: bool = True) -> dict[Any, Any]:
    """Each class's score, keyed by its label, in symbols named like the columns.

    A category's symbol, such as `colour=red`, is 1 or 0. With `inline=False` there is an entry
    for every node, keyed by its symbol, which later entries use.
    """
    equations = Equations(network, digits)
    if inline and (size := _inlined_terms(equations)) > MAX_INLINED_TERMS:
        raise ValueError(
            f"written out in full, this network's scores have {size:,} terms, and the limit is "
            f"{MAX_INLINED_TERMS:,}; pass inline=False for one expression a node"
        )
    builder = _Builder(equations, inline)
    for variable in sorted(equations.inputs, key=lambda v: not isinstance(v, Column)):
        builder.declare(variable)

    found = {}
    for equation in equations.steps:
        expression = builder.expression(equation)
        if not inline:
            found[builder.declare(equation.result)] = expression
            continue
        builder.values[equation.result] = expression
        if isinstance(equation.result, Score):
            found[equation.result.label] = expression
    return found


def _inlined_terms(equations: Equations) -> int:
    sizes: dict[Variable, int] = {}
    for equation in equations.steps:
        sizes[equation.result] = 1 + sum(sizes.get(variable_of(f), 1) for _, f in equation.terms)
    return sum(size for variable, size in sizes.items() if isinstance(variable, Score))


def _functions_nest(equations: Equations) -> bool:
    return any(
        equation.function != "linear" and variable_of(factor) not in equations.inputs
        for equation in equations.steps
        for _, factor in equation.terms
    )


class _Builder:
    """Everything stays unevaluated: SymPy would multiply offsets out, and slowly."""

    def __init__(self, equations: Equations, inline: bool) -> None:
        try:
            import sympy
        except ImportError as error:
            raise ImportError("SymPy formulas need: pip install 'tinyevo[sympy]'") from error
        self._sympy = sympy
        # SymPy can take minutes to print or substitute where tanh and other functions nest.
        self._tanh_as_exp = inline and _functions_nest(equations)
        self._large_constants = any(
            abs(step.constant) > 50 or any(isinstance(factor, Offset) for _, factor in step.terms)
            for step in equations.steps
        )
        self._names: set[str] = set()
        self.values: dict[Variable, Any] = {}

    def declare(self, variable: Variable) -> Any:
        match variable:
            case Column(name) | Hidden(name):
                pass
            case IsCategory(column, category):
                name = f"{column}={category}"
            case Score(label):
                name = f"score[{label}]"
        while name in self._names:
            name += "'"
        self._names.add(name)
        self.values[variable] = self._sympy.Symbol(name)
        return self.values[variable]

    def expression(self, equation: Equation) -> Any:
        sympy = self._sympy
        terms = [self._times(coefficient, self._factor(f)) for coefficient, f in equation.terms]
        if equation.constant:
            terms.append(self._number(equation.constant))
        total = sympy.Add(*terms, evaluate=False)
        match equation.function:
            case "linear":
                return total
            case "logistic":
                return self._logistic(total, 1)
            case "tanh" if self._tanh_as_exp:
                return sympy.Add(self._times(2, self._logistic(total, 2)), -1, evaluate=False)
            case "gaussian":
                return sympy.exp(self._times(-1, self._square(total)), evaluate=False)
            case "step":
                return sympy.Heaviside(total, 1, evaluate=False)
            case "relu":
                return sympy.Max(0, total, evaluate=False)
        function = {"tanh": sympy.tanh, "sine": sympy.sin, "exp": sympy.exp}[equation.function]
        return function(total, evaluate=False)

    def _logistic(self, value: Any, steepness: int) -> Any:
        power = self._times(-steepness, value)
        if self._large_constants:
            # SymPy would split exp(a + b) into exp(a) * exp(b), each of which may overflow.
            falling = self._sympy.Pow(math.e, power, evaluate=False)
        else:
            falling = self._sympy.exp(power, evaluate=False)
        return self._sympy.Pow(self._sympy.Add(1, falling, evaluate=False), -1, evaluate=False)

    def _factor(self, factor: Factor) -> Any:
        match factor:
            case Offset(variable, origin):
                return self._sympy.Add(self.values[variable], self._number(-origin), evaluate=False)
            case Distance(variable, centre, width):
                per_width = self._sympy.Pow(self._number(width), -1, evaluate=False)
                offset = self._factor(Offset(variable, centre) if centre else variable)
                return self._square(self._sympy.Mul(offset, per_width, evaluate=False))
        return self.values[factor]

    def _square(self, value: Any) -> Any:
        return self._sympy.Pow(value, 2, evaluate=False)

    def _times(self, coefficient: float, value: Any) -> Any:
        if coefficient == 1:
            return value
        return self._sympy.Mul(self._number(coefficient), value, evaluate=False)

    def _number(self, value: float) -> Any:
        if value in (-2, -1, 0, 1, 2):
            return self._sympy.Integer(int(value))
        return self._sympy.Float(number(value))
