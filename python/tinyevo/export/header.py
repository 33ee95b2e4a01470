"""What the float and the integer header share: the interface, and tables that stay in flash."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2

from tinyevo.data.encoding import UNITS, CategoryColumn, IgnoredColumn, NumberColumn
from tinyevo.export import c_text
from tinyevo.model.network import Network

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tinyevo.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"comment": c_text.comment, "literal": c_text.string, "single": c_text.single}

_FLASH_READERS = {
    "unsigned char": "byte",
    "int8_t": "byte",
    "unsigned short": "word",
    "int16_t": "word",
    "unsigned long": "dword",
    "int32_t": "dword",
    "float": "float",
}


@dataclass(frozen=True)
class Table:
    """An array of structs. Each row maps the fields to their values, and "note" to a comment."""

    types: dict[str, str]
    rows: Sequence[dict[str, Any]]

    def initializers(self) -> list[tuple[str, str]]:
        if not self.rows:
            return [(", ".join("0" for _ in self.types), "C has no empty arrays")]
        return [
            (", ".join(self._literal(row, field) for field in self.types), row["note"])
            for row in self.rows
        ]

    def reader(self, field: str) -> str:
        return _FLASH_READERS[self.types[field]]

    def _literal(self, row: dict[str, Any], field: str) -> str:
        return c_text.single(row[field]) if self.types[field] == "float" else str(row[field])


class Conversion(NamedTuple):
    """What a caller does to a number column's raw value: in words, and as named constants."""

    words: str
    constants: dict[str, str]


class _Column(NamedTuple):
    name: str
    constant: str
    usage: str
    numbers: dict[str, str]
    categories: dict[str, str]


def number_columns(network: Network) -> dict[int, NumberColumn]:
    columns = enumerate(network.encoding.columns)
    return {index: column for index, column in columns if isinstance(column, NumberColumn)}


def column_units(network: Network) -> dict[str, str]:
    """What to pass for each number column that does not go in as written, by its name."""
    return {c.name: UNITS[c.kind] for c in number_columns(network).values() if c.kind in UNITS}


def raw_value(column: NumberColumn) -> str:
    return UNITS.get(column.kind, "value")


def render_header(
    template: str, network: Network, prefix: str, conversions: dict[int, Conversion], **context: Any
) -> str:
    """`conversions` has an entry for each number column, by its index.

    Unused columns get their constants too, so that one program compiles with any row of a front.
    """
    labels = [str(label) for label in network.classes]
    text = _TEMPLATES.get_template(template).render(
        context,
        p=prefix,
        network=network,
        columns=_describe_columns(network, prefix, conversions),
        labels=dict(zip(c_text.constant_names(labels), labels, strict=True)),
        label_size=max(len(c_text.utf8(label)) for label in labels) + 1,
    )
    # With the content in the guard, two models of one name fail to compile. Otherwise the second
    # would be skipped in silence, and the first would answer for it.
    guard = f"{prefix}_H_{hashlib.sha256(text.encode()).hexdigest()[:8].upper()}"
    top, _, body = text.partition("*/\n")
    return f"{top}*/\n#ifndef {guard}\n#define {guard}\n{body}\n#endif\n"


def _describe_columns(
    network: Network, prefix: str, conversions: dict[int, Conversion]
) -> list[_Column]:
    columns, used = network.encoding.columns, set(network.used_columns)
    names = c_text.constant_names([column.name for column in columns])
    texts = [c.categories if isinstance(c, CategoryColumn) else () for c in columns]
    # Category "b c" of column "a" and category "c" of column "a b" spell the same name.
    joined = [
        f"{name}_{category}"
        for name, categories in zip(names, texts, strict=True)
        for category in c_text.constant_names(categories)
    ]
    category_names = iter(c_text.distinct(joined))
    described = []
    for index, (column, name) in enumerate(zip(columns, names, strict=True)):
        usage, numbers = conversions.get(index, ("", {}))
        if isinstance(column, IgnoredColumn):
            usage = f"unused: {c_text.comment(column.reason)[1:-1]}"
        elif index not in used:
            usage = "unused"
        elif isinstance(column, CategoryColumn):
            usage = f"one of {prefix}_IS_{name}_..., or {prefix}_OTHER"
        categories = {next(category_names): text for text in texts[index]}
        described.append(_Column(c_text.comment(column.name), name, usage, numbers, categories))
    return described
