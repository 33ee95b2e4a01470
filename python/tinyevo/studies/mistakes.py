"""Mistakes in a study, each named by the key that it has in a study file."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from tinyevo.data.messages import listed
from tinyevo.model.model import is_whole


class StudyError(ValueError):
    """`keys` lead to the mistake, as ("methods", "de", "grid")."""

    def __init__(self, problem: str, *keys: str) -> None:
        super().__init__(problem, *keys)
        self.problem, self.keys = problem, keys

    def __str__(self) -> str:
        return f"{dotted(self.keys)}: {self.problem}" if self.keys else self.problem


def dotted(keys: Iterable[str]) -> str:
    """A key as TOML writes it."""
    return ".".join(
        key if re.fullmatch(r"[\w-]+", key) else json.dumps(key, ensure_ascii=False)
        for key in map(str, keys)
    )


@contextmanager
def under(*keys: str) -> Iterator[None]:
    """Whatever is wrong inside the block belongs under these keys."""
    try:
        yield
    except StudyError as error:
        raise StudyError(error.problem, *keys, *error.keys) from None
    except (ValueError, OSError) as error:
        raise StudyError(str(error), *keys) from None


def check_keys(given: Iterable[str], known: Collection[str], noun: str = "key") -> None:
    for key in given:
        if key not in known:
            raise StudyError(f"unknown {noun}; {suggestion(key, known)}", key)


def check_choice(key: str, value: Any, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise StudyError(f"{value!r} is not known; {suggestion(value, known)}", key)


def check_whole(key: str, value: Any, low: int, high: int) -> None:
    if not is_whole(value, low, high):
        raise StudyError(f"must be a whole number from {low} to {high:,}; got {value!r}", key)


def check_type(key: str, value: Any, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise StudyError(f"must be {expected}; got {value!r}", key)


def suggestion(value: Any, known: Collection[str]) -> str:
    if close := get_close_matches(str(value), known, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {listed(list(known), most=30)}"
