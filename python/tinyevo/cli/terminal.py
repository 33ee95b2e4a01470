"""Printing text that may hold a user's column names and labels."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

INTERRUPTED = 130
"""The exit status after Ctrl-C."""

# Control characters but the line feed, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(text: object = "") -> None:
    """Print to standard output. Nothing in `text` acts as markup or as a terminal command."""
    _print(text, sys.stdout)


def warn(text: object) -> None:
    """As `say`, to standard error."""
    _print(text, sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each warning once, as a line for a user and without a place in our source."""
    seen = set()

    def show(message: Warning | str, *place: object, **details: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            warn(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _print(text: object, stream: TextIO) -> None:
    shown = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
