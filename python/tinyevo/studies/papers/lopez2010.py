"""López, Rivera, Carmona and Pérez-Godoy (2010): EMORBFN with and without elitism for each size."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tinyevo.data.dataset import Dataset
from tinyevo.estimators.emorbfn import EMORBFNClassifier
from tinyevo.report import style
from tinyevo.studies import comparisons
from tinyevo.studies.methods import Method
from tinyevo.studies.papers.data import notes_on
from tinyevo.studies.papers.panels import add_legend, panels
from tinyevo.studies.papers.published import LOPEZ_ACCURACY, LOPEZ_UNITS
from tinyevo.studies.protocols import Lopez2010
from tinyevo.studies.runner import run_study
from tinyevo.studies.statistics import corrected_mean
from tinyevo.studies.study import Study
from tinyevo.studies.summary import Summary
from tinyevo.studies.tables import Table, interval, p_value, percent, spread

SETS = ("pima", "wisconsin", "wine")

_VARIANTS = ("basic", "elitist")
_READINGS = ("all", "closest")
_COLOURS = {"basic": style.VERMILION, "elitist": style.BLUE}


def reproduce(sets: Mapping[str, Dataset], folder: Path, repeats: int = 5, **how: Any) -> Summary:
    """Run or resume the study in `folder`. `how` goes to `run_study`."""
    methods = {
        name: Method(EMORBFNClassifier(elitism=name == "elitist"), {"equivalence": _READINGS})
        for name in _VARIANTS
    }
    results = run_study(Study(sets, methods, Lopez2010(repeats)), folder, **how)
    summary = Summary()
    if len(fronts := results.fronts):
        fronts = fronts.assign(equivalence=fronts["setting"].str.removeprefix("equivalence="))
        by_size = {name: _by_size(name, fronts[fronts["data"] == name]) for name in sets}
        summary.parts += [_size_table(name, values) for name, values in by_size.items()]
        summary.parts.append(_over_sizes(by_size, fronts))
        summary.parts.append(_gain(fronts, comparisons.overlap(results.table)))
        summary.parts.append(comparisons.hypervolumes(results))
        summary.figures["accuracy-against-size"] = partial(_plot, by_size)
    summary.add_failures(results.table)
    summary.parts += notes_on(sets)
    return summary


def _by_size(name: str, fronts: pd.DataFrame) -> pd.DataFrame:
    """A row for each variant, reading and size, even a size that no run kept."""
    rows = []
    for variant, reading in product(_VARIANTS, _READINGS):
        own = fronts[(fronts["method"] == variant) & (fronts["equivalence"] == reading)]
        for units, paper in zip(LOPEZ_UNITS[name], LOPEZ_ACCURACY[name][variant], strict=True):
            scores = own.loc[own["n_units"] == units, "accuracy"]
            ours = len(scores), scores.mean(), scores.std()
            rows.append((name, variant, reading, units, *ours, paper / 100))
    names = ["data", "method", "equivalence", "n_units", "runs", "mean", "sd", "paper"]
    return pd.DataFrame(rows, columns=names)


def _size_table(name: str, values: pd.DataFrame) -> Table:
    columns: dict[str, Any] = {"units": list(LOPEZ_UNITS[name])}
    for (variant, reading), part in values.groupby(["method", "equivalence"]):
        columns[f"{variant}, paper"] = list(map(percent, part["paper"]))
        columns[f"{variant}, {reading}"] = [
            f"{spread(row.mean, row.sd)} ({row.runs})" for row in part.itertuples()
        ]
    number = SETS.index(name) + 2
    title = (
        f"Table {number}. Test accuracy on {name} in %, under each reading of equivalence: "
        "mean ± standard deviation (runs that kept the size)"
    )
    return Table(f"table-{number}", title, values, pd.DataFrame(columns))


def _over_sizes(by_size: Mapping[str, pd.DataFrame], fronts: pd.DataFrame) -> Table:
    key = ["data", "method", "equivalence"]
    groups = pd.concat(by_size.values()).groupby(key, sort=False)
    values = groups.agg(mean=("mean", "mean"), paper=("paper", "mean"), sizes=("n_units", "size"))
    values["kept"] = fronts.groupby([*key, "repeat", "fold"]).size().groupby(key).mean()
    values = values.reset_index()
    cells = values[key].assign(
        ours=values["mean"].map(percent),
        paper=values["paper"].map(percent),
        **{"sizes a run": [f"{row.kept:.1f} of {row.sizes}" for row in values.itertuples()]},
    )
    return Table("over-sizes", "Test accuracy in %, averaged over the sizes", values, cells)


def _gain(fronts: pd.DataFrame, overlap: float) -> Table:
    """Means over different runs cannot be compared, so this pairs by split and size."""
    key = ["data", "equivalence", "repeat", "fold"]
    scores = fronts.pivot_table("accuracy", [*key, "n_units"], "method", sort=False)
    scores = scores.reindex(columns=list(_VARIANTS)).dropna()
    gains = (scores["elitist"] - scores["basic"]).groupby(key, sort=False).mean()
    values = pd.DataFrame(
        [(*k, *corrected_mean(part, overlap)) for k, part in gains.groupby(key[:2], sort=False)],
        columns=[*key[:2], "gain", "low", "high", "p"],
    )
    cells = values[key[:2]].assign(
        gain=[percent(gain, "+.2f") for gain in values["gain"]],
        **{"95% interval": list(map(interval, values["low"], values["high"]))},
        p=values["p"].map(p_value),
    )
    title = "Elitist minus basic in points, at the sizes that both kept on a split"
    return Table("elitism", title, values, cells)


def _plot(by_size: Mapping[str, pd.DataFrame]) -> Figure:
    places = list(product(_READINGS, by_size))
    titles = [f'{name}, equivalence "{reading}"' for reading, name in places]
    figure, axes = panels(titles, len(by_size), "units", "test accuracy, %")
    for index, (ax, (reading, name)) in enumerate(zip(axes, places, strict=True)):
        if index >= len(by_size):
            ax.sharey(axes[index - len(by_size)])
        values = by_size[name]
        for variant, part in values[values["equivalence"] == reading].groupby("method"):
            colour, units = _COLOURS[str(variant)], part["n_units"]
            ax.plot(units, 100 * part["mean"], color=colour, label=f"{variant}, ours")
            ax.scatter(units, 100 * part["mean"], 50 * part["runs"] / values["runs"].max(), colour)
            ax.plot(units, 100 * part["paper"], ":", color=colour, label=f"{variant}, paper")
    figure.suptitle("A dot's area is the share of runs that kept that size")
    add_legend(figure)
    return figure
