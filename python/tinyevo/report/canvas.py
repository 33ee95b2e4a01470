"""Matplotlib figures that leave pyplot alone and show users' text as it is."""

from functools import cache
from io import BytesIO
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tinyevo.report import style

# Matplotlib's own font has no Chinese, Japanese or Korean; one of these usually is installed.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Hiragino Sans",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)


class Picture(Figure):
    """A figure that a notebook can show although pyplot has not set it up to."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def axes_for(ax: Axes | None, width: float = 6.4, height: float = 4.0) -> Axes:
    """The caller's axes, or those of a new figure with this size in inches."""
    if ax is None:
        return Picture(figsize=(width, height), layout="constrained").add_subplot()
    return ax


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure


def literal() -> dict[str, Any]:
    """Text properties under which `$x$` is not mathematics and `温度` is not two empty boxes."""
    families = [*rcParams["font.family"], *_installed_fallbacks()]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def tidy(ax: Axes, grid: Any = "y") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color=style.GRID)
    ax.set_axisbelow(True)


@cache
def _installed_fallbacks() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _FALLBACK_FONTS if name in installed]
