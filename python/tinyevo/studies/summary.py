"""What a study found: tables, notes and figures, to print or to save."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tinyevo.data.messages import counted, listed
from tinyevo.model.atomic import AnyPath, open_atomically, write_atomically
from tinyevo.studies import comparisons
from tinyevo.studies.mistakes import check_choice
from tinyevo.studies.store import Results
from tinyevo.studies.study import METRICS
from tinyevo.studies.tables import Table, as_csv, markdown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PAIRED_METHODS = 20

_FEWEST_SETS_FOR_WILCOXON = 6
_FAILURES_SHOWN = 10


@dataclass
class Summary:
    """Prints as text. `figures` are drawn only when called or saved."""

    parts: list[Table | str] = field(default_factory=list)
    figures: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)
    n_failed: int = 0

    @property
    def tables(self) -> dict[str, Table]:
        return {part.name: part for part in self.parts if isinstance(part, Table)}

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.parts))

    def save(self, folder: AnyPath) -> None:
        """Write summary.md, each table as CSV, Markdown and LaTeX, and figures as PNG and PDF."""
        folder = Path(folder)
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_atomically(folder / "tables" / f"{name}.csv", as_csv(table.values))
            write_atomically(folder / "tables" / f"{name}.md", table.as_markdown())
            write_atomically(folder / "tables" / f"{name}.tex", table.as_latex())
        write_atomically(folder / "summary.md", self._as_markdown())
        for name, draw in self.figures.items():
            (folder / "figures").mkdir(exist_ok=True)
            figure = draw()
            for form in ("png", "pdf"):
                with open_atomically(folder / "figures" / f"{name}.{form}") as file:
                    figure.savefig(file, format=form)

    def add_failures(self, runs: pd.DataFrame) -> None:
        failed = comparisons.labelled(runs[runs["status"] != "ok"])
        if failed.empty:
            return
        self.n_failed += len(failed)
        causes = failed.groupby(["data", "method", "error"], sort=False).size().reset_index()
        self.parts.append(
            f"{len(failed):,} of {counted(len(runs), 'run')} failed and are left out of the "
            "figures above. results.csv gives each error; a rerun tries them again."
        )
        self.parts += [
            f"{counted(count, 'run')} of {method} on {data}: {error}"
            for data, method, error, count in causes.head(_FAILURES_SHOWN).to_numpy()
        ]

    def add_tests_across(self, runs: pd.DataFrame, metric: str) -> None:
        """Ranks and tests over the data sets, if there are two or more, and two or more methods."""
        scores = comparisons.mean_scores(runs, metric)
        if runs["data"].nunique() > 1 and runs["method"].nunique() > 1:
            for column, kept, reason in (
                ("data", scores.index, "no method has a result there"),
                ("method", scores.columns, "there is no result on some data set"),
            ):
                if absent := [name for name in runs[column].unique() if name not in kept]:
                    self.parts.append(
                        f"Ranks and tests across data sets leave out {listed(absent)}: {reason}."
                    )
        n_sets, n_methods = scores.shape
        if n_sets < 2 or n_methods < 2:
            return
        self.parts.append(comparisons.ranks(scores))
        if n_methods > MAX_PAIRED_METHODS:
            return
        self.parts.append(comparisons.across_data_sets(scores))
        self.figures["critical-difference"] = partial(_critical_difference, scores)
        if n_sets < _FEWEST_SETS_FOR_WILCOXON:
            self.parts.append(
                f"Wilcoxon's test needs {_FEWEST_SETS_FOR_WILCOXON} or more data sets to reach "
                "p < 0.05, however large the differences."
            )

    def _as_markdown(self) -> str:
        blocks = [
            f"## {markdown(part.title)}\n\n{part.as_markdown()}"
            if isinstance(part, Table)
            else markdown(part) + "\n"
            for part in self.parts
        ]
        return "\n".join(blocks + [f"![{name}](figures/{name}.png)\n" for name in self.figures])


def summarize(results: Results, metric: str = "accuracy") -> Summary:
    """Means with intervals, tests within and across data sets, and the hypervolume of fronts."""
    check_choice("metric", metric, METRICS)
    if results.table.empty:
        return Summary(["No run has ended yet."])
    runs = comparisons.labelled(results.table)
    summary = Summary([comparisons.means(runs, metric)])
    if (n_methods := runs["method"].nunique()) > MAX_PAIRED_METHODS:
        summary.parts.append(
            f"Pairs are tested among at most {MAX_PAIRED_METHODS} methods and settings, and this "
            f"study has {n_methods:,}. Compare the most promising in a study with another seed."
        )
    elif within := comparisons.within_data_sets(runs, metric):
        summary.parts.append(within)
    summary.add_tests_across(runs, metric)
    if len(results.fronts):
        summary.parts.append(comparisons.hypervolumes(results))
    summary.add_failures(results.table)
    return summary


def _critical_difference(scores: pd.DataFrame) -> "Figure":
    from tinyevo.studies.plots import plot_critical_difference

    return plot_critical_difference(scores)
