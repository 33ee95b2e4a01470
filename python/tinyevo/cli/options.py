"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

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

Sheet: TypeAlias = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The workbook's sheet to read.")
]
Separator: TypeAlias = Annotated[
    str | None, typer.Option(metavar="CHAR", help="Between cells: a character, tab or space.")
]
Decimal: TypeAlias = Annotated[str | None, typer.Option(metavar="MARK", help="'.' or ','.")]
TextEncoding: TypeAlias = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding, such as cp1252.")
]
Header: TypeAlias = Annotated[
    int | None, typer.Option(metavar="ROW", min=1, help="The row of column names, from 1.")
]
NoHeader: TypeAlias = Annotated[
    bool, typer.Option("--no-header", help="The file has no column names.")
]
DateFormat: TypeAlias = Annotated[
    str | None, typer.Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")
]
Missing: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Text for a missing value. Repeatable.")
]


def read_options(header: int | None, no_header: bool, **others: Any) -> dict[str, Any]:
    """The reading options that were given, as the readers take them."""
    if header is not None and no_header:
        raise ValueError("give --header or --no-header, not both")
    options = {"header": False if no_header else header, **others}
    return {name: value for name, value in options.items() if value is not None}


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Before any work is done, refuse an output that cannot be written or is one of the inputs."""
    from tinyevo.model.atomic import check_writable

    for source in inputs:
        if source and output.is_file() and Path(source).is_file() and output.samefile(source):
            raise ValueError(f"the output {str(output)!r} would overwrite the input")
    check_writable(output)
