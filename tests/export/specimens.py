"""Seeded networks shaped like each estimator's, and rows of raw values for them."""

import numpy as np

from tinyevo.data.encoding import CategoryColumn, Encoding, IgnoredColumn, Indicator, NumberColumn
from tinyevo.export.integer.formats import LARGEST, MISSING, integer_arguments
from tinyevo.model.network import TRANSFER_FUNCTIONS, Network, Neuron, RadialUnit

HOSTILE = (
    *("</script>", "*/", "/*", "/*/", 'a"b', "$x$", "=1+1", "[red]", "int", "温度", "湿度"),
    *("??/", "???=", "end\\", "two\nlines", "\x1b[2J\x7f", "\u202eright", "%s{{x}}", "é1", "e1"),
    *("a b", "a_b", "A_B", "a b_21", "-1", "1", "label", "probabilities", "Gather_9"),
)


def between(low, high):
    """Quantiles, of a bell-like heap."""
    return tuple(low * (1 - i / 16) + high * (i / 16) for i in range(1, 16))


def number(name, mean=0.0, spread=1.0, kind="number"):
    low, high = mean - 3 * spread, mean + 3 * spread
    return NumberColumn(name, mean, spread, mean + spread / 4, low, high, between(low, high), kind)


def category(name, categories):
    share = 1 / len(categories)
    indicators = (Indicator(code, share, 0.5, share) for code in range(len(categories)))
    return CategoryColumn(name, tuple(categories), tuple(indicators))


PLAIN = Encoding(tuple(number(f"x{i}", 3.0 * i, 0.5 + i) for i in range(6)), named=False)
MIXED = Encoding(
    (
        IgnoredColumn("serial", "it differs on every row"),
        number("temperature", 21.5, 4.0),
        category("colour", ["blue", "green", "red"]),
        NumberColumn("open", 0.4, 0.5, 0.0, 0.0, 1.0, (0.0,) * 9 + (1.0,) * 6, "boolean"),
        number("when", 1.7e9, 40.0, "date"),
        number("latitude", -40.7128, 0.001),
        number("huge", 2e300, 1e300),
        number("tiny", 0.0, 1e-300),
        number("huge and far", 1e200, 1e190),
    )
)


def draw_rows(encoding, n_rows, seed=0, missing=0.03):
    """Raw values, with some missing, some outside the training range, and unknown categories."""
    rng = np.random.default_rng(seed)
    raw = np.full((n_rows, len(encoding.columns)), np.nan)
    for index, column in enumerate(encoding.columns):
        if isinstance(column, CategoryColumn):
            raw[:, index] = rng.integers(-1, len(column.categories), n_rows)
        elif isinstance(column, NumberColumn) and column.kind == "boolean":
            raw[:, index] = rng.integers(2, size=n_rows)
        elif isinstance(column, NumberColumn):
            raw[:, index] = column.shift + column.scale * rng.standard_t(8, n_rows)
    raw[rng.random(raw.shape) < missing] = np.nan
    return raw


def hard_rows(network, n_rows):
    """For an integer header: ordinary rows, any integers, and the corners where sums peak."""
    rng, shape = np.random.default_rng(0), (n_rows, len(network.encoding.columns))
    ordinary = integer_arguments(network, draw_rows(network.encoding, n_rows))
    anything = rng.integers(MISSING, LARGEST, shape, endpoint=True)
    corners = rng.choice([-LARGEST, LARGEST], shape)
    return np.vstack([ordinary, anything, corners]).astype(np.int16)


def _pick(rng, among, share):
    """At least one of them."""
    count = max(1, rng.binomial(len(among), share))
    return tuple(sorted(rng.choice(among, count, replace=False).tolist()))


def _singles(values):
    return tuple(np.float32(values).tolist())


def _neuron(rng, transfer, sources, bound):
    bias, *weights = _singles(rng.uniform(-bound, bound, len(sources) + 1))
    return Neuron(str(transfer), bias, tuple(sources), tuple(weights))


def dense_graph(rng, n_inputs, n_classes):
    """As DE's: any function anywhere, outputs that read outputs, often saturated."""
    return [
        _neuron(rng, rng.choice(TRANSFER_FUNCTIONS), _pick(rng, range(index), 0.5), 4)
        for index in range(n_inputs, n_inputs + 4 + n_classes)
    ]


def saturated_graph(rng, n_inputs, n_classes):
    """Outputs that tie exactly on many rows, and differ by less than 1e-5 on many others."""
    functions = ["logistic", "tanh", "gaussian", "step"]
    return [_neuron(rng, rng.choice(functions), range(n_inputs), 16) for _ in range(n_classes)]


