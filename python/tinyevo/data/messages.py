"""Users' text inside messages, and the warning about what was done with their table."""

from collections.abc import Sequence


class TableWarning(UserWarning):
    """Part of a table was left out or read in a way that its owner should know."""


def quoted(value: object) -> str:
    """A value in quotes, cut short, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
