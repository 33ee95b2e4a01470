"""tinyevo export"""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[Path, typer.Argument(help="A model file written by `tinyevo fit`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="NAME.h or NAME.onnx.")],
    data: Annotated[
        str | None, typer.Argument(help="Rows on which to check an integer export.")
    ] = None,
    integer: Annotated[bool, typer.Option("--integer", help="C without floating point.")] = False,
    row: Annotated[int | None, typer.Option(help="This row of the front.")] = None,
    max_parameters: Annotated[
        int | None, typer.Option(help="The best network of at most this size.")
    ] = None,
) -> None:
    """Write a model as a C header or an ONNX file."""
    from tinyevo.data.reading import read_table
    from tinyevo.export import export_network
    from tinyevo.model.file import load_model

    network = load_model(model).select(row, max_parameters).network
    X = None if data is None else read_table(data)
    typer.echo(export_network(network, output, integer=integer, X=X))
