"""What `tinyevo fit` says of its result, for a person and for a program."""

from typing import Any

from tinyevo.data.messages import counted, listed
from tinyevo.model.model import Model

_MOST_FORMULA_LINES = 80
_FRONT_COLUMNS = {
    "kind": ("kind", ""),
    "n_units": ("units", "d"),
    "n_parameters": ("parameters", "d"),
    "train_error": ("training error", ".1%"),
    "validation_loss": ("validation loss", ".4f"),
    "test_accuracy": ("held-out accuracy", ".1%"),
}


def as_text(model: Model) -> str:
    parts = [_formulas(model), _size(model) + _scores(model)]
    if len(model.front) > 1:
        parts.insert(0, _front(model))
    return "".join("\n" + "\n".join(lines) + "\n" for lines in parts).removesuffix("\n")


def as_object(model: Model, n_rows: int) -> dict[str, Any]:
    network, held_out, columns = model.network, model.notes["holdout"], model.front_columns()
    return {
        "n_rows": n_rows,
        "target": model.target,
        "classes": list(network.classes),
        "test_accuracy": held_out.get("accuracy"),
        "n_parameters": network.n_parameters,
        "baseline_accuracy": held_out.get("baseline_accuracy"),
        **{key: held_out[key] for key in ("n_train", "n_test", "seed", "refit")},
        "cv": model.notes.get("cv"),
        "linear": network.is_linear,
        "columns": _used_columns(model),
        "front": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
    }


def _front(model: Model) -> list[str]:
    columns = model.front_columns()
    table = [["row", *map(str, range(len(model.front)))]]
    table += [
        [title, *(format(value, style) for value in columns[name])]
        for name, (title, style) in _FRONT_COLUMNS.items()
        if name in columns
    ]
    marks = ["", *("dominated" if dominated else "" for dominated in columns["dominated"])]
    marks[1 + model.chosen] = "<- chosen"
    aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in table]
    lines = ["  ".join(cells).rstrip() for cells in zip(*aligned, marks, strict=True)]
    if "test_accuracy" in columns:
        lines += [
            "The held-out rows played no part in this choice. If you choose another row by its",
            "held-out accuracy, that score is then optimistic.",
        ]
    return lines


def _formulas(model: Model) -> list[str]:
    lines = str(model.network).splitlines()
    if len(lines) > _MOST_FORMULA_LINES:
        rest = len(lines) - _MOST_FORMULA_LINES
        lines[_MOST_FORMULA_LINES:] = [f"... {rest} more lines; `tinyevo report` shows them all."]
    return lines


def _used_columns(model: Model) -> list[str]:
    network = model.network
    return [network.encoding.columns[index].name for index in network.used_columns]


def _size(model: Model) -> list[str]:
    network, used = model.network, _used_columns(model)
    lines = [
        f"Size: {counted(network.n_parameters, 'parameter')}, "
        f"{counted(network.n_units, 'hidden unit')}, "
        f"{len(used)} of {counted(len(network.encoding.columns), 'column')}"
        + (f" ({listed(used)})" if used else "")
    ]
    if not used:
        lines.append("This network reads no column: it gives every row the same class.")
    elif network.is_linear and model.objective == "validation_loss":
        lines.append("A linear model is enough: no other network found was clearly better.")
    return lines


def _scores(model: Model) -> list[str]:
    held_out, cv = model.notes["holdout"], model.notes.get("cv")
    if held_out.get("accuracy") is None:
        lines = ["No rows were held out and scored, so the accuracy on new rows is unknown."]
    else:
        lines = [
            f"Held-out accuracy: {held_out['accuracy']:.1%} on "
            f"{counted(held_out['n_test'], 'unseen row')}{_baseline(held_out)}"
        ]
        if held_out["refit"]:
            lines.append(
                f"That score belongs to a network of {held_out['n_parameters']} parameters fitted "
                f"on the other {held_out['n_train']:,} rows.\nThe network above was then fitted on "
                "all rows, so it has no held-out score of its own."
            )
    if cv:
        lines.append(
            f"Cross-validated accuracy: {cv['accuracy']:.1%}, standard deviation "
            f"{cv['deviation']:.1%} over {cv['folds']} folds{_baseline(cv)}"
        )
    return lines


def _baseline(scores: dict[str, Any]) -> str:
    accuracy = scores.get("baseline_accuracy")
    return "" if accuracy is None else f" (logistic regression: {accuracy:.1%})"
