"""`tinyevo fit`: design a network for a table, and score it on rows that it has not seen."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tinyevo.cli import options
from tinyevo.cli.tables import Reading, given, with_reading_options
from tinyevo.cli.terminal import INTERRUPTED, say, warn

if TYPE_CHECKING:
    from tinyevo.estimators.base import NetworkClassifier


class Method(StrEnum):
    TINY = "tiny"
    DE = "de"
    EMORBFN = "emorbfn"
    GD = "gd"
    LM = "lm"


_NOT_MODELS = {
    *(".arff", ".csv", ".dat", ".data", ".gz", ".ods", ".parquet", ".tsv", ".txt", ".xls", ".xlsx"),
    *(".c", ".h", ".htm", ".html", ".onnx", ".py", ".toml"),
}


def _option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **limits)


@with_reading_options
def fit(
    data: options.Data,
    target: Annotated[str | None, _option("COLUMN", "The labels; else the last column.")] = None,
    method: Annotated[Method, typer.Option(help="How to design the network.")] = Method.TINY,
    seed: Annotated[int, _option("N", "Of the split and search.", min=0, max=2**64 - 1)] = 0,
    output: Annotated[
        Path | None, _option("MODEL.json", "Save the model.", "--output", "-o")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    max_parameters: Annotated[int | None, _option("N", "The greatest size wanted.", min=0)] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="After scoring, fit again on all rows.")
    ] = False,
    cv: Annotated[int | None, _option("K", "Also score by K-fold cross-validation.")] = None,
    group: Annotated[
        str | None, _option("COLUMN", "Keep rows that share its value on one side of a split.")
    ] = None,
    test_share: Annotated[float, _option("SHARE", "Of the rows, held out.")] = 0.25,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Weigh all classes equally, however rare.")
    ] = False,
    max_generations: Annotated[int | None, _option("N", "Of each search.")] = None,
    max_time: Annotated[float | None, _option("SECONDS", "Of each search.")] = None,
    checkpoint: Annotated[
        Path | None, _option("DIR", "Keep the search here; the same command resumes it.")
    ] = None,
    jobs: Annotated[int | None, _option("N", "Threads; else every core.")] = None,
    settings: Annotated[
        list[str] | None,
        _option("NAME=VALUE", "Any other parameter of the estimator. Repeatable.", "--set"),
    ] = None,
    kind: Annotated[
        list[str] | None, _option("COLUMN=KIND", "number, category, boolean or date. Repeatable.")
    ] = None,
    drop: Annotated[list[str] | None, _option("COLUMN", "Leave it out. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _option("COLUMN", "Keep it, though it looks like an id. Repeatable.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Design a network for a table, and score it on held-out rows.

    Ctrl-C stops the search and keeps the best network so far.
    """
    from tinyevo.cli.summary import as_object, as_text
    from tinyevo.cli.trial import Trial
    from tinyevo.data.dataset import load_dataset
    from tinyevo.model.file import save_model

    if output is not None:
        options.check_output(output, data)
        if output.suffix.lower() in _NOT_MODELS:
            raise ValueError(
                f"fit saves a model as JSON, so {str(output)!r} should end in .json; predict, "
                "export and report make other files from that"
            )
    estimator = _estimator(method, seed, balanced)
    flags = {
        "--max-generations": ("max_generations", max_generations),
        "--max-time": ("max_time", max_time),
        "--checkpoint": ("checkpoint", checkpoint),
        "--jobs": ("n_jobs", jobs),
        # EMORBFN finds every size in any case, so there the limit only picks among them.
        "--max-parameters": ("max_parameters", None if method == "emorbfn" else max_parameters),
    }
    _configure(estimator, method, flags, settings or [])

    reading |= given(
        kinds=dict(_pair(text, "--kind", "COLUMN=KIND") for text in kind) if kind else None,
        drop=drop,
        keep=keep,
    )
    dataset = load_dataset(data, target, group=group, **reading)
    tell = warn if as_json else say
    tell("\n".join(dataset.lines))

    trial = Trial(dataset, estimator, max_parameters if method == "emorbfn" else None, tell)
    # A file's name need not be valid Unicode, as all in a model file must be.
    source = Path(data).name.encode(errors="replace").decode()
    trial.notes |= {"source": source, "table": dataset.decisions}
    interrupted = False
    try:
        trial.run(seed=seed, test_share=test_share, group=group, n_folds=cv, refit=refit)
    except KeyboardInterrupt:
        interrupted = True
    model = trial.model
    if model is None:
        warn("Interrupted before any network was found.")
        raise typer.Exit(INTERRUPTED)
    if interrupted and output is None:
        output = _unused_path(f"{Path(data).stem}-interrupted")
    # Saving comes first, so that a closed pipe cannot lose the model, nor a full disk the summary.
    try:
        if output is not None:
            save_model(model, output)
    except (OSError, ValueError):
        tell(as_text(model))
        raise
    if as_json:
        summary = as_object(model, len(dataset.y)) | {"method": method, "interrupted": interrupted}
        print(json.dumps(summary))
    else:
        say(as_text(model))
    if interrupted:
        resume = " The same command resumes the search." if checkpoint else ""
        warn(f"Interrupted. The best model so far is in {str(output)!r}.{resume}")
        raise typer.Exit(INTERRUPTED)
    if output is not None:
        tell(f"Saved to {str(output)!r}.")


def _estimator(method: Method, seed: int, balanced: bool) -> "NetworkClassifier":
    from tinyevo.estimators.named import METHODS

    return METHODS[method](
        random_state=seed,
        class_weight="balanced" if balanced else None,
        verbose=sys.stderr.isatty(),
    )


def _configure(
    estimator: "NetworkClassifier",
    method: Method,
    flags: dict[str, tuple[str, Any]],
    settings: list[str],
) -> None:
    """Set the parameters that flags gave, then those of --set, whose values are JSON or text."""
    known = estimator.get_params()
    for flag, (name, value) in flags.items():
        if value is not None:
            if name not in known:
                raise ValueError(f"{flag} does not apply to --method {method}")
            estimator.set_params(**{name: value})
    for setting in settings:
        name, text = _pair(setting, "--set", "NAME=VALUE")
        if name not in known:
            raise ValueError(f"--method {method} has no {name!r}; it has {', '.join(known)}")
        estimator.set_params(**{name: _value(text)})


def _value(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except (ValueError, RecursionError):
        return list(map(_value, text.split(","))) if "," in text else text


def _pair(text: str, flag: str, form: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise ValueError(f"{flag} takes {form}; got {text!r}")
    return name, value


def _unused_path(stem: str) -> Path:
    path, number = Path(f"{stem}.json"), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}.json")
    return path
