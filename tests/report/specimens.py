"""Networks of every shape that the estimators give, with random weights, and rows for them."""

import numpy as np
import pandas as pd

from tinyevo.data.encoding import CategoryColumn, Encoding, IgnoredColumn, Indicator, NumberColumn
from tinyevo.model.model import Candidate, Model
from tinyevo.model.network import TRANSFER_FUNCTIONS, Network, Neuron, RadialUnit

AWKWARD = (
    "</script>",
    "*/",
    'a"b',
    "$x$",
    "=1+1",
    "[red]",
    "int",
    "温度",
    "<img src=x onerror=alert(1)>",
    "it's `a` \\ {b}_#%&^~",
    "two\nlines\x1b[31m\x00",
    "_hidden",
    "h1",
    "exp",
    "class",
    r"$\nosuch$",
)


def number(name, shift=5.0, scale=2.0, kind="number"):
    low, high = shift - 2 * scale, shift + 2 * scale
    return NumberColumn(name, shift, scale, shift + scale / 4, low, high, (shift,) * 15, kind)


def numbers(n):
    return Encoding(tuple(number(f"sensor_{i}", 3.0 * i, 1 + i / 3) for i in range(n)))


def mixed():
    """Every kind of column, and offsets and scales at which digits are easily lost."""
    indicators = tuple(Indicator(code, 0.3, 0.45, 0.0) for code in range(3))
    return Encoding(
        (
            number("length (cm)", 5.84, 0.83),
            IgnoredColumn("id", "every value differs"),
            CategoryColumn("colour", ("red", "green", "blue"), indicators),
            number("when", 1_712_345_678.9, 41.7, "date"),
            number("index", 1.51837, 0.00303),
            number("debt", -7.3e15, 2.1e9),
            number("trace", 3e-100, 1e-100),
            NumberColumn("open", 0.4, 0.49, 0.0, 0.0, 1.0, (0.0,) * 15, "boolean"),
        )
    )


def awkward():
    indicators = tuple(Indicator(code, 0.0, 1.0, 0.0) for code in range(4))
    return Encoding((*map(number, AWKWARD), CategoryColumn("<b>", AWKWARD[:4], indicators)))


def raw_rows(encoding, n=200, seed=0, missing=0.0):
    rng = np.random.default_rng(seed)
    raw = np.zeros((n, len(encoding.columns)))
    for index, column in enumerate(encoding.columns):
        if isinstance(column, CategoryColumn):
            raw[:, index] = rng.integers(len(column.categories), size=n)
        elif isinstance(column, NumberColumn):
            values = rng.uniform(column.low, column.high, n)
            raw[:, index] = values.round() if column.kind == "boolean" else values
    raw[rng.random(raw.shape) < missing] = np.nan
    return raw


