"""The network as an ONNX model, from raw columns to labels."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from tinyevo._core import __version__
from tinyevo.data.encoding import INPUT_LIMIT, CategoryColumn, Encoding, IgnoredColumn, Input
from tinyevo.export.c_text import distinct, utf8
from tinyevo.export.header import column_units
from tinyevo.model.network import (
    BELL_LIMIT,
    LINEAR_LIMIT,
    SIGMOID_LIMIT,
    Label,
    Network,
    Neuron,
    Node,
    RadialUnit,
)

# Older than the onnx package's defaults, which are often too new for the runtimes.
_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8
_LABEL, _PROBABILITIES = "label", "probabilities"


class _Graph:
    """Collects operators. An argument is a tensor's name, or an array that becomes a constant."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(taken)

    def __call__(self, operator: str, *arguments: Any, output: str = "", **attributes: Any) -> str:
        inputs = [a if isinstance(a, str) else self._constant(a) for a in arguments]
        output = output or self._name(operator)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def columns(self, matrix: str, indices: Sequence[int]) -> str:
        return self("Gather", matrix, np.array(indices, dtype=np.int64), axis=1)

    def hold(self, values: str, low: float, high: float) -> str:
        return self("Clip", values, np.float32(low), np.float32(high))

    def in_double(self, operator: str, values: str) -> str:
        """In float, a runtime's vector and scalar code can differ by a bit, and break a tie."""
        exact = self(operator, self("Cast", values, to=TensorProto.DOUBLE))
        return self("Cast", exact, to=TensorProto.FLOAT)

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), self._name("constant")))
        return self.constants[-1].name

    def _name(self, stem: str) -> str:
        name = f"{stem}_{len(self._taken)}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def input_names(encoding: Encoding) -> dict[int, str] | None:
    """Each column's own input, by its index, or None where all go in one matrix of numbers."""
    if not any(isinstance(column, CategoryColumn) for column in encoding.columns):
        return None
    wanted = [utf8(column.name).decode() or "column" for column in encoding.columns]
    names = distinct([_LABEL, _PROBABILITIES, *wanted])[2:]
    return {
        index: names[index]
        for index, column in enumerate(encoding.columns)
        if not isinstance(column, IgnoredColumn)
    }


