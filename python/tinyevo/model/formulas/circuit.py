"""A network as a reader thinks of it: named nodes, and a width for each input of a radial unit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from tinyevo.data.encoding import CategoryColumn, Encoding
from tinyevo.model.network import Network, Neuron, RadialUnit


class Link(NamedTuple):
    source: int
    weight: float


class Bell(NamedTuple):
    """One factor of a radial unit: exp(-((source - centre) / width)²)."""

    source: int
    centre: float
    width: float


@dataclass(frozen=True)
class Cell:
    """A neuron, with links, or a "radial" unit, with bells. Inputs are still scaled."""

    transfer: str
    bias: float = 0.0
    links: tuple[Link, ...] = ()
    bells: tuple[Bell, ...] = ()

    @property
    def sources(self) -> list[int]:
        return [link.source for link in self.links] + [bell.source for bell in self.bells]


class Circuit:
    """`cells` are the nodes that reach an output, in order, under the network's own numbers.

    `names` holds those of the hidden ones, and `outputs` each output's class.
    """

    def __init__(self, network: Network) -> None:
        self.inputs = network.encoding.inputs
        first_output = network.n_inputs + len(network.hidden)
        self.outputs = dict(enumerate(network.classes, first_output))

        needed = set(self.outputs)
        backwards = {}
        for index, node in reversed(list(enumerate(network.nodes, network.n_inputs))):
            if index in needed:
                backwards[index] = cell = _cell(network, node)
                needed.update(cell.sources)
        self.cells = dict(reversed(backwards.items()))
        self.used_inputs = sorted(index for index in needed if index < network.n_inputs)

        self._columns = network.encoding.columns
        self._column_names = column_names(network.encoding)
        taken = set(self._column_names)
        neuron_names, unit_names = _names("h", taken), _names("r", taken)
        self.names = {
            index: next(unit_names if cell.transfer == "radial" else neuron_names)
            for index, cell in self.cells.items()
            if index not in self.outputs
        }

    def input_name(self, index: int) -> tuple[str, str | None]:
        """An input's column and, if it marks a category, that category."""
        entry = self.inputs[index]
        name, column = self._column_names[entry.column], self._columns[entry.column]
        if isinstance(column, CategoryColumn) and entry.code is not None:
            return name, column.categories[entry.code]
        return name, None


def column_names(encoding: Encoding) -> list[str]:
    """The user's names. One that is blank or repeated gains the column's position, from 1."""
    names = [column.name for column in encoding.columns]
    while True:
        uses = Counter(names)
        unclear = [index for index, name in enumerate(names) if uses[name] > 1 or not name.strip()]
        if not unclear:
            return names
        for index in unclear:
            names[index] = f"{names[index]} (column {index + 1})".lstrip()


def _cell(network: Network, node: Neuron | RadialUnit) -> Cell:
    if isinstance(node, Neuron):
        links = (Link(*pair) for pair in zip(node.sources, node.weights, strict=True))
        return Cell(node.transfer, node.bias, links=tuple(link for link in links if link.weight))
    bells = (
        _through_scale(network, Bell(source, centre, abs(node.radius)))
        for source, centre in zip(node.sources, node.centre, strict=True)
    )
    return Cell("radial", bells=tuple(bells))


def _through_scale(network: Network, bell: Bell) -> Bell:
    """The same bell on the value behind a learned feature scale, if it reads one."""
    if bell.source >= network.n_inputs:
        match network.nodes[bell.source - network.n_inputs]:
            case Neuron("linear", bias, (source,), (weight,)) if weight:
                return Bell(source, (bell.centre - bias) / weight, bell.width / abs(weight))
    return bell


def _names(letter: str, taken: set[str]) -> Iterator[str]:
    """h1, h2, …, or hh1, hh2, … if the table has such a column."""
    stems = {name.rstrip("0123456789") for name in taken if name[-1:].isdigit()}
    stem = letter
    while stem in stems:
        stem += letter
    return (f"{stem}{number}" for number in count(1))