class Maker:
    def __init__(self, encoding, classes=("low", "mid", "high"), seed=0):
        self.encoding, self.classes = encoding, tuple(classes)
        self.inputs = list(range(len(encoding.inputs)))
        self.rng = np.random.default_rng(seed)
        self.nodes = []

    def values(self, n, spread=1.0):
        return tuple(self.rng.normal(0, spread, n).astype(np.float32).tolist())

    def some(self, sources, share):
        return [source for source in sources if self.rng.random() < share]

    def add(self, node):
        self.nodes.append(node)
        return len(self.inputs) + len(self.nodes) - 1

    def neuron(self, transfer, sources):
        weights = self.values(len(sources), 1.5 / max(len(sources), 1) ** 0.5)
        return self.add(Neuron(transfer, self.values(1)[0], tuple(sources), weights))

    def unit(self, sources):
        radius = float(np.float32(self.rng.uniform(1, 2) * len(sources) ** 0.5))
        return self.add(RadialUnit(radius, tuple(sources), self.values(len(sources))))

    def logits(self, sources, share=1.0):
        two = len(self.classes) == 2
        if two:
            self.add(Neuron("linear", 0.0, (), ()))
        for _ in self.classes[two:]:
            self.neuron("linear", self.some(sources, share))
        return self.network()

    def network(self):
        return Network(self.encoding, self.classes, tuple(self.nodes))

    def dense(self, hidden=4, share=0.5):
        """As DE gives: any function, constants, and outputs that read outputs."""
        for index in range(hidden + len(self.classes)):
            earlier = range(len(self.inputs) + index)
            transfer = TRANSFER_FUNCTIONS[self.rng.integers(len(TRANSFER_FUNCTIONS))]
            self.neuron(transfer, [] if index == 1 else self.some(earlier, share))
        return self.network()

    def layered(self, *sizes):
        layer = self.inputs
        for size in sizes:
            layer = [self.neuron("tanh", layer) for _ in range(size)]
        return self.logits(layer)

    def sparse(self, hidden=3, share=0.4):
        layer = [self.neuron("relu", self.some(self.inputs, share)) for _ in range(hidden)]
        return self.logits(self.some(self.inputs, 0.6) + layer, 0.75)

    def rbf(self, units=4):
        return self.logits([self.unit(self.inputs) for _ in range(units)])

    def scaled_rbf(self, units=4, share=0.5):
        scales = [self.add(Neuron("linear", 0.0, (i,), self.values(1))) for i in self.inputs]
        layer = [self.unit(self.some(scales, share) or scales[:1]) for _ in range(units)]
        return self.logits(self.some(self.inputs, 0.2) + layer, 0.8)

    def odd_rbf(self):
        """Units that read any kind of node, and nodes that read scales and units."""
        scale = self.add(Neuron("linear", 0.5, (0,), (-1.5,)))
        flat = self.add(Neuron("linear", 0.25, (1,), (0.0,)))
        bent = self.neuron("tanh", [1])
        wide = self.neuron("linear", [0, 1])
        scaled_again = self.add(Neuron("linear", 0.0, (bent,), (2.0,)))
        first = self.unit([scale, flat, bent, wide, 2])
        second = self.unit([first, scaled_again])
        after = self.neuron("sine", [first, scale])
        read = self.neuron("linear", [first, second, after])
        self.neuron("logistic", [first, second])
        for _ in self.classes[2:]:
            self.neuron("linear", [read, second, scale])
        return self.network()


SHAPES = {
    "dense": Maker.dense,
    "layered": lambda maker: maker.layered(4, 3),
    "linear": Maker.layered,
    "sparse": Maker.sparse,
    "rbf": Maker.rbf,
    "scaled_rbf": Maker.scaled_rbf,
    "odd_rbf": Maker.odd_rbf,
    "constant": lambda maker: maker.logits([]),
}


def front(encoding, classes=("low", "mid", "high"), sizes=range(6), **fields):
    """A model like TinyNet's, whose error falls with size."""
    makers = [(Maker(encoding, classes, seed=size), size) for size in sizes]
    networks = [m.scaled_rbf(size) if size % 2 else m.sparse(size) for m, size in makers]
    networks.sort(key=lambda network: network.n_parameters)
    candidates = tuple(
        Candidate(network, {"train_error": 0.4 / (row + 1), "validation_loss": 0.9 / (row + 1)})
        for row, network in enumerate(networks)
    )
    history = {
        "generation": [0, 1, 2, 3],
        "n_evaluations": [10, 20, 30, 40],
        "best_fitness": [0.5, 0.3, 0.2, 0.19],
        "mean_fitness": [0.9, 0.6, 0.4, 0.3],
    }
    return Model("TinyNetClassifier", {}, candidates, len(networks) // 2, history, **fields)


def table(encoding, raw):
    """The frame whose raw values these are."""
    columns = {}
    for column, values in zip(encoding.columns, raw.T, strict=True):
        if isinstance(column, CategoryColumn):
            values = [None if np.isnan(code) else column.categories[int(code)] for code in values]
        elif isinstance(column, NumberColumn) and column.kind == "date":
            values = pd.to_datetime(values, unit="s")
        columns[column.name] = values
    return pd.DataFrame(columns)


def labelled_table(network, n=120, noise=0.1):
    """Rows labelled as the network would, but for a share that are labelled at random."""
    raw = raw_rows(network.encoding, n)
    answers = network.predictor.classify(raw)
    rng = np.random.default_rng(1)
    answers = np.where(rng.random(n) < noise, rng.integers(len(network.classes), size=n), answers)
    return table(network.encoding, raw), [network.classes[index] for index in answers]
