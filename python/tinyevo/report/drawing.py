"""The drawing of a network as a matplotlib figure."""

from collections.abc import Callable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from tinyevo.report.canvas import axes_for, figure_of, literal
from tinyevo.report.diagram.scene import network_scene
from tinyevo.report.diagram.shapes import Box, Curve
from tinyevo.report.subject import network_of

PIXELS_PER_INCH = 90
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


def draw_network(network: Any, ax: Axes | None = None) -> Figure:
    """Draw the inputs in use, each node's transfer function, and links by sign and weight.

    `network` is a fitted estimator, a Model or a Network. Past 200 links, only the strongest are
    drawn, and the picture says so.
    """
    scene = network_scene(network_of(network))
    ax = axes_for(ax, scene.width / PIXELS_PER_INCH, scene.height / PIXELS_PER_INCH)
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()

    sizes: list[tuple[Callable[[float], None], float]] = []
    for curve in scene.curves:
        ax.add_artist(line := _curve(curve))
        sizes.append((line.set_linewidth, curve.width))
    for part in scene.parts:
        for box in part.boxes:
            ax.add_artist(shape := _box(box))
            sizes.append((shape.set_linewidth, 1.0))
        for text in part.texts:
            artist = ax.text(
                text.x,
                text.y,
                text.text,
                ha=_ALIGNMENT[text.anchor],
                va="center_baseline",
                color=text.colour,
                fontweight="bold" if text.bold else "normal",
                in_layout=False,
                **literal(),
            )
            sizes.append((artist.set_fontsize, text.size))
    ax.add_artist(_Zoom(ax, sizes))
    return figure_of(ax)


def _curve(curve: Curve) -> PathPatch:
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(curve.points) - 1)
    return PathPatch(
        Path(curve.points, codes),
        fill=False,
        edgecolor=curve.colour,
        alpha=curve.opacity,
        linestyle=(0, (3, 1.2)) if curve.dashed else "solid",
        joinstyle="round",
        in_layout=False,
    )


def _box(box: Box) -> FancyBboxPatch:
    return FancyBboxPatch(
        (box.x - box.width / 2, box.y - box.height / 2),
        box.width,
        box.height,
        boxstyle=f"round,pad=0,rounding_size={box.radius}",
        facecolor=box.fill,
        edgecolor=box.outline,
        zorder=2,
        in_layout=False,
    )


class _Zoom(Artist):
    """Drawn first, it fits fonts and lines to whatever size the axes have by then."""

    def __init__(self, ax: Axes, sizes: list[tuple[Callable[[float], None], float]]) -> None:
        super().__init__()
        self._ax, self._sizes = ax, sizes
        self.set(zorder=-1, in_layout=False)

    def draw(self, renderer: Any) -> None:
        (left, _), (right, _) = self._ax.transData.transform([(0, 0), (1, 0)])
        points_per_pixel = (right - left) / renderer.points_to_pixels(1.0)
        for resize, size in self._sizes:
            resize(size * points_per_pixel)
