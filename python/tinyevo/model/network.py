"""A fitted network as plain data.

Values are numbered: first the encoding's inputs, then one for each node, in order. A node reads
only earlier values. The last nodes are the outputs, one a class; the largest wins, and the first
wins a tie. A graph network holds only neurons. An RBF network also holds radial units, which read
inputs, or linear neurons that scale them.

All arithmetic is float32, in the order of `sources`, starting from the bias:

| Node | Value |
|---|---|
| logistic | 1 / (1 + exp(-h)), with h held within ±30 |
| tanh | 2 / (1 + exp(-2h)) - 1, with 2h held within ±30 |
| sine | sin(h) |
| gaussian | exp(-min(h², 32)) |
| linear | h, held within ±1e15 |
| step | 1 if h ≥ 0, else 0 |
| relu | h, held within 0 and 1e15 |
| radial unit | exp(-min(‖sources - centre‖² / radius², 32)) |

These exact forms decide where saturated outputs tie, so exports follow them.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tinyevo._core import Predictor
from tinyevo.data.encoding import Encoding, Raw, RawColumns

Label: TypeAlias = str | int | float | bool

TRANSFER_FUNCTIONS = ("logistic", "tanh", "sine", "gaussian", "linear", "step", "relu")
SIGMOID_LIMIT = 30.0
BELL_LIMIT = 32.0
LINEAR_LIMIT = 1e15


@dataclass(frozen=True)
class Neuron:
    """transfer(bias + Σ weight · source). With no source it is a constant."""

    transfer: str
    bias: float
    sources: tuple[int, ...]
    weights: tuple[float, ...]

    @property
    def n_parameters(self) -> int:
        return (self.bias != 0) + len(self.weights) - self.weights.count(0)

    def flat(self) -> tuple[str, float, tuple[int, ...], tuple[float, ...]]:
        return self.transfer, self.bias, self.sources, self.weights


@dataclass(frozen=True)
class RadialUnit:
    """exp(-‖sources - centre‖² / radius²)"""

    radius: float
    sources: tuple[int, ...]
    centre: tuple[float, ...]

    @property
    def n_parameters(self) -> int:
        return 1 + len(self.centre)

    def flat(self) -> tuple[str, float, tuple[int, ...], tuple[float, ...]]:
        return "radial", self.radius, self.sources, self.centre


Node: TypeAlias = Neuron | RadialUnit


def node_from_flat(kind: str, constant: float, sources: Any, values: Any) -> Node:
    """The node that the core writes as a tuple."""
    if kind == "radial":
        return RadialUnit(constant, tuple(sources), tuple(values))
    return Neuron(kind, constant, tuple(sources), tuple(values))


@dataclass(frozen=True, repr=False)
class Network:
    """All that prediction needs. Probabilities are softmax(outputs / temperature)."""

    encoding: Encoding
    classes: tuple[Label, ...]
    nodes: tuple[Node, ...]
    temperature: float = 1.0

    @property
    def kind(self) -> Literal["graph", "rbf"]:
        return "rbf" if any(isinstance(node, RadialUnit) for node in self.nodes) else "graph"

    @property
    def n_inputs(self) -> int:
        return len(self.encoding.inputs)

    @property
    def hidden(self) -> tuple[Node, ...]:
        return self.nodes[: -len(self.classes)]

    @property
    def n_units(self) -> int:
        """Radial units in an RBF network, hidden neurons in a graph."""
        return sum(isinstance(node, RadialUnit) for node in self.nodes) or len(self.hidden)

    @property
    def n_parameters(self) -> int:
        """The size: how many learned numbers prediction needs."""
        return sum(node.n_parameters for node in self.nodes)

    @property
    def is_linear(self) -> bool:
        return all(isinstance(node, Neuron) and node.transfer == "linear" for node in self.nodes)

    @cached_property
    def used_inputs(self) -> tuple[int, ...]:
        read = {source for node in self.nodes for source in node.sources}
        return tuple(sorted(source for source in read if source < self.n_inputs))

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        return tuple(sorted({self.encoding.inputs[index].column for index in self.used_inputs}))

    @cached_property
    def predictor(self) -> Predictor:
        """The network in the core, which checks it. It runs on `raw(X)`."""
        nodes = [node.flat() for node in self.nodes]
        return Predictor(self.encoding.encoder, nodes, len(self.classes), self.temperature)

    def raw(self, X: Any) -> Raw | RawColumns:
        """What `predictor` takes. Columns that the network does not read are not converted."""
        return self.encoding.raw(X, self.used_columns)

    def outputs(self, X: Any) -> NDArray[np.float32]:
        return self.predictor.outputs(self.raw(X))

    def classify(self, X: Any) -> NDArray[np.intp]:
        """Each row's index into `classes`."""
        return self.predictor.classify(self.raw(X))

    def probabilities(self, X: Any) -> NDArray[np.float64]:
        return self.predictor.probabilities(self.raw(X))

    # The notations are imported late because they are built from this module's classes.

    def text(self, digits: int = 6) -> str:
        """Formulas in the user's own units and column names."""
        from tinyevo.model.formulas import as_text

        return as_text(self, digits)

    def latex(self, digits: int = 6) -> str:
        from tinyevo.model.formulas import as_latex

        return as_latex(self, digits)

    def sympy(self, digits: int = 9, *, inline: bool = True) -> dict[Any, Any]:
        """Each class's score as an expression, or with `inline=False` each node's."""
        from tinyevo.model.formulas import as_sympy

        return as_sympy(self, digits, inline=inline)

    def rules(self, digits: int = 4) -> str:
        """An RBF network as fuzzy rules, one a unit."""
        from tinyevo.model.rules import as_rules

        return as_rules(self, digits)

    def __repr__(self) -> str:
        return f"<{self.kind} network: {self.n_units} units, {self.n_parameters} parameters>"

    def __str__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return f"```python\n{self}\n```"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
