"""`tinyevo report`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyevo.cli.options import ModelFile, Sheet, check_output
from tinyevo.cli.terminal import say, warn


def report(
    model_file: ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]",
            help="A file or built-in data set on which to score every network.",
        ),
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="REPORT.html", help="The file to write.")
    ],
    sheet: Sheet = None,
) -> None:
    """Write one HTML file in which to explore a model's networks. It works offline."""
    from tinyevo.model.file import load_model
    from tinyevo.report.page import write_report

    check_output(output, model_file, data)
    model = load_model(model_file)
    X = y = None
    if data is not None:
        from tinyevo.data.batches import read_rows

        batch = read_rows(
            data,
            model.network.encoding,
            model.notes.get("table"),
            target=model.target,
            classes=model.network.classes,
            sheet=sheet,
        )
        for note in batch.notes:
            warn(note)
        X, y = batch.X, batch.y
    write_report(model, output, X, y, model_file=model_file, data_name=data)
    say(f"Wrote {output}")
