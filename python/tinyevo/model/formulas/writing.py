"""What the written notations share: numbers, users' text, signs and line breaks."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from tinyevo.model.formulas.equations import Equation, Factor


def number(value: float) -> str:
    """The shortest digits that read back as `value`."""
    return repr(value + 0.0).removesuffix(".0")


def date(seconds: float) -> str:
    """Seconds since 1970 as a date, with the time unless it is midnight."""
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(seconds))
    except OverflowError:
        return f"{seconds:g} s from 1970"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def visible(text: object) -> str:
    """A user's text on one line, with control characters spelt out as Python does."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def minus(operand: str, value: float, write_number: Callable[[float], str] = number) -> str:
    return f"{operand} {'+' if value < 0 else '-'} {write_number(abs(value))}"


def signed_terms(
    equation: Equation,
    write_number: Callable[[float], str],
    write_factor: Callable[[Factor], str],
    times: str,
) -> list[str]:
    """The sum in pieces between which a line may break: "-1.5", "+ 2 * x", "- y"."""
    terms = [(equation.constant, write_number(abs(equation.constant)))]
    if equation.terms and not equation.constant:
        terms = []
    for coefficient, factor in equation.terms:
        size = "" if abs(coefficient) == 1 else write_number(abs(coefficient)) + times
        terms.append((coefficient, size + write_factor(factor)))
    (value, first), *rest = terms
    return [
        f"-{first}" if value < 0 else first,
        *(f"{'-' if value < 0 else '+'} {term}" for value, term in rest),
    ]


def fill_lines(pieces: Iterable[str], width: int, length: Callable[[str], int] = len) -> list[str]:
    """Pieces joined by spaces into lines. Unlike textwrap, this never breaks inside a name."""
    lines: list[str] = []
    used = 0
    for piece in pieces:
        needed = length(piece) + 1
        if lines and used + needed <= width:
            lines[-1] += f" {piece}"
            used += needed
        else:
            lines.append(piece)
            used = needed
    return lines
