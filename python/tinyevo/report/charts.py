"""The front and the history as lines on axes: plain data that matplotlib and SVG both draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tinyevo.model.model import Model
from tinyevo.report import style

_MOST_STEPS = 400
_HISTORY_LINES = {
    "best_fitness": "best",
    "mean_fitness": "population mean",
    "train_loss": "training rows",
    "validation_loss": "validation rows",
}


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    log: bool = False

    def place(self, values: Sequence[float], start: float, end: float) -> list[float]:
        """Where values lie on an axis drawn between two pixels. NaN lies at the high end."""
        warp = math.log if self.log else float
        low, high = warp(self.low), warp(self.high)
        held = (max(value, self.low) if value < self.high else self.high for value in values)
        return [start + (end - start) * (warp(value) - low) / (high - low) for value in held]


@dataclass(frozen=True)
class Line:
    """Lines differ in marker or dash as well as in colour."""

    name: str
    values: Sequence[float]
    colour: str
    marker: Literal["o", "s", "D", ""] = ""
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    positions: Sequence[float]
    lines: tuple[Line, ...]


def front_charts(model: Model, given_accuracy: Sequence[float] | None = None) -> list[Chart]:
    """Error against size and then, if it is what ranks the networks, the validation loss."""
    columns = model.front_columns()
    sizes = columns["n_parameters"]
    x = _axis("Size in parameters", sizes, whole=True, log=0 < 8 * min(sizes) <= max(sizes))

    errors = [Line("training rows", columns["train_error"], style.BLUE, "o")]
    if "test_accuracy" in columns:
        held_out = [1 - value for value in columns["test_accuracy"]]
        errors.append(Line("held-out rows", held_out, style.VERMILION, "s"))
    if given_accuracy is not None:
        errors.append(Line("given rows", [1 - value for value in given_accuracy], style.INK, "D"))
    y = _axis("Error", [0, *(value for line in errors for value in line.values)], percent=True)
    charts = [Chart(x, y, sizes, tuple(errors))]

    if "validation_loss" in columns:
        loss = Line("validation loss", columns["validation_loss"], style.GREEN, "o")
        charts.append(Chart(x, _axis("Validation loss", loss.values), sizes, (loss,)))
    return charts


def history_chart(model: Model) -> Chart | None:
    """Fitness by generation, or losses by epoch. None if the model has no history."""
    history = model.history
    step = "epoch" if "epoch" in history else "generation"
    names = [name for name in history if name in _HISTORY_LINES]
    n_steps = len(history.get(step, ()))
    if not n_steps or not names:
        return None
    # Most change comes early, so a long history keeps more of its first steps.
    kept = sorted({round((n_steps - 1) * (i / _MOST_STEPS) ** 2) for i in range(_MOST_STEPS + 1)})
    rows = kept if n_steps > _MOST_STEPS else range(n_steps)

    lines = tuple(
        Line(
            _HISTORY_LINES[name],
            [history[name][row] for row in rows],
            colour,
            dashed=colour != style.BLUE,
        )
        for name, colour in zip(names, (style.BLUE, style.VERMILION), strict=False)
    )
    positions = [history[step][row] for row in rows]
    values = [value for line in lines for value in line.values if math.isfinite(value)] or [0]
    title = "Loss" if step == "epoch" else "Fitness (lower is better)"
    # Losses fall by orders of magnitude, and a few wild networks can lift a population's mean.
    start = lines[0].values[0]
    steep = max(values) > 30 * (min(values) if step == "epoch" else start)
    positive = [value for value in values if value > 0]
    y = (
        _axis(title, positive, log=True)
        if steep and len(set(positive)) > 1
        else _axis(title, [0, *values])
    )
    return Chart(_axis(step.capitalize(), positions, whole=True), y, positions, lines)


def _axis(
    title: str,
    values: Sequence[float],
    *,
    log: bool = False,
    whole: bool = False,
    percent: bool = False,
) -> Axis:
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    if log:
        low, high = (min(max(end, 1e-30), 1e30) for end in (low / 1.01, high * 1.01))
        margin = max((high / low) ** 0.05, 1.05)
        low, high = low / margin, high * margin
        ticks = _log_ticks(low, high)
    else:
        span = high - low if high - low > 1e-4 * abs(high) else 20 if whole else abs(high) or 0.1
        if high == low == 0:
            high = span
        low, high = low - 0.05 * span, high + 0.05 * span
        ticks = [t for t in _even_ticks(low, high) if t >= 0 and not (whole and t % 1)]

    def write(tick: float) -> str:
        return f"{100 * tick:g}%" if percent else f"{tick:,g}"

    return Axis(title, low, high, tuple((tick, write(tick)) for tick in ticks), log)


def _even_ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * m for m in (1, 2, 5, 10) if (high - low) / (unit * m) <= 6.5)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    decades = math.log10(high / low)
    multiples = (1, 2, 5) if decades < 2.7 else (1, 3) if decades < 4 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)), math.ceil(decades / 7))
    return [tick for power in powers for m in multiples if low <= (tick := m * 10.0**power) <= high]
