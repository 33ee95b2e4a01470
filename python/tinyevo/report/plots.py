"""The front, the search's progress, a confusion matrix and the columns' importance."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from tinyevo.data.messages import counted
from tinyevo.model.formulas.circuit import column_names
from tinyevo.report import measures, style
from tinyevo.report.canvas import Picture, axes_for, figure_of, literal, tidy
from tinyevo.report.charts import Chart, front_charts, history_chart
from tinyevo.report.style import label
from tinyevo.report.subject import model_of, network_of

_MOST_BARS = 30
_MOST_NUMBERED_CLASSES = 30
_MOST_NAMED_CLASSES = 60
_RING: Any = {"color": style.INK, "fillstyle": "none", "markersize": 13, "clip_on": False}


def plot_front(model: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Figure:
    """Error against size, with the chosen network marked and dominated ones hollow.

    `X` and `y` add the error on those rows. Without `ax`, a second panel shows the validation
    loss, if that is what the choice was made on.
    """
    model = model_of(model)
    given = None
    if X is not None or y is not None:
        sample = measures.sample_of(model.network, X, y)
        given = [measures.accuracy(measures.confusion(row.network, sample)) for row in model.front]
    charts = front_charts(model, given)
    if ax is None and len(charts) == 2:
        figure = Picture(figsize=(6.4, 5.2), layout="constrained")
        panels = list(figure.subplots(2, sharex=True, height_ratios=(2, 1)))
    else:
        panels = [axes_for(ax)]

    size, dominated = model.network.n_parameters, np.array(model.dominated)
    for panel, chart in zip(panels, charts, strict=False):
        _draw_chart(panel, chart)
        name = f"chosen: {counted(size, 'parameter')}"
        panel.axvline(size, color=style.MUTED, linewidth=1, linestyle=":", label=name, zorder=1)
        for line in chart.lines:
            points = np.column_stack([chart.positions, line.values])
            hollow = {"color": line.colour, "markerfacecolor": style.PAPER, "markersize": 5}
            panel.plot(*points[dominated].T, line.marker, **hollow)
            panel.plot(*points[model.chosen], "o", **_RING)
    if dominated.any():
        panels[0].plot(
            [], "o", color=style.MUTED, fillstyle="none", markersize=5, label="dominated"
        )
    if len(panels) == 2:
        panels[0].set_xlabel("")
    panels[0].legend(framealpha=0.9, edgecolor="none")
    return figure_of(panels[0])


def plot_history(model: Any, *, ax: Axes | None = None) -> Figure:
    """Best and mean fitness by generation, or training and validation loss by epoch."""
    chart = history_chart(model_of(model))
    if chart is None:
        raise ValueError("this model has no history to plot")
    ax = axes_for(ax)
    _draw_chart(ax, chart)
    ax.legend(frameon=False)
    return figure_of(ax)


def plot_confusion(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Figure:
    """Counts of the answers to each true class, shaded by their share of that class."""
    network = network_of(model)
    counts = measures.confusion(network, measures.sample_of(network, X, y))
    shares = measures.row_shares(counts)
    names = [*(label(name, 20) for name in network.classes), measures.UNKNOWN_LABEL]
    n_rows, n_classes = counts.shape
    longest = max(style.text_width(name, 10 / 72) for name in names[:n_rows])
    side = min(2.2 + 0.33 * n_classes, 11)
    crowded = longest > 0.9 * side / n_classes

    ax = axes_for(ax, side + longest + 0.6, side + 0.9 + (0.6 * longest if crowded else 0))
    shades = LinearSegmentedColormap.from_list("share", [style.PAPER, style.BLUE])
    # The root lets a few mistakes show beside many right answers.
    ax.imshow(np.sqrt(shares), cmap=shades, vmin=0, vmax=1, interpolation="nearest")
    if n_classes <= _MOST_NAMED_CLASSES:
        slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(range(n_classes), names[:n_classes], **slant, **literal())
        ax.set_yticks(range(n_rows), names[:n_rows], **literal())
    if n_classes <= _MOST_NUMBERED_CLASSES:
        size = min(11, 110 * side / n_classes / (len(str(counts.max())) + 0.5))
        for row, column in np.argwhere(counts):
            colour = style.PAPER if shares[row, column] > 0.6 else style.INK
            count = str(counts[row, column])
            ax.text(column, row, count, ha="center", va="center", color=colour, fontsize=size)
    ax.tick_params(length=0)
    ax.spines[:].set_color(style.WIRE)
    title = f"{measures.accuracy(counts):.1%} right on {counted(int(counts.sum()), 'row')}"
    ax.set(xlabel="Answer", ylabel="True class", title=title)
    return figure_of(ax)


def plot_importance(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Figure:
    """The accuracy lost when each column is shuffled or, without `y`, the answers that change."""
    network = network_of(model)
    sample = measures.sample_of(network, X, y)
    shown = list(measures.importance(network, sample).items())[:_MOST_BARS]
    names = column_names(network.encoding)

    ax = axes_for(ax, 6.4, 1.3 + 0.27 * max(len(shown), 2))
    losses = [loss for _, loss in shown]
    bars = ax.barh(range(len(shown)), losses, height=0.7, color=style.BLUE)
    ax.bar_label(bars, [f"{loss:z.1%}" for loss in losses], padding=3, color=style.MUTED)
    ax.set_yticks(range(len(shown)), [label(names[column]) for column, _ in shown], **literal())
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    least, most = min([0, *losses]), max([0.01, *losses])
    ax.set_xlim(least - 0.15 * most if least < 0 else 0, 1.14 * most)
    ax.set(ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel=measures.importance_meaning(sample))
    title = f"Uses {len(network.used_columns)} of {counted(len(names), 'column')}"
    if len(shown) < len(network.used_columns):
        title += f"; the {len(shown)} that matter most"
    ax.set_title(title)
    tidy(ax, grid="x")
    return figure_of(ax)


def _draw_chart(ax: Axes, chart: Chart) -> None:
    for line in chart.lines:
        ax.plot(
            chart.positions,
            line.values,
            color=line.colour,
            marker=line.marker or ("o" if len(line.values) == 1 else ""),
            markersize=5,
            linestyle="--" if line.dashed else "-",
            linewidth=1.3,
            label=line.name,
        )
    for name, axis, drawn in (("x", chart.x, ax.xaxis), ("y", chart.y, ax.yaxis)):
        ax.set(**{f"{name}scale": "log" if axis.log else "linear"})
        drawn.set_ticks([tick for tick, _ in axis.ticks], [text for _, text in axis.ticks])
        ax.set(**{f"{name}lim": (axis.low, axis.high), f"{name}label": axis.title})
    ax.minorticks_off()
    tidy(ax)
