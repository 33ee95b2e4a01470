"""Colours and labels that all pictures share. Hues are Okabe and Ito's, for colour-blind eyes."""

import unicodedata

from tinyevo.model.formulas.writing import visible

BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
ORANGE = "#e69f00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"

INK = "#1c2530"
MUTED = "#5a6675"
WIRE = "#98a2ae"
GRID = "#e3e7ec"
PANEL = "#f3f5f8"
PAPER = "#ffffff"


def label(text: object, limit: int = 32) -> str:
    """A user's text on one line. A long one loses its middle, since names differ at their ends."""
    line = visible(text)
    if len(line) <= limit:
        return line
    tail = (limit - 1) // 2
    return f"{line[: limit - 1 - tail]}…{line[-tail:]}"


def text_width(text: str, size: float) -> float:
    """A generous guess, for layouts that are made without fonts."""
    return size * sum(_width(character) for character in text)


def _width(character: str) -> float:
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;'|()[]fijlrt":
        return 0.38
    return 0.74 if character.isupper() or character in "=+<>#&" else 0.63
