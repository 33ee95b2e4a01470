"""The model file: versioned JSON that a person can read. Loading it executes nothing."""

import json
import math
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from tinyevo._core import __version__
from tinyevo.data.encoding import (
    QUANTILE_LEVELS,
    CategoryColumn,
    Encoding,
    IgnoredColumn,
    NumberColumn,
)
from tinyevo.model.atomic import AnyPath, write_atomically
from tinyevo.model.model import Candidate, Model
from tinyevo.model.network import Label, Network, Neuron, RadialUnit

FORMAT = "tinyevo model"
VERSION = 1

MAX_BYTES = 256 * 2**20
MAX_FRONT_ROWS = 2_000
MAX_NESTING = 32

_TYPE_NAMES: dict[type, str] = {
    NumberColumn: "number",
    CategoryColumn: "category",
    IgnoredColumn: "ignored",
    Neuron: "neuron",
    RadialUnit: "radial",
}
_TYPES = {name: kind for kind, name in _TYPE_NAMES.items()}


class _Header(msgspec.Struct):
    format: Any = None
    version: Any = None


class _Row(msgspec.Struct, forbid_unknown_fields=True):
    scores: dict[str, float]
    temperature: float
    nodes: list[dict[str, Any]]


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["tinyevo model"]
    version: Literal[1]
    written_by: str
    estimator: str
    settings: dict[str, Any]
    target: str | None
    classes: Annotated[tuple[Label, ...], msgspec.Meta(min_length=2)]
    named: bool
    columns: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]
    chosen: int
    front: Annotated[list[_Row], msgspec.Meta(min_length=1, max_length=MAX_FRONT_ROWS)]
    notes: dict[str, Any]
    history: dict[str, list[Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)] | float | None]]


def save_model(model: Model, path: AnyPath) -> None:
    """Write `model` to `path`. If that fails, any earlier file there stays whole."""
    data = _layout(_document(model)).encode() + b"\n"
    if len(data) > MAX_BYTES:
        raise ValueError(f"the model takes {len(data):,} bytes; the limit is {MAX_BYTES:,}")
    write_atomically(path, data)


def load_model(path: AnyPath) -> Model:
    """Read and check a model file. Anything wrong in it is a ValueError that says what."""
    name = repr(str(path))
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is larger than a model file may be, {MAX_BYTES:,} bytes")
    try:
        # Editors on Windows may add a byte order mark, or save as UTF-16.
        text = data.decode(json.detect_encoding(data))
        header = msgspec.json.decode(text, type=_Header)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(f"{name} is damaged, or is not a tinyevo model file: {error}") from None
    if header.format != FORMAT:
        raise ValueError(f'{name} is not a tinyevo model file: it lacks "format": "{FORMAT}"')
    if isinstance(header.version, int) and header.version > VERSION:
        raise ValueError(
            f"{name} was written by a newer tinyevo, in format version {header.version}; "
            f"this one reads up to version {VERSION}. Upgrade tinyevo to open it"
        )
    try:
        return _model(msgspec.json.decode(text, type=_Document))
    except (ValueError, msgspec.MsgspecError, OverflowError, RecursionError) as error:
        raise ValueError(f"{name} is a damaged model file: {error}") from None


def _document(model: Model) -> dict[str, Any]:
    network = model.network
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"tinyevo {__version__}",
        "estimator": model.estimator,
        "settings": model.settings,
        "target": model.target,
        "classes": network.classes,
        "named": network.encoding.named,
        "columns": [_tagged(column) for column in network.encoding.columns],
        "chosen": model.chosen,
        "front": [
            {
                "scores": row.scores,
                "temperature": row.network.temperature,
                "nodes": [_tagged(node) for node in row.network.nodes],
            }
            for row in model.front
        ],
        "notes": model.notes,
        "history": model.history,
    }


def _tagged(item: Any) -> bytes:
    """A column or a node, already written out, so that it keeps to one line."""
    return _line({"type": _TYPE_NAMES[type(item)], **_builtins(item)}).encode()


def _builtins(value: Any) -> Any:
    return msgspec.to_builtins(value, enc_hook=lambda scalar: scalar.tolist())


