"""A figure with one panel a data set."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tinyevo.report.canvas import Picture, tidy


def panels(titles: Sequence[str], n_columns: int, x: str, y: str) -> tuple[Figure, list[Axes]]:
    n_columns = min(n_columns, len(titles))
    n_rows = -(-len(titles) // n_columns)
    figure = Picture(figsize=(1.5 + 3.2 * n_columns, 1.2 + 2.7 * n_rows), layout="constrained")
    axes = [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(len(titles))]
    for index, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set(title=title, xlabel=x if index + n_columns >= len(axes) else None)
        ax.set_ylabel(y if index % n_columns == 0 else "")
        ax.locator_params(axis="x", integer=True)
        tidy(ax)
    return figure, axes


def add_legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=4, frameon=False)
