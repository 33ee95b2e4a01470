"""`tinyevo export`: a saved network as C or ONNX."""

from pathlib import Path
from typing import Annotated

import typer

from tinyevo.cli import options
from tinyevo.cli.tables import Reading, read_for, with_reading_options
from tinyevo.cli.terminal import say


@with_reading_options
def export(
    model_file: options.ModelFile,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="DATA",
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
    row: options.Row = None,
    max_parameters: options.MaxParameters = None,
    reading: Reading,
) -> None:
    """Write a network as one C header, or as an ONNX file."""
    from tinyevo.export import export_network
    from tinyevo.model.file import load_model

    options.check_output(output, model_file, data)
    model = load_model(model_file).select(row, max_parameters)
    X = None if data is None else read_for(model, data, model.network.used_columns, reading).X
    say(export_network(model.network, output, integer=integer, X=X))
