"""Formulas as text: Python, but for the backticks around a name that is not an identifier."""

import keyword
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from tinyevo.model.formulas.equations import (
    DIGITS,
    Column,
    Distance,
    Equation,
    Equations,
    Factor,
    Hidden,
    IsCategory,
    Offset,
    Score,
)
from tinyevo.model.formulas.writing import fill_lines, minus, number, signed_terms, visible
from tinyevo.model.network import BELL_LIMIT, Network

_WIDTH = 92
_DEFINITIONS = {
    "logistic": "logistic(z) = 1 / (1 + exp(-z))",
    "gaussian": "gaussian(z) = exp(-z**2)",
    "step": "step(z) = 1 if z >= 0 else 0",
    "relu": "relu(z) = max(z, 0)",
}
_UNITS = {
    "date": "In seconds since 1970:",
    "time": "In seconds since midnight:",
    "percentage": "As a fraction, 0.55 for 55%:",
    "boolean": "1 for true, 0 for false:",
}
_RESERVED = {"score", "exp", "sin", "tanh", *_DEFINITIONS}


def as_text(network: Network, digits: int = DIGITS) -> str:
    """One formula a node, then comments on how to read them and on missing values."""
    equations = Equations(network, digits)
    return "\n".join([*map(write_equation, equations.steps), "", *write_notes(equations)])


def write_equation(equation: Equation) -> str:
    start = f"{write_factor(equation.result)} = "
    first, *rest = signed_terms(equation, number, write_factor, " * ")
    function = {"linear": "", "sine": "sin"}.get(equation.function, equation.function)
    if not function and len(line := " ".join([start + first, *rest])) <= _WIDTH:
        return line
    return "\n    ".join(fill_lines([f"{start}{function}({first}", *rest], _WIDTH)) + ")"


def write_factor(factor: Factor) -> str:
    match factor:
        case Column(name):
            return write_name(name)
        case IsCategory(name, category):
            return f"({write_name(name)} == {category!r})"
        case Hidden(name):
            return name
        case Score(label):
            return f"score[{label!r}]"
        case Offset(variable, origin):
            return f"({minus(write_factor(variable), origin)})"
        case Distance(variable, centre, width):
            offset = write_factor(Offset(variable, centre) if centre else variable)
            return f"({offset} / {number(width)})**2"


@lru_cache(maxsize=4096)
def write_name(name: str) -> str:
    plain = name.isidentifier() and name.isprintable() and unicodedata.is_normalized("NFKC", name)
    if plain and not keyword.iskeyword(name) and name not in _RESERVED:
        return name
    return "`" + visible(name.replace("\\", "\\\\").replace("`", "\\`")) + "`"


def write_notes(equations: Equations) -> list[str]:
    functions = {equation.function for equation in equations.steps}
    notes = ["The class with the largest score wins; the first wins a tie in single precision."]
    cooled = "" if equations.temperature == 1 else f" / {number(equations.temperature)}"
    notes.append(f"Probabilities are softmax(score{cooled}).")
    notes += [definition for name, definition in _DEFINITIONS.items() if name in functions]
    if functions & {"exp", "gaussian"}:
        notes.append(f"In the network, a bell curve stops falling at exp(-{number(BELL_LIMIT)}).")
    for kind, heading in _UNITS.items():
        names = (write_factor(name) for name in equations.inputs if equations.kind(name) == kind)
        notes += write_list(heading, names)
    fills = (f"{write_factor(name)} = {number(fill)}" for name, fill in equations.fills.items())
    notes += write_list("Where a value is missing:", fills)
    return [f"# {note}" for note in notes]


def write_list(heading: str, items: Iterable[str], indent: str = "  ") -> list[str]:
    pieces = [f"{item}," for item in items]
    if not pieces:
        return []
    first, *rest = fill_lines([heading, *pieces[:-1], pieces[-1][:-1]], _WIDTH)
    return [first, *(indent + line for line in rest)]
