"""Pictures of a model, its display in notebooks, and the HTML report.

Each picture takes a fitted estimator or plain data, and returns a matplotlib figure that pyplot
knows nothing of. Pass `ax` to draw into a figure of your own.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinyevo.report.drawing import draw_network
    from tinyevo.report.page import write_report
    from tinyevo.report.plots import plot_confusion, plot_front, plot_history, plot_importance
    from tinyevo.report.regions import plot_regions

__all__ = [
    "draw_network",
    "plot_confusion",
    "plot_front",
    "plot_history",
    "plot_importance",
    "plot_regions",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, because the report and notebooks do without matplotlib."""
    if name not in __all__:
        raise AttributeError(f"module 'tinyevo.report' has no attribute {name!r}")
    homes = {"draw_network": "drawing", "plot_regions": "regions", "write_report": "page"}
    return getattr(import_module(f"{__name__}.{homes.get(name, 'plots')}"), name)


def __dir__() -> list[str]:
    return __all__
