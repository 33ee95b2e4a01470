"""Plain shapes, in pixels, with y growing downwards."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tinyevo.report.style import INK

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    """A start, then three points for each cubic Bézier piece. `nodes` are those that it joins."""

    points: tuple[Point, ...]
    colour: str
    width: float
    opacity: float = 1.0
    nodes: tuple[int, ...] = ()
    dashed: bool = False


@dataclass(frozen=True)
class Box:
    """A rounded rectangle, by its centre."""

    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str
    outline: str


@dataclass(frozen=True)
class Text:
    """One line, centred on `y`."""

    x: float
    y: float
    text: str
    size: float
    anchor: Literal["start", "middle", "end"] = "middle"
    colour: str = INK
    bold: bool = False


@dataclass(frozen=True)
class Part:
    """Shapes that belong together: one node's, with its full name, or the legend's."""

    boxes: tuple[Box, ...] = ()
    texts: tuple[Text, ...] = ()
    node: int | None = None
    title: str = ""


@dataclass
class Scene:
    width: float
    height: float
    description: str
    curves: list[Curve] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
