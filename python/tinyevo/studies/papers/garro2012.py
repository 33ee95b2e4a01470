"""Garro, Sossa and Vázquez (2012): networks designed by DE, against backpropagation."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression

from tinyevo.data.builtin import STAND_INS
from tinyevo.data.dataset import Dataset
from tinyevo.estimators.backprop import BackpropClassifier
from tinyevo.estimators.de import DENetClassifier
from tinyevo.model.file import load_model
from tinyevo.studies import comparisons
from tinyevo.studies.methods import Method
from tinyevo.studies.papers import garro_figures, garro_tables
from tinyevo.studies.papers.data import notes_on
from tinyevo.studies.protocols import Garro2012, Holdout
from tinyevo.studies.runner import run_study
from tinyevo.studies.store import Results, check_unused
from tinyevo.studies.study import Study
from tinyevo.studies.summary import Summary

SETS = (
    *("spiral", "synthetic1", "synthetic2", "iris", "wisconsin"),
    *("pima", "bupa", "objects", "wine", "glass"),
)

_BASELINES = {
    f"{solver.upper()} {depth}": BackpropClassifier(solver=solver, hidden_layer_sizes=sizes)
    for solver in ("gd", "lm")
    for depth, sizes in ((1, None), (2, "pyramid"))
}
_GRID: dict[str, list[Any]] = {
    "fitness": ["F1", "F2"],
    "population_size": [50, 100],
    "weight_bound": [2, 4],
    "crossover": [0.1, 0.5, 0.9],
    "mutation": [0.1, 0.5, 0.9],
}
_SENSITIVITY_REPEATS = 5


def reproduce(
    sets: Mapping[str, Dataset],
    folder: Path,
    sensitivity: bool = False,
    repeats: int = 30,
    **how: Any,
) -> Summary:
    """Run or resume a study in each subfolder. `how` goes to `run_study`."""

    def run(name: str, data: Mapping[str, Dataset], methods: Any, protocol: Any) -> Results:
        return run_study(Study(data, methods, protocol), folder / name, **how)

    if not (folder / "paper").exists():  # The summary goes beside the subfolders.
        check_unused(folder)
    summary = Summary()
    methods = _BASELINES | {"DE": Method(DENetClassifier(), keep_models=True)}
    _add_paper(summary, run("paper", sets, methods, Garro2012(repeats)))

    public = {name: dataset for name, dataset in sets.items() if name not in STAND_INS}
    methods = {"DE": DENetClassifier(), **_BASELINES, "logistic": LogisticRegression(max_iter=1000)}
    _add_same_splits(summary, run("same-splits", public, methods, Holdout(repeats, 0.34)))

    if sensitivity:
        methods = {"DE": Method(DENetClassifier(max_generations=2000), _GRID)}
        results = run("sensitivity", sets, methods, Garro2012(min(repeats, _SENSITIVITY_REPEATS)))
        summary.parts += garro_tables.sensitivity(results.table)
        summary.add_failures(results.table)

    summary.parts.append(
        "* A generated stand-in for a set that the authors did not publish. Its scores say nothing "
        "of theirs, and it counts in no mean or test."
    )
    summary.parts += notes_on(sets)
    return summary


def _add_paper(summary: Summary, results: Results) -> None:
    runs = results.table
    summary.parts += [garro_tables.recognition(runs), garro_tables.accuracy(runs)]
    designed = runs[(runs["method"] == "DE") & (runs["status"] == "ok")]
    if len(designed):
        models = designed["model"].map(lambda path: load_model(results.folder / path))
        designed = designed.assign(model=models)
        summary.parts += [garro_tables.functions(designed), garro_tables.extremes(designed)]
        summary.figures["error-curves"] = partial(garro_figures.error_curves, designed)
        summary.figures["run-scores"] = partial(garro_figures.run_scores, designed)
        for name, group in designed.groupby("data", sort=False):
            summary.figures[f"networks-{name}"] = partial(garro_figures.best_and_worst, group)
    summary.add_failures(runs)


def _add_same_splits(summary: Summary, results: Results) -> None:
    runs = results.table
    summary.parts.append(garro_tables.same_splits(runs))
    if pairs := comparisons.within_data_sets(runs, "accuracy"):
        # The p-values stay corrected for all pairs, which the CSV file holds.
        summary.parts.append(replace(pairs, cells=pairs.cells[pairs.cells["first"] == "DE"]))
    summary.add_tests_across(runs, "accuracy")
    summary.add_failures(runs)
