"""The report: one HTML file, with every network of a front drawn and written out in advance."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import CategoryColumn, NumberColumn
from tinyevo.model.atomic import AnyPath, write_atomically
from tinyevo.model.formulas import as_text
from tinyevo.model.formulas.circuit import column_names
from tinyevo.model.formulas.writing import date
from tinyevo.model.model import Model
from tinyevo.model.network import Network
from tinyevo.model.rules import as_rules
from tinyevo.report import measures, scores
from tinyevo.report.charts import front_charts, history_chart
from tinyevo.report.diagram.scene import network_scene
from tinyevo.report.diagram.shapes import Scene
from tinyevo.report.markup import render
from tinyevo.report.measures import Sample
from tinyevo.report.subject import model_of

_MOST_PARAMETERS_AS_RULES = 500
_MOST_CLASSES_IN_A_MATRIX = 12
_MOST_MISTAKES = 12
# Rows × columns × parameters that one network's importances may cost.
_IMPORTANCE_WORK = 4e8


@dataclass(frozen=True)
class _Needed:
    name: str
    values: str
    importance: float | None


@dataclass(frozen=True)
class _Confusion:
    """A matrix or, for many classes, the commonest (true class, answer, count) mistakes."""

    names: list[Any]
    counts: list[list[int]]
    shares: list[list[float]]
    mistakes: list[tuple[Any, Any, int]] | None


@dataclass(frozen=True)
class _Panel:
    network: Network
    scene: Scene
    formulas: str
    rules: str | None
    needed: list[_Needed]
    scores: list[scores.Score]
    accuracy: float | None
    confusion: _Confusion | None
    commands: dict[str, str]


def write_report(
    model: Any,
    path: AnyPath,
    X: Any = None,
    y: Any = None,
    *,
    model_file: AnyPath = "model.json",
    data_name: str | None = None,
) -> None:
    """Write one HTML file that needs no network. It holds counts from the rows, but no row.

    `X` adds each column's importance, and `y` accuracy and confusions. `model_file` is the name
    that the export commands use, and `data_name` says where the rows came from.
    """
    model = model_of(model)
    given = None
    if X is not None or y is not None:
        source = None if data_name is None else Path(data_name).name
        given = scores.given_rows(model, measures.sample_of(model.network, X, y), source)
    panels = [_panel(model, row, given, Path(model_file)) for row in range(len(model.front))]
    accuracies = [panel.accuracy for panel in panels if panel.accuracy is not None]
    page = render(
        "report.html",
        model=model,
        panels=panels,
        front=front_charts(model, accuracies or None),
        history=history_chart(model),
        remarks=scores.remarks(model),
        given=given.rows if given else None,
        importance_meaning=measures.importance_meaning(given.sample) if given else None,
    )
    write_atomically(path, page)


def _panel(model: Model, row: int, given: scores.Given | None, model_file: Path) -> _Panel:
    network = model.front[row].network
    found = scores.stored_scores(model, row)
    accuracy = confusion = None
    if given and given.sample.truth is not None:
        counts = measures.confusion(network, given.sample)
        confusion = _confusion(network, counts)
        if not given.held_out:
            accuracy = measures.accuracy(counts)
            found.append(given.score(accuracy))
    has_rules = network.kind == "rbf" and network.n_parameters <= _MOST_PARAMETERS_AS_RULES
    return _Panel(
        network=network,
        scene=network_scene(network),
        formulas=as_text(network),
        rules=as_rules(network) if has_rules else None,
        needed=_needed(network, given.sample if given else None),
        scores=found,
        accuracy=accuracy,
        confusion=confusion,
        commands=_commands(model_file, row),
    )


def _needed(network: Network, sample: Sample | None) -> list[_Needed]:
    importances: dict[int, Any] = dict.fromkeys(network.used_columns)
    if sample and importances:
        affordable = _IMPORTANCE_WORK / len(importances) / max(network.n_parameters, 1)
        importances = measures.importance(network, sample, int(np.clip(affordable, 200, 2000)))
    names = column_names(network.encoding)
    return [
        _Needed(names[column], _values(network, column), importance)
        for column, importance in importances.items()
    ]


def _values(network: Network, index: int) -> str:
    match network.encoding.columns[index]:
        case CategoryColumn(categories=categories):
            more = f" and {len(categories) - 4:,} more" if len(categories) > 5 else ""
            return ", ".join(categories[: 4 if more else 5]) + more
        case NumberColumn(kind="date", low=low, high=high):
            return f"{date(low)} to {date(high)}"
        case NumberColumn(kind="number" | "percentage" | "time", low=low, high=high):
            digits = next(
                (n for n in range(5, 17) if f"{low:.{n - 2}g}" != f"{high:.{n - 2}g}"), 17
            )
            return f"{low:.{digits}g} to {high:.{digits}g}"
    return "true or false"


def _confusion(network: Network, counts: NDArray[np.intp]) -> _Confusion:
    names = [*network.classes, measures.UNKNOWN_LABEL]
    if len(network.classes) <= _MOST_CLASSES_IN_A_MATRIX:
        return _Confusion(names, counts.tolist(), measures.row_shares(counts).tolist(), None)
    wrong = [(names[i], names[j], int(counts[i, j])) for i, j in np.argwhere(counts) if i != j]
    return _Confusion(names, [], [], sorted(wrong, key=lambda cell: -cell[2])[:_MOST_MISTAKES])


def _commands(model_file: Path, row: int) -> dict[str, str]:
    # A path that starts with a dash would be read as an option.
    path = f"./{model_file}" if str(model_file).startswith("-") else str(model_file)
    export = f"tinyevo export {shlex.quote(path)} --row {row}"
    return {
        "C": f"{export} -o network.h",
        "C without floating point": f"{export} --integer -o network.h",
        "ONNX": f"{export} -o network.onnx",
    }
