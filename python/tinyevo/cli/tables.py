"""What the commands that read a table share."""

import inspect
from collections.abc import Callable, Collection
from functools import update_wrapper
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

from tinyevo.cli.terminal import warn

if TYPE_CHECKING:
    from tinyevo.data.batches import Batch
    from tinyevo.model.model import Model

Reading: TypeAlias = dict[str, Any]
"""The reading options that were given, as the readers take them."""


def _reading(
    *,
    sheet: Annotated[
        str | None, Option("--sheet", metavar="NAME", help="The workbook's sheet to read.")
    ] = None,
    separator: Annotated[
        str | None, Option(metavar="CHAR", help="Between cells: a character, tab or space.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="'.' or ','.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252.")
    ] = None,
    header: Annotated[
        int | None, Option(metavar="ROW", min=1, help="The row of column names, from 1.")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="The file has no column names.")] = False,
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Text for a missing value. Repeatable.")
    ] = None,
) -> Reading:
    if header is not None and no_header:
        raise ValueError("give --header or --no-header, not both")
    return given(
        sheet=sheet,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        header=False if no_header else header,
        date_format=date_format,
        missing=missing,
    )


def given(**options: Any) -> Reading:
    return {name: value for name, value in options.items() if value is not None}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the reading options in place of the command's parameter `reading`."""
    shared = inspect.signature(_reading).parameters
    parameters = {**inspect.signature(command).parameters, **shared}
    del parameters["reading"]

    def run(**values: Any) -> None:
        reading = _reading(**{name: values.pop(name) for name in shared})
        command(**values, reading=reading)

    update_wrapper(run, command, assigned=("__module__", "__name__", "__doc__"))
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def read_for(model: "Model", data: str, columns: Collection[int], reading: Reading) -> "Batch":
    """These of the model's columns and any labels, read as in training. Notes go to the user."""
    from tinyevo.data.batches import read_rows

    batch = read_rows(
        data,
        model.network.encoding,
        model.notes.get("table"),
        target=model.target,
        classes=model.network.classes,
        needed=columns,
        **reading,
    )
    for note in batch.notes:
        warn(note)
    return batch
