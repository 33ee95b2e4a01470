"""Text that differs only in how it was typed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tinyevo.data.cells import as_category, truth_of
from tinyevo.data.messages import listed, quoted
from tinyevo.data.numerals import parse_number

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def tidy(cell: Any) -> Any:
    """Text without spaces around it or invisible marks, and with its accents composed."""
    if not isinstance(cell, str):
        return cell
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


def tidy_all(cells: Sequence[Any]) -> list[Any]:
    with suppress(TypeError):  # not all are text
        if "".join(cells).isascii():
            return list(map(str.strip, cells))
    return list(map(tidy, cells))


def loose(text: str) -> str:
    """What is left of a text without its case, spacing, letter width and final full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return "".join(text.casefold().split()).removesuffix(".")


def respellings(rows_of: Mapping[str, int]) -> tuple[dict[str, str], list[list[str]]]:
    """Each variant's usual spelling, and the groups of variants that stay apart.

    Short codes that are common in both cases, such as the genotypes Aa and aa, stay apart.
    """
    groups: dict[str, list[str]] = {}
    for text in rows_of:
        groups.setdefault(loose(text), []).append(text)
    all_short = all(len(key) <= 2 for key in groups)
    usual, apart = {}, []
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda text: (-rows_of[text], text))
            if all_short and 5 * rows_of[group[1]] > rows_of[group[0]]:
                apart.append(group)
            else:
                usual.update(dict.fromkeys(group[1:], group[0]))
    return usual, apart


class NameFinder:
    """Finds a column by its name, if need be under another case or spacing of it."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._places: dict[tuple[object, str], list[int]] = {}
        for position, name in enumerate(names):
            for key in (tidy, loose):
                self._places.setdefault((key, key(name)), []).append(position)

    def find(self, name: str) -> int | None:
        places = self._places.get((tidy, tidy(name))) or self._places.get((loose, loose(name)), [])
        if len(places) > 1:
            raise ValueError(f"More than one column is named {quoted(name)}.")
        return places[0] if places else None

    def require(self, name: object) -> int:
        position = self.find(str(name))
        if position is None:
            raise ValueError(
                f"There is no column {quoted(name)}. The columns are {listed(self.names, 20)}."
            )
        return position


class Matcher:
    """Finds a cell among known names: exactly, else in another spelling if only one fits."""

    def __init__(self, known: Iterable[Any]) -> None:
        self._exact = {as_category(value): value for value in known}
        self._near: dict[object, list[Any]] = {}
        for text, value in self._exact.items():
            for key in self._keys(text or "", "."):
                self._near.setdefault(key, []).append(value)

    def find(self, cell: Any, decimal: str = ".") -> Any:
        text = as_category(cell) or ""
        if text in self._exact:
            return self._exact[text]
        near = next((self._near[k] for k in self._keys(text, decimal) if k in self._near), [])
        return near[0] if len(near) == 1 else None

    @staticmethod
    def _keys(text: str, decimal: str) -> Iterator[object]:
        text = tidy(text)
        # A spreadsheet saves the code 01 as 1, and pandas saves 1 as 1.0. Long codes would round.
        number = parse_number(text, decimal) if len(text) <= 15 else None
        yield loose(text) if number is None else number
        if (truth := truth_of(text)) is not None:
            yield "boolean", truth
