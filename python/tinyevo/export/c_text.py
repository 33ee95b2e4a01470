"""Users' text and our numbers as C source: identifiers, comments and literals."""

import json
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from tinyevo.model.formulas.writing import visible

LONGEST_STRING = 4095
"""The bytes that C99 promises a string literal."""

_LONGEST_WORDS = 48


def prefix_for(stem: str) -> str:
    """What a header's names start with: the file's name, if that is an identifier."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", stem):
        return stem
    words = _words(stem)
    return words if words[:1].isalpha() else f"model_{words}".rstrip("_")


def constant_names(texts: Sequence[str]) -> list[str]:
    """A distinct upper-case name for each text. Those that would clash get their position."""
    plain = [_words(_signs_in_words(text)).upper()[:_LONGEST_WORDS].rstrip("_") for text in texts]
    return distinct([name or str(position) for position, name in enumerate(plain)])


def distinct(names: list[str]) -> list[str]:
    """The names, with `_POSITION` after any that came before."""
    reserved, result = set(names), dict[str, None]()
    for position, name in enumerate(names):
        if name in result:
            while name in reserved:
                name = f"{name}_{position}"
            reserved.add(name)
        result[name] = None
    return list(result)


def comment(text: str) -> str:
    """Quoted text that cannot end a comment, start one, join lines or hide what follows."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", r"\\\g<0>", visible(quoted))


def string(text: str) -> str:
    """A literal that holds the text as UTF-8, whatever the compiler takes the file to be."""
    data = utf8(text)
    if len(data) > LONGEST_STRING:
        raise ValueError(
            f"The label {text[:40]!r}… has {len(data)} bytes, and a C string holds {LONGEST_STRING}"
        )
    escaped = re.sub(rb'["\\?]', rb"\\\g<0>", data)
    return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\%03o" % ord(byte[0]), escaped).decode() + '"'


def utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def single(value: float) -> str:
    """The shortest literal that gives the nearest float."""
    return f"{np.float32(value)!s}f"


def index_type(largest: int) -> str:
    """The narrowest type that counts to `largest` on every compiler."""
    if largest < 2**8:
        return "unsigned char"
    return "unsigned short" if largest < 2**16 else "unsigned long"


def _signs_in_words(text: str) -> str:
    """Keeps apart labels such as -1 and 1, or <=50K and >50K."""
    text = re.sub(r"^-(?=\d|$)|(?<=\w)-$", " minus ", text)
    for sign, word in {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus"}.items():
        text = text.replace(sign, f" {word} ")
    return text


def _words(text: str) -> str:
    """ASCII words joined by underscores. Accents go, and other scripts become code points."""
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    spelt = (
        c if c.isascii() else f"u{ord(c):04x}" if c.isalnum() else " "
        for c in letters
        if not unicodedata.combining(c)
    )
    return "_".join(re.findall(r"[A-Za-z0-9]+", "".join(spelt)))