def onnx_file(network: Network, name: str) -> bytes:
    encoding = network.encoding
    names = input_names(encoding)
    graph = _Graph(list(names.values()) if names else [])
    # A network of constants still reads one column, to learn the number of rows.
    used = network.used_inputs or (-1,)
    any_input = Input("", min(names or [0]), None, 0, 1, 0, 0, 0)
    inputs = [encoding.inputs[index] for index in network.used_inputs] or [any_input]
    values = _encode(graph, encoding, inputs, names)
    outputs = _run(graph, network, values, used)

    labels = _labels(network.classes)
    graph("Gather", labels, graph("ArgMax", outputs, axis=1, keepdims=0), output=_LABEL)
    graph("Softmax", _logits(graph, outputs, network.temperature), axis=1, output=_PROBABILITIES)

    declare = helper.make_tensor_value_info
    results = [
        declare(_LABEL, helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
        declare(_PROBABILITIES, TensorProto.FLOAT, ["rows", len(labels)]),
    ]
    domains = {node.domain for node in graph.nodes}
    model = helper.make_model(
        helper.make_graph(graph.nodes, name, _declare(encoding, names), results, graph.constants),
        opset_imports=[helper.make_opsetid(d, v) for d, v in _OPSETS.items() if d in domains],
        ir_version=_IR_VERSION,
        producer_name="tinyevo",
        producer_version=__version__,
    )
    columns = [column.name for column in encoding.columns]
    notes = {"columns": columns, "classes": network.classes, "units": column_units(network)}
    helper.set_model_props(model, {key: json.dumps(note) for key, note in notes.items()})
    return model.SerializeToString()


def _declare(encoding: Encoding, names: dict[int, str] | None) -> list[onnx.ValueInfoProto]:
    declare, columns = helper.make_tensor_value_info, encoding.columns
    if names is None:
        return [declare("X", TensorProto.DOUBLE, ["rows", len(columns)])]
    is_text = [isinstance(column, CategoryColumn) for column in columns]
    return [
        declare(name, TensorProto.STRING if is_text[index] else TensorProto.DOUBLE, ["rows"])
        for index, name in names.items()
    ]


def _encode(
    graph: _Graph, encoding: Encoding, inputs: list[Input], names: dict[int, str] | None
) -> str:
    """The network's inputs, worked out in double as the core does."""
    if names is None:
        raw = graph.columns("X", [source.column for source in inputs])
    else:
        needed = sorted({source.column for source in inputs})
        columns = {index: _raw_column(graph, encoding, index, names[index]) for index in needed}
        raw = graph("Concat", *(columns[source.column] for source in inputs), axis=1)
    shift, scale, fill = np.array([(i.shift, i.scale, i.fill) for i in inputs], dtype=float).T
    values = raw
    if (is_indicator := np.array([source.code is not None for source in inputs])).any():
        codes = np.array([source.code or 0 for source in inputs], dtype=float)
        on = graph("Cast", graph("Equal", raw, codes), to=TensorProto.DOUBLE)
        values = graph("Where", is_indicator, on, raw)
    values = graph("Where", graph("IsNaN", raw), fill, values)
    values = graph("Cast", graph("Div", graph("Sub", values, shift), scale), to=TensorProto.FLOAT)
    return graph.hold(values, -INPUT_LIMIT, INPUT_LIMIT)


def _raw_column(graph: _Graph, encoding: Encoding, index: int, values: str) -> str:
    if isinstance(column := encoding.columns[index], CategoryColumn):
        codes = {utf8(text): float(code) for code, text in enumerate(column.categories)}
        codes[b""] = np.nan
        values = graph(
            "LabelEncoder",
            values,
            domain="ai.onnx.ml",
            keys_strings=list(codes),
            values_floats=list(codes.values()),
            default_float=-1.0,
        )
        values = graph("Cast", values, to=TensorProto.DOUBLE)
    return graph("Unsqueeze", values, np.array([1], dtype=np.int64))


def _run(graph: _Graph, network: Network, values: str, used: Sequence[int]) -> str:
    """The outputs. Each layer is added to the right of `values`, which starts as the inputs."""
    places = {index: place for place, index in enumerate(used)}
    numbers = range(network.n_inputs, network.n_inputs + len(network.nodes))
    nodes = dict(zip(numbers, network.nodes, strict=True))
    for layer in _layers(nodes):
        parts = []
        for kind, members in layer.items():
            group: list[Any] = [nodes[number] for number in members]
            if kind == "radial":
                distances = [_distance(graph, unit, values, places) for unit in group]
                h = graph("Concat", *distances, axis=1)
            else:
                h = _weighted_sums(graph, group, values, places)
            parts.append(_transfer(graph, kind, h))
            for number in members:
                places[number] = len(places)
        values = graph("Concat", values, *parts, axis=1)
    return graph.columns(values, [places[number] for number in numbers[len(network.hidden) :]])


def _layers(nodes: dict[int, Node]) -> list[dict[str, list[int]]]:
    """The nodes' numbers by depth, then by kind."""
    depths: dict[int, int] = {}
    layers: list[dict[str, list[int]]] = []
    for number, node in nodes.items():
        depth = depths[number] = 1 + max((depths.get(s, -1) for s in node.sources), default=-1)
        if depth == len(layers):
            layers.append(defaultdict(list))
        layers[depth][node.flat()[0]].append(number)
    return layers


def _weighted_sums(
    graph: _Graph, neurons: list[Neuron], values: str, places: dict[int, int]
) -> str:
    read = sorted({places[source] for neuron in neurons for source in neuron.sources}) or [0]
    rows = {place: row for row, place in enumerate(read)}
    weights = np.zeros((len(read), len(neurons)), dtype=np.float32)
    for column, neuron in enumerate(neurons):
        for source, weight in zip(neuron.sources, neuron.weights, strict=True):
            weights[rows[places[source]], column] += weight
    biases = np.array([neuron.bias for neuron in neurons], dtype=np.float32)
    return graph("Gemm", graph.columns(values, read), weights, biases)


def _distance(graph: _Graph, unit: RadialUnit, values: str, places: dict[int, int]) -> str:
    if not unit.sources:
        return graph("Mul", graph.columns(values, [0]), np.float32(0))
    sources = graph.columns(values, [places[source] for source in unit.sources])
    offsets = graph("Sub", sources, np.array(unit.centre, dtype=np.float32))
    return graph("Mul", graph("ReduceSumSquare", offsets, axes=[1]), np.float32(unit.radius**-2))


def _transfer(graph: _Graph, kind: str, h: str) -> str:
    """The forms that `Network` states. A runtime's own Sigmoid and Tanh saturate elsewhere."""
    one = np.float32(1)
    match kind:
        case "logistic" | "tanh":
            height = np.float32(2 if kind == "tanh" else 1)
            exponent = graph.hold(graph("Mul", h, -height), -SIGMOID_LIMIT, SIGMOID_LIMIT)
            value = graph("Div", height, graph("Add", graph.in_double("Exp", exponent), one))
            return graph("Sub", value, one) if kind == "tanh" else value
        case "gaussian" | "radial":
            square = graph("Mul", h, h) if kind == "gaussian" else h
            return graph.in_double("Exp", graph("Neg", graph.hold(square, 0, BELL_LIMIT)))
        case "sine":
            return graph.in_double("Sin", h)
        case "step":
            return graph("Cast", graph("GreaterOrEqual", h, np.float32(0)), to=TensorProto.FLOAT)
    return graph.hold(h, 0 if kind == "relu" else -LINEAR_LIMIT, LINEAR_LIMIT)


def _logits(graph: _Graph, outputs: str, temperature: float) -> str:
    """A lead too small for exp is widened, so that the winner is also the most probable."""
    behind = graph("Sub", outputs, graph("ReduceMax", outputs, axes=[1]))
    least_gap = graph("Mul", graph("Sign", behind), np.float32(1e-6))
    return graph("Min", graph("Div", behind, np.float32(temperature)), least_gap)


def _labels(classes: Sequence[Label]) -> NDArray[Any]:
    """The labels in their own type, or as text where no tensor holds them all."""
    types = {type(label) for label in classes}
    labels = np.array(classes)
    if (types, labels.dtype.kind) in (({bool}, "b"), ({int}, "i"), ({int}, "u"), ({float}, "f")):
        return labels
    return np.array([utf8(str(label)) for label in classes], dtype=object)
