"""From a network to its integer program.

Each of the network's values is kept as an exact sum of the program's integers. Scaling, linear
neurons, centres and radii therefore cost nothing: they end up in the weights of what reads them.
"""

import math
from dataclasses import replace

from tinyevo.data.encoding import Input, NumberColumn
from tinyevo.export.integer.formats import LARGEST, FixedFormat, column_formats
from tinyevo.export.integer.program import (
    ARGUMENT,
    INDICATOR,
    ONE,
    TURN,
    IntegerInput,
    Kind,
    Program,
    Step,
)
from tinyevo.export.integer.sums import Spread, Sum
from tinyevo.model.network import Network, Neuron, Node, RadialUnit

_BELL_ARGUMENT = ARGUMENT / math.sqrt(math.log(2))  # exp(-h²) = 2^-(h / √ln 2)²

# The step for each transfer function, and what stands for 1 in its argument.
_STEPS: dict[str, tuple[Kind, float]] = {
    "tanh": ("tanh", ARGUMENT),
    "logistic": ("logistic", ARGUMENT / 2),
    "sine": ("sine", TURN / math.tau),
    "gaussian": ("bell", _BELL_ARGUMENT),
    "linear": ("linear", ONE),
    "relu": ("relu", ONE),
}


def quantise(network: Network) -> Program:
    builder = _Builder()
    formats = column_formats(network)
    inputs = []
    for index in network.used_inputs:
        source = network.encoding.inputs[index]
        column = network.encoding.columns[source.column]
        if isinstance(column, NumberColumn) and column.kind == "boolean":
            source = replace(source, code=1)
        inputs.append(builder.add_input(index, source, formats[source.column]))
    for index, node in enumerate(network.nodes, network.n_inputs):
        builder.add_node(index, node)
    scores = builder.scores(network.nodes[len(network.hidden) :])
    return _without_unread(inputs, builder.hidden, scores)


class _Builder:
    def __init__(self) -> None:
        self.values: dict[int, Sum] = {}  # by the network's numbering
        self.spreads: list[Spread] = []  # by slot
        self.hidden: list[list[Step]] = []  # the steps that fill each slot after the inputs

    def add_input(self, index: int, source: Input, form: FixedFormat) -> IntegerInput:
        if source.code is not None:
            if source.code > LARGEST:
                raise ValueError(f"{source.name!r} is category {source.code}, beyond 16 bits")
            form = FixedFormat(INDICATOR.bit_length() - 1)
        landmarks = form.exact([source.low, source.fill, source.high])
        low, fill, high = landmarks.clip(-LARGEST, LARGEST).tolist()
        margin = (high - low) / 2 if source.code is None else 0
        per_step = 1 / math.ldexp(source.scale, form.bits)
        constant = -float(form.exact(source.shift)) * per_step
        self._fill_slot(index, Spread(low - margin, fill, high + margin), constant, per_step)
        return IntegerInput(source.name, source.column, source.code, round(fill))

    def add_node(self, index: int, node: Node) -> None:
        if isinstance(node, Neuron) and node.transfer == "linear":
            self.values[index] = self._sum(node)
        elif isinstance(node, Neuron) and node.transfer == "relu":
            h = self._sum(node)
            _, typical, high = h.spread(self.spreads)
            unit = LARGEST / (high if high > 0 else 1)
            self.hidden.append([h.step("relu", unit, self.spreads)])
            self._fill_slot(index, Spread(0, max(typical, 0) * unit, LARGEST), 0, 1 / unit)
        elif isinstance(node, Neuron) and node.transfer == "logistic":
            # logistic(h) = (1 + tanh(h / 2)) / 2
            self.hidden.append([replace(step, kind="tanh") for step in self._steps(node)])
            self._fill_slot(index, Spread(-ONE, 0, ONE), 0.5, 0.5 / ONE)
        else:
            self.hidden.append(steps := self._steps(node))
            low = -ONE if steps[-1].kind in ("tanh", "sine") else 0
            self._fill_slot(index, Spread(low, 0, ONE), 0, 1 / ONE)

    def scores(self, outputs: tuple[Node, ...]) -> list[Step]:
        linear = [n for n in outputs if isinstance(n, Neuron) and n.transfer == "linear"]
        if len(linear) < len(outputs):
            return [step for node in outputs for step in self._steps(node)]
        sums = _with_fewest_links([self._sum(node) for node in linear])
        unit = _common_unit(sums)
        # A sum that could take a finer unit gains nothing by it, as the others are no finer.
        return [h.step("linear", unit, self.spreads, longest_shift=0) for h in sums]

    def _fill_slot(self, index: int, spread: Spread, constant: float, per_step: float) -> None:
        self.values[index] = Sum(constant, {len(self.spreads): per_step})
        self.spreads.append(spread)

    def _sum(self, neuron: Neuron) -> Sum:
        sources = (self.values[source] for source in neuron.sources)
        return Sum.of(neuron.bias, zip(neuron.weights, sources, strict=True))

    def _steps(self, node: Node) -> list[Step]:
        """Steps whose last gives the node's value, with ONE for 1."""
        if isinstance(node, RadialUnit):
            distances = [
                Sum.of(-centre, [(1, self.values[source])])
                for source, centre in zip(node.sources, node.centre, strict=True)
            ] or [Sum(0, {})]
            unit = _BELL_ARGUMENT / abs(node.radius)
            *squares, last = (h.step("square", unit, self.spreads) for h in distances)
            return [*squares, replace(last, kind="bell")]
        h = self._sum(node)
        kind, unit = _STEPS.get(node.transfer) or ("step", _common_unit([h]))
        return [h.step(kind, unit, self.spreads)]


def _common_unit(sums: list[Sum]) -> float:
    unit = min(h.finest_unit() for h in sums)
    return unit if math.isfinite(unit) else 1


def _with_fewest_links(sums: list[Sum]) -> list[Sum]:
    """Taking one output from all leaves the winner as it is, and often saves its links."""
    base = min(
        sums[:1] if len(sums) == 2 else [Sum(0, {}), *sums],
        key=lambda base: sum(
            len(h.terms.keys() | base.terms.keys()) for h in sums if h is not base
        ),
    )
    return [Sum.of(0, [(1, h), (-1, base)]) for h in sums]


def _without_unread(
    inputs: list[IntegerInput], hidden: list[list[Step]], scores: list[Step]
) -> Program:
    """Drops the values that no score depends on, outputs that nothing reads among them."""
    read = {source for step in scores for source in step.sources}
    for slot, steps in reversed(list(enumerate(hidden, len(inputs)))):
        if slot in read:
            read.update(source for step in steps for source in step.sources)
    slots = {old: new for new, old in enumerate(sorted(read))}

    def renumbered(steps: list[Step]) -> tuple[Step, ...]:
        return tuple(replace(s, sources=tuple(slots[old] for old in s.sources)) for s in steps)

    kept = [s for slot, steps in enumerate(hidden, len(inputs)) if slot in read for s in steps]
    return Program(
        tuple(source for slot, source in enumerate(inputs) if slot in read),
        renumbered(kept),
        renumbered(scores),
    )
