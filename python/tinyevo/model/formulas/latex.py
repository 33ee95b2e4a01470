"""Formulas as LaTeX that amsmath, MathJax and KaTeX all accept."""

import re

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
from tinyevo.model.network import Network

_WIDTH = 60
_FUNCTIONS = {"linear": "", "tanh": r"\tanh", "sine": r"\sin", "exp": r"\exp"}

# The three disagree on escapes inside \text, so these characters are set as mathematics.
_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "<>|"},
    "\\": r"{\backslash}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "`": r"\grave{\ }",
    '"': r"\texttt{" + '"}',
}
_PLAIN_RUN = re.compile(f"[^{re.escape(''.join(_SPECIAL))}]+")


def as_latex(network: Network, digits: int = DIGITS) -> str:
    """An `aligned` block, to go between `\\[` and `\\]`. Square brackets are 1 if true, else 0."""
    rows = map(_equation, Equations(network, digits).steps)
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _equation(equation: Equation) -> str:
    lines = fill_lines(
        signed_terms(equation, _number, _factor, r" \cdot "), _WIDTH, _printed_length
    )
    body = " \\\\\n&\\qquad ".join(lines)
    if function := _FUNCTIONS.get(equation.function, rf"\operatorname{{{equation.function}}}"):
        size = "bigg" if equation.function == "exp" else "big"
        body = rf"{function}\{size}l({body}\{size}r)"
    return f"{_factor(equation.result)} &= {body}"


def _factor(factor: Factor) -> str:
    match factor:
        case Column(name):
            return _text(name)
        case IsCategory(name, category):
            return f"[{_text(name)} = {_text(category)}]"
        case Hidden(name):
            return re.sub(r"\d+", r"_{\g<0>}", name)
        case Score(label):
            return rf"\operatorname{{score}}({_text(label)})"
        case Offset(variable, origin):
            return f"({minus(_factor(variable), origin, _number)})"
        case Distance(variable, centre, width):
            offset = minus(_factor(variable), centre, _number) if centre else _factor(variable)
            return rf"\Bigl(\frac{{{offset}}}{{{_number(width)}}}\Bigr)^2"


def _number(value: float) -> str:
    mantissa, _, exponent = number(value).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _text(text: object) -> str:
    pieces = re.findall(f"{_PLAIN_RUN.pattern}|.", visible(text))
    return "".join(_SPECIAL.get(piece, rf"\text{{{piece}}}") for piece in pieces)


def _printed_length(latex: str) -> int:
    """Roughly, in characters: commands, braces and a fraction's denominator take no room."""
    return len(re.sub(r"\}\{[\d.]+\}|\\[a-zA-Z]+|[\\{}^]", "", latex))