def _line(value: Any) -> str:
    """JSON on one line. NaN and infinity, which JSON lacks, become null."""
    return msgspec.json.format(msgspec.json.encode(_builtins(value)), indent=0).decode()


def _layout(value: Any, margin: str = "") -> str:
    """Indented JSON in which a list of plain values takes one line."""
    inner = margin + "  "
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_line(str(key))}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | bytes):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{margin}]"
    return _line(value)


def _model(document: _Document) -> Model:
    columns = tuple(
        _untagged(column, ("number", "category", "ignored"), f"column {index}")
        for index, column in enumerate(document.columns)
    )
    encoding = Encoding(columns, document.named)
    _check_encoding(encoding)
    _check_classes(document.classes)
    front = tuple(
        _candidate(row, index, encoding, document.classes)
        for index, row in enumerate(document.front)
    )
    if not 0 <= document.chosen < len(front):
        raise ValueError(f"it chooses row {document.chosen} of a front of {len(front)} rows")
    if any(row.scores.keys() != {"train_error", *front[0].scores} for row in front):
        raise ValueError("every row of the front needs the same scores, train_error among them")
    if len({len(values) for values in document.history.values()}) > 1:
        raise ValueError("the columns of its history differ in length")
    _check_nesting([document.settings, document.notes])
    history = {
        name: [math.nan if value is None else value for value in values]
        for name, values in document.history.items()
    }
    return Model(
        document.estimator,
        document.settings,
        front,
        document.chosen,
        history,
        document.target,
        document.notes,
    )


def _untagged(item: dict[str, Any], allowed: tuple[str, ...], place: str) -> Any:
    if item.get("type") not in allowed:
        raise ValueError(f"{place} has the type {item.get('type')!r}, not one of {allowed}")
    kind = _TYPES[item["type"]]
    if unknown := item.keys() - {"type", *(field.name for field in fields(kind))}:
        raise ValueError(f"{place} has the unknown field {min(unknown)!r}")
    try:
        return msgspec.convert(item, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{place}: {error}") from None


def _check_encoding(encoding: Encoding) -> None:
    for column in encoding.columns:
        if isinstance(column, NumberColumn):
            marks = [column.low, *column.quantiles, column.high]
            if len(marks) != len(QUANTILE_LEVELS) or marks != sorted(marks):
                raise ValueError(
                    f"column {column.name!r} ranges from {column.low} to {column.high}, and needs "
                    f"{len(QUANTILE_LEVELS) - 2} quantiles in order within that"
                )
        if isinstance(column, CategoryColumn):
            _check_distinct(column.categories, f"in column {column.name!r}, the category")
            for indicator in column.indicators:
                if not 0 <= indicator.code < len(column.categories):
                    raise ValueError(f"column {column.name!r} has no category {indicator.code}")
    _ = encoding.encoder  # The core checks the numbers.


def _check_classes(classes: tuple[Label, ...]) -> None:
    _check_distinct(classes, "the class")
    if len({isinstance(label, str) for label in classes}) > 1:
        raise ValueError("its classes mix text and numbers")


def _check_distinct(values: Any, what: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{what} {value!r} appears twice")
        seen.add(value)


def _check_nesting(level: list[Any]) -> None:
    for _ in range(MAX_NESTING):
        level = [
            item
            for value in level
            if isinstance(value, dict | list)
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    if level:
        raise ValueError(f"its settings or notes nest more than {MAX_NESTING} deep")


def _candidate(row: _Row, index: int, encoding: Encoding, classes: tuple[Label, ...]) -> Candidate:
    nodes = tuple(
        _untagged(node, ("neuron", "radial"), f"node {position} of network {index}")
        for position, node in enumerate(row.nodes)
    )
    network = Network(encoding, classes, nodes, row.temperature)
    try:
        for node in nodes:
            if isinstance(node, Neuron) and node.transfer == "radial":
                raise ValueError("'radial' is not a neuron's transfer function")
        _ = network.predictor  # The core checks the links and the numbers.
    except (ValueError, OverflowError) as error:
        raise ValueError(f"network {index}: {error}") from None
    return Candidate(network, row.scores)
