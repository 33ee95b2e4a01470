"""`tinyevo predict`: label a table's rows with a saved model."""

import csv
import io
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tinyevo.cli import options
from tinyevo.cli.tables import Reading, with_reading_options
from tinyevo.cli.terminal import say, warn
from tinyevo.data.messages import TableWarning
from tinyevo.data.spreadsheets import defused

if TYPE_CHECKING:
    from tinyevo.model.network import Network

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip", ".tsv", ".arff")


@with_reading_options
def predict(
    model_file: options.ModelFile,
    data: options.Data,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="Else to standard output."),
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class.")
    ] = False,
    row: options.Row = None,
    max_parameters: options.MaxParameters = None,
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="Put no ' before labels that a spreadsheet would run."),
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Predict a label for each row of a table, in order, as CSV.

    Columns are found by name, and extra ones are ignored.
    """
    from tinyevo.data.batches import read_batches
    from tinyevo.model.file import load_model

    if output is not None:
        if output.suffix.lower() in _NOT_CSV:
            raise ValueError(f"predictions are written as CSV, so not to {str(output)!r}")
        options.check_output(output, model_file, data)
    model = load_model(model_file).select(row, max_parameters)
    network = model.network
    batches = read_batches(
        data,
        network.encoding,
        model.notes.get("table"),
        needed=network.used_columns,
        in_place=True,
        **reading,
    )
    names = [model.target or "prediction"]
    if probabilities:
        names += [f"p({label})" for label in network.classes]
    # The heading waits for the first rows, so that a file that is refused prints nothing.
    heading = [",".join(_cells(names, verbatim))]
    labels = _cells(network.classes, verbatim)
    with _line_writer(output) as write:
        for batch in batches:
            for note in batch.notes:
                warn(note)
            write(heading + _lines(network, batch.X, labels, probabilities))
            heading = []
        write(heading)


def _lines(network: "Network", X: Any, labels: list[str], probabilities: bool) -> list[str]:
    import msgspec

    if len(X) == 0:
        return []
    # The reader has named any unknown categories.
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        raw = network.encoding.raw(X)
    cells = [labels[index] for index in network.predictor.classify(raw).tolist()]
    if not probabilities:
        return cells
    # The JSON encoder writes every digit, several times faster than Python's formatting.
    numbers = msgspec.json.encode(network.predictor.probabilities(raw).tolist())
    return list(map(",".join, zip(cells, numbers[2:-2].decode().split("],["), strict=True)))


def _cells(values: Iterable[object], verbatim: bool) -> list[str]:
    cells = []
    for text in map(str, values):
        if not verbatim and defused(text) != text:
            warn(f"Note: {text!r} gets a ' in front, or a spreadsheet would run it (--verbatim).")
            text = defused(text)
        line = io.StringIO()
        csv.writer(line).writerow([text])
        cells.append(line.getvalue().removesuffix("\r\n"))
    return cells


@contextmanager
def _line_writer(output: Path | None) -> Iterator[Callable[[list[str]], object]]:
    from tinyevo.model.atomic import open_atomically

    def encoded(lines: list[str]) -> bytes:
        return "\n".join([*lines, ""]).encode()

    if output is not None:
        with open_atomically(output) as file:
            yield lambda lines: file.write(encoded(lines))
    elif sys.stdout.isatty():
        yield lambda lines: say("\n".join(lines)) if lines else None
    else:
        yield lambda lines: sys.stdout.buffer.write(encoded(lines))
        sys.stdout.flush()
