"""The C header that computes in float, as the core does."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinyevo.data.encoding import INPUT_LIMIT, Input, NumberColumn
from tinyevo.export.c_text import comment, index_type
from tinyevo.export.header import Conversion, Table, number_columns, raw_value, render_header
from tinyevo.model.network import BELL_LIMIT, LINEAR_LIMIT, SIGMOID_LIMIT, Network, RadialUnit

# A float has 24 bits. Values this many scales from zero leave 12 for what tells rows apart.
_FARTHEST = 2.0**12
_SMALLEST, _LARGEST = 1e-30, 1e30
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class FloatFormat:
    """The caller passes `(value - offset) / unit`, which for most columns is the value."""

    offset: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, column: NumberColumn) -> "FloatFormat":
        decade = 10.0 ** max(math.floor(math.log10(column.scale)), -307)
        offset = 0.0
        if abs(column.shift) / _FARTHEST > column.scale:
            offset = round(column.shift, -round(math.log10(decade)))
        return cls(offset, 1.0 if _SMALLEST < column.scale < _LARGEST else decade)

    def convert(self, value: Any) -> Any:
        # Halves, because the difference of two doubles can overflow.
        return (value / 2 - self.offset / 2) / self.unit * 2

    def describe(self, column: NumberColumn) -> Conversion:
        words, constants = raw_value(column), {}
        if self.offset:
            # A whole literal keeps all its digits on AVR too, where a double has 32 bits.
            whole = self.offset == int(self.offset) and abs(self.offset) < 2**53
            constants["OFFSET"] = str(int(self.offset) if whole else self.offset)
            words = f"{words} - {constants['OFFSET']}".replace("- -", "+ ")
        if self.unit != 1:
            constants["UNIT"] = str(self.unit)
            words = f"({words}) / {self.unit}" if self.offset else f"{words} / {self.unit}"
        if not constants and column.kind not in ("boolean", "date"):
            words += f" ({column.low:g} to {column.high:g} in training)"
        return Conversion(words, constants)


def float_header(network: Network, prefix: str) -> str:
    inputs = [network.encoding.inputs[index] for index in network.used_inputs]
    columns = number_columns(network)
    formats = {index: FloatFormat.of(column) for index, column in columns.items()}
    kinds = [node.flat()[0] for node in network.nodes]
    return render_header(
        "float.h.j2",
        network,
        prefix,
        {index: formats[index].describe(column) for index, column in columns.items()},
        tables={"input": _input_table(inputs, formats)} | _node_tables(network, prefix),
        kinds=sorted(set(kinds)),
        adjusted=bool(adjusted_columns(network)),
        input_limit=INPUT_LIMIT,
        sigmoid_limit=SIGMOID_LIMIT,
        bell_limit=BELL_LIMIT,
        linear_limit=LINEAR_LIMIT,
    )


def adjusted_columns(network: Network) -> list[tuple[str, str]]:
    """Each used column whose raw values a float cannot hold, and what to pass instead."""
    used = set(network.used_columns)
    columns = [column for index, column in number_columns(network).items() if index in used]
    described = [(column, FloatFormat.of(column).describe(column)) for column in columns]
    return [(column.name, words) for column, (words, constants) in described if constants]


def _input_table(inputs: list[Input], formats: dict[int, FloatFormat]) -> Table:
    rows = []
    for slot, source in enumerate(inputs):
        form = formats.get(source.column, FloatFormat())
        rows.append(
            {
                "shift": form.convert(source.shift),
                "scale": source.scale / form.unit,
                "fill": form.convert(source.fill),
                "code": -1 if source.code is None else source.code,
                "column": source.column,
                "note": f"v[{slot}]: {comment(source.name)}",
            }
        )
    floats = ["shift", "scale", "fill"] + ["code"] * any(i.code is not None for i in inputs)
    column_type = index_type(max((source.column for source in inputs), default=0))
    return Table(dict.fromkeys(floats, "float") | {"column": column_type}, rows)


def _node_tables(network: Network, prefix: str) -> dict[str, Table]:
    values = [*network.used_inputs, *range(network.n_inputs, network.n_inputs + len(network.nodes))]
    slots = {value: slot for slot, value in enumerate(values)}
    roles = [""] * len(network.hidden) + [f": {comment(str(label))}" for label in network.classes]
    nodes: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []
    for slot, (node, role) in enumerate(
        zip(network.nodes, roles, strict=True), len(network.used_inputs)
    ):
        kind, bias, sources, weights = node.flat()
        if isinstance(node, RadialUnit):
            bias = min(node.radius**-2, _LARGEST_FLOAT)
        nodes.append(
            {
                "bias": bias,
                "n_links": len(sources),
                "kind": f"{prefix}_{kind.upper()}",
                "note": f"v[{slot}]{role}",
            }
        )
        links += [
            {"weight": weight, "source": slots[source], "note": "" if i else f"into v[{slot}]"}
            for i, (source, weight) in enumerate(zip(sources, weights, strict=True))
        ]
    count_type = index_type(max(node["n_links"] for node in nodes))
    return {
        "node": Table({"bias": "float", "n_links": count_type, "kind": "unsigned char"}, nodes),
        "link": Table({"weight": "float", "source": index_type(len(values))}, links),
    }
