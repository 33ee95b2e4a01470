"""`tinyevo report`: one HTML file in which to explore a model."""

from pathlib import Path
from typing import Annotated

import typer

from tinyevo.cli import options
from tinyevo.cli.tables import Reading, read_for, with_reading_options
from tinyevo.cli.terminal import say, warn


@with_reading_options
def report(
    model_file: options.ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(metavar="DATA", help="A table on which to score every network."),
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="REPORT.html", help="The file to write.")
    ],
    reading: Reading,
) -> None:
    """Write one HTML file in which to explore a model's networks. It works offline.

    DATA adds each column's importance and, if it holds the labels, accuracy and confusions.
    """
    from tinyevo.model.file import load_model
    from tinyevo.report.page import write_report

    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report is HTML, so its name must end in .html; got {str(output)!r}")
    options.check_output(output, model_file, data)
    model = load_model(model_file)
    X = y = None
    if data is not None:
        columns = {column for row in model.front for column in row.network.used_columns}
        batch = read_for(model, data, columns, reading)
        X, y = batch.X, batch.y
        if y is None:
            warn(f"Note: no labels were found in {data!r}, so the report has no accuracy on it.")
    write_report(model, output, X, y, model_file=model_file, data_name=data)
    say(f"Wrote {str(output)!r}.")
