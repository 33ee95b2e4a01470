"""Which class a network gives over the plane of two columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from tinyevo.data.encoding import CategoryColumn, Column, IgnoredColumn, NumberColumn
from tinyevo.data.messages import counted
from tinyevo.model.formulas.circuit import column_names
from tinyevo.model.formulas.writing import date
from tinyevo.model.network import Network
from tinyevo.report import measures, style
from tinyevo.report.canvas import axes_for, figure_of, literal
from tinyevo.report.measures import Sample
from tinyevo.report.style import label
from tinyevo.report.subject import network_of

_RESOLUTION = 400
_MOST_POINTS = 2000
_MOST_IN_LEGEND = 14
# Seven colours and eight markers repeat as a pair only after 56 classes.
_COLOURS = (
    style.BLUE,
    style.VERMILION,
    style.GREEN,
    style.ORANGE,
    style.PURPLE,
    style.SKY,
    style.INK,
)
_MARKERS = "os^DvPX*"


def plot_regions(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    columns: Sequence[str | int] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Decision regions over two columns, given by name or position, with the rows on top.

    By default they are the two that matter most. Any other column counts as missing, and so
    takes its fill value.
    """
    network = network_of(model)
    sample = None if X is None and y is None else measures.sample_of(network, X, y)
    names = column_names(network.encoding)
    pair = _most_important(network, sample) if columns is None else _named(network, columns)
    spans = [_span(network.encoding.columns[c], sample.raw[:, c] if sample else None) for c in pair]

    ax = axes_for(ax, 6.8, 4.6)
    _shade(ax, network, pair, spans)
    if sample:
        _scatter(ax, network, sample, pair)
    for axis, column in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        axis.set_label_text(label(names[column], 48), **literal())
        _mark(axis, network.encoding.columns[column])
    ax.set(xlim=spans[0], ylim=spans[1])
    if others := len(set(network.used_columns) - set(pair)):
        held = f"A slice, with {counted(others, 'other column')} held at a typical value"
        ax.set_title(held, fontsize="medium", color=style.MUTED)
    return figure_of(ax)


def _named(network: Network, columns: Sequence[str | int]) -> list[int]:
    if isinstance(columns, str) or len(columns) != 2:
        raise ValueError(f"columns must name two columns, not {columns!r}")
    names = column_names(network.encoding)
    pair = []
    for wanted in columns:
        if isinstance(wanted, int | np.integer) and 0 <= wanted < len(names):
            pair.append(int(wanted))
        elif wanted in names:
            pair.append(names.index(str(wanted)))
        else:
            raise ValueError(f"the model has no column {wanted!r}")
        if isinstance(column := network.encoding.columns[pair[-1]], IgnoredColumn):
            raise ValueError(f"the column {wanted!r} was left out of the model: {column.reason}")
    if pair[0] == pair[1]:
        raise ValueError(f"columns must name two different columns, not {columns!r}")
    return pair


def _most_important(network: Network, sample: Sample | None) -> list[int]:
    columns = network.encoding.columns
    usable = [
        index for index, column in enumerate(columns) if not isinstance(column, IgnoredColumn)
    ]
    if len(usable) < 2:
        raise ValueError("decision regions need two columns, and this model has only one")
    if sample is None:
        rng = np.random.default_rng(0)
        drawn = [_snap(column, rng.uniform(*_span(column), 1000)) for column in columns]
        sample = Sample(np.column_stack(drawn))
    ranked = dict.fromkeys([*measures.importance(network, sample, n_draws=2000), *usable])
    return sorted(list(ranked)[:2])


def _levels(column: Column) -> tuple[str, ...]:
    """The names of a column's raw values, if it has only a few."""
    if isinstance(column, CategoryColumn):
        return column.categories
    return (
        ("false", "true") if isinstance(column, NumberColumn) and column.kind == "boolean" else ()
    )


def _snap(column: Column, values: NDArray[Any]) -> NDArray[Any]:
    return values.round().clip(0, len(_levels(column)) - 1) if _levels(column) else values


