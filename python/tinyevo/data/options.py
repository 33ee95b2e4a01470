"""What a user can say about a file, in place of what would be decided from its contents."""

from collections.abc import Mapping, Sequence
from typing import TypedDict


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
