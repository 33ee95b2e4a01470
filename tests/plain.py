"""The forward pass in plain float64, written from the definitions. Fast paths are held to it."""

import numpy as np

from tinyevo.model.network import RadialUnit


def logistic(h):
    return 1 / (1 + np.exp(-np.clip(h, -30, 30)))


def bell(square):
    return np.exp(-np.minimum(square, 32))


TRANSFERS = {
    "logistic": logistic,
    "tanh": lambda h: 2 * logistic(2 * h) - 1,
    "sine": np.sin,
    "gaussian": lambda h: bell(h * h),
    "linear": lambda h: np.clip(h, -1e15, 1e15),
    "step": lambda h: (h >= 0).astype(float),
    "relu": lambda h: np.clip(h, 0, 1e15),
}


def inputs(encoding, raw):
    """One array for each input of a network."""
    encoded = []
    for spec in encoding.inputs:
        column = np.asarray(raw[:, spec.column], dtype=np.float64)
        value = column if spec.code is None else column == spec.code
        value = np.where(np.isnan(column), spec.fill, value)
        encoded.append(np.clip((value - spec.shift) / spec.scale, -1e6, 1e6))
    return encoded


def outputs(network, X):
    """The network's outputs, one row for each row of X and one column a class."""
    raw = network.encoding.raw(X)
    values = inputs(network.encoding, raw)
    zero = np.zeros(len(raw))
    for node in network.nodes:
        sources = [values[source] for source in node.sources]
        if isinstance(node, RadialUnit):
            square = sum(((x - c) ** 2 for x, c in zip(sources, node.centre, strict=True)), zero)
            values.append(bell(square / node.radius**2))
        else:
            total = sum((w * x for x, w in zip(sources, node.weights, strict=True)), zero)
            values.append(TRANSFERS[node.transfer](total + node.bias))
    return np.column_stack(values[-len(network.classes) :])


def probabilities(network, X):
    logits = outputs(network, X) / network.temperature
    terms = np.exp(logits - logits.max(axis=1, keepdims=True))
    return terms / terms.sum(axis=1, keepdims=True)
