"""An RBF network as fuzzy rules, one a unit.

A radial unit is a product of one bell for each value that it reads. So it is a rule whose
conditions are "about this much", joined by multiplication, and whose result is its output weights.
"""

import math
from collections import defaultdict
from dataclasses import replace

from tinyevo.model.formulas.equations import (
    Column,
    Distance,
    Equation,
    Equations,
    Hidden,
    IsCategory,
    Score,
    Variable,
    variable_of,
)
from tinyevo.model.formulas.text import (
    write_equation,
    write_factor,
    write_list,
    write_name,
    write_notes,
)
from tinyevo.model.formulas.writing import date, number
from tinyevo.model.network import Label, Network

_LEVELS = ("very low", "low", "medium", "high", "very high")
_HOW_TO_READ = (
    "# 'x is c ± w' holds to the degree exp(-((x - c) / w)**2): 1 at c, 0.37 at c ± w.",
    "# Words such as 'low' name the fifth of the training range that c is in.",
    "# A rule's degree is the product of its conditions'. It adds degree * amount to each score.",
)


def as_rules(network: Network, digits: int = 4) -> str:
    """One IF … THEN rule for each radial unit, then the rest of the network as formulas."""
    if network.kind != "rbf":
        raise ValueError(
            "only a network with radial units reads as rules; print this one's formulas"
        )
    equations = Equations(network, digits)
    units = [step for step in equations.steps if step.function == "exp"]
    amounts, rest = _take_amounts(equations, {unit.result for unit in units})

    lines = []
    for unit in units:
        lines.append(f"Rule {write_factor(unit.result)}")
        conditions = [
            _condition(equations, f, digits) for _, f in unit.terms if isinstance(f, Distance)
        ]
        for index, condition in enumerate(conditions or ["anything"]):
            lines.append(f"  {'AND ' if index else 'IF  '} {condition}")
        lines += [*_conclusion(amounts[unit.result], network.classes), ""]

    if any(step.terms or step.constant or step.function != "linear" for step in rest):
        lines += ["The rules add to these scores:", *map(write_equation, rest), ""]
    return "\n".join([*lines, *_HOW_TO_READ, *write_notes(equations)])


def _take_amounts(
    equations: Equations, units: set[Hidden | Score]
) -> tuple[dict[Variable, dict[Label, float]], list[Equation]]:
    """Moves units' terms from the scores into the rules, wherever they can be added last."""
    read = {variable_of(factor) for step in equations.steps for _, factor in step.terms}
    amounts: dict[Variable, dict[Label, float]] = defaultdict(lambda: defaultdict(float))
    rest = []
    for step in equations.steps:
        if step.result in units:
            continue
        if isinstance(step.result, Score) and step.function == "linear" and step.result not in read:
            for amount, factor in step.terms:
                if factor in units:
                    amounts[variable_of(factor)][step.result.label] += amount
            step = replace(step, terms=tuple(t for t in step.terms if t[1] not in units))
        rest.append(step)
    return amounts, rest


def _condition(equations: Equations, distance: Distance, digits: int) -> str:
    variable, centre, width = distance.variable, distance.centre, distance.width
    if isinstance(variable, IsCategory):
        claims = (f"is not {variable.category!r}", f"is {variable.category!r}")
        return f"{write_name(variable.name)} {_either(claims, centre, width, digits)}"

    name, about = write_factor(variable), f"{number(centre)} ± {number(width)}"
    if not isinstance(variable, Column):
        return f"{name} is {about}"
    if equations.kind(variable) == "boolean":
        return f"{name} {_either(('is false', 'is true'), centre, width, digits)}"
    if equations.kind(variable) == "date":
        return f"{name} is {about} (around {date(centre)})"
    entry = equations.inputs[variable]
    place = (centre - entry.low) / (entry.high - entry.low) if entry.high > entry.low else 0.5
    return f"{name} is {about} ({_LEVELS[int(min(max(place, 0.0), 0.99) * len(_LEVELS))]})"


def _either(claims: tuple[str, str], centre: float, width: float, digits: int) -> str:
    """A bell over a value that is only ever 0 or 1 is just two degrees."""
    nearer = int(centre >= 0.5)
    distances = ((value - centre) / width for value in (nearer, 1 - nearer))
    if_so, if_not = (f"{math.exp(-distance * distance):.{digits}g}" for distance in distances)
    return f"{claims[nearer]} (degree {if_so} if so, {if_not} if not)"


def _conclusion(amounts: dict[Label, float], classes: tuple[Label, ...]) -> list[str]:
    if not amounts:
        return ["  THEN its degree is read by other rules or by the formulas below"]
    ranked = sorted(classes, key=lambda label: -amounts.get(label, 0.0))
    if amounts.get(ranked[0], 0.0) or amounts.get(ranked[1], 0.0):
        verdict = f"{ranked[0]!r}"
    else:
        verdict = f"not {ranked[-1]!r}"
    added = (f"{number(amounts[label])} to {label!r}" for label in ranked if label in amounts)
    return write_list(f"  THEN {verdict}: add", added, indent=" " * 7)
