"""`tinyevo export`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyevo.cli.options import MaxParameters, ModelFile, Row, Sheet, check_output
from tinyevo.cli.terminal import say, warn


def export(
    model_file: ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]",
            help="A file or built-in data set on which to check an integer export.",
        ),
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.h|OUT.onnx", help="The file to write.")
    ],
    integer: Annotated[
        bool, typer.Option("--integer", help="Write C that needs no floating point.")
    ] = False,
    row: Row = None,
    max_parameters: MaxParameters = None,
    sheet: Sheet = None,
) -> None:
    """Write a network as one C header, or as an ONNX file."""
    from tinyevo.export import export_network
    from tinyevo.model.file import load_model

    check_output(output, model_file, data)
    model = load_model(model_file).select(row, max_parameters)
    network, X = model.network, None
    if data is not None:
        from tinyevo.data.batches import read_rows

        decisions = model.notes.get("table")
        batch = read_rows(
            data,
            network.encoding,
            decisions,
            target=model.target,
            classes=network.classes,
            needed=network.used_columns,
            sheet=sheet,
        )
        for note in batch.notes:
            warn(note)
        X = batch.X
    say(export_network(network, output, integer=integer, X=X))
