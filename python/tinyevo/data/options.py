"""What a user can say about a file, in place of what would be decided from its contents."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, get_args

from tinyevo.data.cells import Kind
from tinyevo.data.messages import listed, quoted

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_SEPARATOR_WORDS = {word: sign for sign, word in SEPARATOR_NAMES.items()} | {"\\t": "\t"}


class ReadOptions(TypedDict, total=False):
    """Keyword arguments of the readers. One that is absent or None is decided from the file."""

    separator: str | None
    """One character, "tab", or "space" for any run of spaces and tabs."""
    decimal: str | None
    """The decimal mark: "." or ","."""
    encoding: str | None
    header: bool | int | None
    """False if there are no column names, True if there are, or their row, counting from 1."""
    sheet: str | int | None
    """A workbook's sheet, by name or counting from 1."""
    date_format: str | None
    """As for `strptime`, such as "%d/%m/%Y"."""
    missing: Sequence[str] | None
    """More text that stands for a missing value, in any column."""
    kinds: Mapping[str, str] | None
    """For each named column: "number", "category", "boolean" or "date"."""
    drop: Sequence[str] | None
    """Columns to leave out."""
    keep: Sequence[str] | None
    """Columns to keep although they seem only to number or name the rows."""


def checked(options: ReadOptions) -> ReadOptions:
    """The options, with their other spellings resolved."""
    if unknown := sorted(options.keys() - ReadOptions.__annotations__.keys()):
        raise TypeError(f"Unknown reading option: {listed(unknown)}.")
    options = options.copy()
    if (separator := options.get("separator")) is not None:
        options["separator"] = separator = _SEPARATOR_WORDS.get(separator, separator)
        if not re.fullmatch(r"[\t -!#-/:-@\[-`{-~\x01\x1f]", separator):
            raise ValueError(
                f"The separator must be one ASCII sign, 'tab' or 'space', not {quoted(separator)}."
            )
    if options.get("decimal") not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', not {quoted(options['decimal'])}.")
    if (encoding := options.get("encoding")) is not None:
        try:
            "a".encode(encoding)
        except (LookupError, UnicodeError):
            raise ValueError(f"{quoted(encoding)} is no text encoding, as cp1250 is.") from None
    header = options.get("header")
    if not (header is None or isinstance(header, bool) or (isinstance(header, int) and header > 0)):
        raise ValueError(f"header must be True, False or a row from 1, not {quoted(header)}.")
    if "%" not in (options.get("date_format") or "%"):
        raise ValueError(f"{quoted(options['date_format'])} is no date format, as %d/%m/%Y is.")
    for name, kind in (options.get("kinds") or {}).items():
        if kind not in get_args(Kind):
            raise ValueError(
                f"The kind of {quoted(name)} must be one of {listed(get_args(Kind))}, "
                f"not {quoted(kind)}."
            )
    for key in ("missing", "drop", "keep"):
        values: Any = options.get(key) or ()
        options[key] = [str(v) for v in ([values] if isinstance(values, str) else values)]
    return options