def layered(rng, n_inputs, n_classes, width=5):
    """As the baselines': two layers of tanh."""
    nodes, sources = [], range(n_inputs)
    for transfer, count in (("tanh", width), ("tanh", 4), ("linear", n_classes)):
        nodes += [_neuron(rng, transfer, sources, 2 / len(sources) ** 0.5) for _ in range(count)]
        sources = range(sources.stop, sources.stop + count)
    return nodes


def _logits(rng, sources, n_classes, share):
    outputs = [_neuron(rng, "linear", _pick(rng, sources, share), 2) for _ in range(n_classes)]
    return [Neuron("linear", 0.0, (), ()), outputs[1]] if n_classes == 2 else outputs


def linear(rng, n_inputs, n_classes):
    return _logits(rng, range(n_inputs), n_classes, 0.5)


def sparse_layer(rng, n_inputs, n_classes):
    """As TinyNet's: mixed neurons, and links straight from inputs to outputs."""
    functions = ["tanh", "relu", "gaussian", "sine", "logistic"]
    hidden = [_neuron(rng, f, _pick(rng, range(n_inputs), 0.4), 2) for f in functions]
    return hidden + _logits(rng, range(n_inputs + len(hidden)), n_classes, 0.6)


def _unit(rng, sources):
    (radius,) = _singles(rng.uniform([0.8], [1.5]) * len(sources) ** 0.5)
    return RadialUnit(radius, tuple(sources), _singles(rng.normal(size=len(sources))))


def radial(rng, n_inputs, n_classes):
    """As EMORBFN's: units on all inputs, and outputs without a bias."""
    units = range(n_inputs, n_inputs + 6)
    outputs = [
        Neuron("linear", 0.0, tuple(units), _singles(rng.normal(size=6))) for _ in range(n_classes)
    ]
    return [_unit(rng, range(n_inputs)) for _ in units] + outputs


def scaled_radial(rng, n_inputs, n_classes):
    """As TinyNet's: sparse centres on learned feature scales."""
    scales = [Neuron("linear", 0.0, (i,), _singles(rng.lognormal(size=1))) for i in range(n_inputs)]
    units = [_unit(rng, _pick(rng, range(n_inputs, 2 * n_inputs), 0.4)) for _ in range(5)]
    return scales + units + _logits(rng, range(2 * n_inputs, 2 * n_inputs + 5), n_classes, 0.8)


SHAPES = (dense_graph, saturated_graph, layered, linear, sparse_layer, radial, scaled_radial)


def specimen(shape, seed=0, encoding=PLAIN, classes=("a", "b", "c"), **options):
    nodes = shape(np.random.default_rng(seed), len(encoding.inputs), len(classes), **options)
    return Network(encoding, tuple(classes), tuple(nodes), temperature=0.75)


def menagerie(seeds=range(2)):
    """Each shape on both encodings, with two classes or more, by name."""
    return {
        f"{shape.__name__}_{seed}": specimen(
            shape, seed, (PLAIN, MIXED)[seed % 2], tuple("abcde"[: 2 + (seed + i) % 4])
        )
        for i, shape in enumerate(SHAPES)
        for seed in seeds
    }


def odd_networks():
    """Corners that a search can reach, by name."""
    constant, n = Neuron("linear", 0.25, (), ()), len(PLAIN.inputs)
    first = Neuron("linear", 0.0, (0,), (1.0,))
    nodes = {
        "constants": (Neuron("logistic", -1.0, (), ()), Neuron("step", 0.0, (), ())),
        "zeros": (Neuron("linear", 0.0, (), ()),) * 2,
        "twins": (constant, *[Neuron("sine", 0.5, (1, 2), (2.0, -1.0))] * 3),
        "dead_end": (Neuron("tanh", 0.0, (3,), (1.0,)), constant, first),
        "sourceless": (Neuron("relu", 2.0, (), ()), first, Neuron("linear", 0.0, (n,), (0.25,))),
        "centreless": (RadialUnit(1.0, (), ()), first, Neuron("linear", 0.0, (n,), (0.5,))),
        "steep": (constant, Neuron("logistic", 0.5, (0, 1), (2.0**16, 2.0**15))),
        "faint": (
            Neuron("linear", 0.0, (1,), (2.0**-60,)),
            Neuron("linear", 0.0, (2,), (2.0**-61,)),
        ),
        "read_twice": (constant, Neuron("linear", 0.0, (0, 0), (1.0, -3.0))),
        "floors": tuple(Neuron(f, -20.0, (0,), (16.0,)) for f in ("gaussian", "logistic")),
    }
    classes = {"twins": tuple("abcd")}
    return {name: Network(PLAIN, classes.get(name, ("a", "b")), nodes[name]) for name in nodes}
