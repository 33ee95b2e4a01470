"""The templates, which escape everything that is put into them."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tinyevo.data.messages import counted
from tinyevo.model.formulas.writing import visible
from tinyevo.report import style
from tinyevo.report.diagram.shapes import Curve


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tinyevo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"px": _pixels, "path": _path, "visible": visible}
    environment.filters |= {"counted": counted, "label": style.label}
    environment.globals["style"] = style
    return environment


def _pixels(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _path(curve: Curve) -> str:
    start, *rest = (f"{x:.0f} {y:.0f}" for x, y in curve.points)
    return f"M{start}C{' '.join(rest)}"
