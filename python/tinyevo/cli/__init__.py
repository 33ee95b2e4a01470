"""The `tinyevo` command. Each subcommand imports what it needs when it runs, to start quickly."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from tinyevo.cli.terminal import INTERRUPTED, plain_warnings, warn

_COMMANDS = ("fit", "predict", "report", "export", "study", "reproduce")

_MISTAKE = 2
_BROKEN_PIPE = 141


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 2."""
    if arguments is None:  # The process is ours.
        # Imports make many objects and little garbage. Searching them for it, as they come and
        # again at the end, took a fifth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        with plain_warnings():
            # On Windows, typer would take a column's name or `--missing ?` for a file pattern.
            _app()(arguments, prog_name="tinyevo", windows_expand_args=False)
    except BrokenPipeError:
        # As under `| head`. Python would complain again when it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_BROKEN_PIPE)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        warn(f"tinyevo: error: {_describe(error)}")
        sys.exit(_MISTAKE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in _COMMANDS:
        app.command(name)(getattr(import_module(f"tinyevo.cli.{name}"), name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from tinyevo._core import __version__, vector_level

        print(f"tinyevo {__version__} ({vector_level()})")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Design the smallest neural network that classifies a table well."""


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.strerror}: {str(error.filename)!r}"
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error)
