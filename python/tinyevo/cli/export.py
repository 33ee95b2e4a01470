"""`tinyevo export`"""

from pathlib import Path
from typing import Annotated

import typer

from tinyevo.cli import options
from tinyevo.cli.terminal import say, warn


def export(
    model_file: options.ModelFile,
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
    row: options.Row = None,
    max_parameters: options.MaxParameters = None,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.TextEncoding = None,
    header: options.Header = None,
    no_header: options.NoHeader = False,
    date_format: options.DateFormat = None,
    missing: options.Missing = None,
) -> None:
    """Write a network as one C header, or as an ONNX file."""
    from tinyevo.export import export_network
    from tinyevo.model.file import load_model

    options.check_output(output, model_file, data)
    model = load_model(model_file).select(row, max_parameters)
    network, X = model.network, None
    if data is not None:
        from tinyevo.data.batches import read_rows

        marks = {"separator": separator, "decimal": decimal, "date_format": date_format}
        reading = options.read_options(
            header, no_header, sheet=sheet, encoding=encoding, missing=missing, **marks
        )
        batch = read_rows(
            data,
            network.encoding,
            model.notes.get("table"),
            target=model.target,
            classes=network.classes,
            needed=network.used_columns,
            **reading,
        )
        for note in batch.notes:
            warn(note)
        X = batch.X
    say(export_network(network, output, integer=integer, X=X))