def _span(column: Column, values: NDArray[Any] | None = None) -> tuple[float, float]:
    if _levels(column) or not isinstance(column, NumberColumn):
        return -0.5, max(len(_levels(column)), 1) - 0.5
    known = np.empty(0) if values is None else values[np.isfinite(values)].astype(np.float64)
    low, high = float(known.min(initial=column.low)), float(known.max(initial=column.high))
    margin = 0.05 * (high - low) or 0.5
    return low - margin, high + margin


def _shade(ax: Axes, network: Network, pair: list[int], spans: list[tuple[float, float]]) -> None:
    columns = network.encoding.columns
    xs, ys = (np.linspace(*span, _RESOLUTION) for span in spans)
    raw = np.full((_RESOLUTION, len(columns)), np.nan)
    raw[:, pair[0]] = _snap(columns[pair[0]], xs)
    answers = np.empty((_RESOLUTION, _RESOLUTION), dtype=np.intp)
    for row, value in enumerate(_snap(columns[pair[1]], ys)):
        raw[:, pair[1]] = value
        answers[row] = network.predictor.classify(raw)

    tints = np.array([to_rgba(_look(index)[0], 0.2) for index in range(len(network.classes))])
    ax.imshow(tints[answers], extent=(*spans[0], *spans[1]), origin="lower", aspect="auto")
    present = np.unique(answers)
    for index in present:
        inside = answers == index
        if len(present) > 1:
            ax.contour(xs, ys, inside, levels=[0.5], colors=style.MUTED, linewidths=0.6)
        # Pale tints are hard to tell apart, so each region also carries its name.
        row, column = _deepest(inside)
        name = label(network.classes[index], 20)
        backing = {"facecolor": style.PAPER, "alpha": 0.7, "linewidth": 0, "pad": 1.5}
        ax.text(
            xs[column],
            ys[row],
            name,
            ha="center",
            va="center",
            bbox=backing,
            in_layout=False,
            **literal(),
        )


def _deepest(inside: NDArray[np.bool_]) -> tuple[int, int]:
    """The cell furthest from a region's edge."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
    deepest = np.argwhere(depth == depth.max())
    row, column = deepest[len(deepest) // 2]
    return row, column


def _scatter(ax: Axes, network: Network, sample: Sample, pair: list[int]) -> None:
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(sample.raw))[:_MOST_POINTS]
    points = sample.raw[rows][:, pair].astype(np.float64)
    for position, column in enumerate(pair):
        if _levels(network.encoding.columns[column]):
            points[:, position] += rng.uniform(-0.3, 0.3, len(rows))
    dots: dict[str, Any] = {
        "s": 32 if len(rows) < 500 else 12,
        "edgecolors": style.PAPER,
        "linewidths": 0.4,
    }
    if sample.truth is None:
        ax.scatter(*points.T, color=style.MUTED, **dots)
        return

    names = [label(name, 20) for name in network.classes]
    if sample.truth.max() == len(names):
        names.append(measures.UNKNOWN_LABEL)
    keys = []
    for index in range(len(names)):
        colour, marker = _look(index)
        ax.scatter(*points[sample.truth[rows] == index].T, color=colour, marker=marker, **dots)
        keys.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
    if len(names) <= 2 * _MOST_IN_LEGEND:
        n_columns = 1 + (len(names) > _MOST_IN_LEGEND)
        # Named afterwards, because a legend drops any label that starts with an underscore.
        legend = ax.legend(
            keys,
            ["?"] * len(keys),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=n_columns,
            frameon=False,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **literal())


def _look(index: int) -> tuple[str, str]:
    return _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]


def _mark(axis: Axis, column: Column) -> None:
    if levels := _levels(column):
        codes = range(0, len(levels), 1 + len(levels) // 20)
        axis.set_ticks(codes, [label(levels[code], 16) for code in codes], **literal())
        if axis is axis.axes.xaxis and len(codes) > 5:
            axis.set_tick_params(rotation=90)
    elif isinstance(column, NumberColumn) and column.kind == "date":
        kept = slice(10) if column.high - column.low > 5 * 86_400 else slice(None)
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(FuncFormatter(lambda s, _: date(s)[kept].replace(" ", "\n")))
