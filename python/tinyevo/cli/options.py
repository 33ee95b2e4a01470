"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

ModelFile: TypeAlias = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, as `tinyevo fit -o` writes.")
]
Row: TypeAlias = Annotated[
    int | None, typer.Option("--row", metavar="I", help="Use this row of the saved front.")
]
MaxParameters: TypeAlias = Annotated[
    int | None,
    typer.Option("--max-parameters", metavar="N", help="Use the best saved network of this size."),
]
Data: TypeAlias = Annotated[
    str, typer.Argument(metavar="DATA", help="A table's file, or a built-in data set's name.")
]


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Before any work is done, refuse an output that cannot be written or is one of the inputs."""
    from tinyevo.model.atomic import check_writable

    for source in inputs:
        if source and output.is_file() and Path(source).is_file() and output.samefile(source):
            raise ValueError(f"the output {str(output)!r} would overwrite the input")
    check_writable(output)
