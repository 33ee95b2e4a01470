"""The core's forward pass against the plain one, on graphs that no search would be proud of."""

import numpy as np
import pytest

import plain
from tinyevo import _core
from tinyevo.data.schema import learn_encoding
from tinyevo.model.network import TRANSFER_FUNCTIONS, Network, Neuron, RadialUnit


def odd_network(random, encoding, kinds):
    """Random links, so that it has constants, dead ends and outputs that read outputs."""
    n_inputs, n_classes = len(encoding.inputs), int(random.integers(2, 5))
    nodes = []
    for index in range(n_classes + random.integers(0, 7)):
        kind = str(random.choice(kinds))
        share = random.choice([0, 0.3, 1])
        reach = n_inputs if kind == "radial" else n_inputs + index
        sources = tuple(np.flatnonzero(random.random(reach) < share).tolist())
        numbers = random.uniform(-1, 1, len(sources) + 1).astype(np.float32).tolist()
        if kind == "radial":
            nodes.append(RadialUnit(2 + numbers[0], sources, tuple(numbers[1:])))
        else:
            nodes.append(Neuron(kind, numbers[0], sources, tuple(numbers[1:])))
    return Network(encoding, tuple(range(n_classes)), tuple(nodes), float(random.uniform(0.5, 2)))


@pytest.mark.parametrize("n_rows", [1, 15, 64, 65, 200])
@pytest.mark.parametrize("extra", [(), ("radial",) * 4], ids=["graph", "with radial units"])
def test_odd_networks_give_the_plain_outputs_at_every_vector_width(n_rows, extra, monkeypatch):
    random = np.random.default_rng(n_rows)
    X = random.normal(50, 7, size=(200, 5))
    X[random.random(X.shape) < 0.05] = np.nan
    encoding, X = learn_encoding(X), X[:n_rows]
    for _ in range(40):
        network = odd_network(random, encoding, TRANSFER_FUNCTIONS + extra)
        outputs = network.outputs(X)
        np.testing.assert_allclose(outputs, plain.outputs(network, X), rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(
            network.probabilities(X), plain.probabilities(network, X), atol=1e-4
        )
        assert (network.classify(X) == outputs.argmax(axis=1)).all()
        for level in _core.vector_levels():
            monkeypatch.setenv("TINYEVO_SIMD", level)
            assert network.outputs(X).tobytes() == outputs.tobytes()


def test_a_tie_goes_to_the_first_class():
    X = np.array([[0.0], [1.0]])
    low, high = Neuron("step", -1.0, (), ()), Neuron("step", 0.0, (), ())
    network = Network(learn_encoding(X), ("a", "b", "c"), (low, high, high))
    assert network.classify(X).tolist() == [1, 1]
    assert network.probabilities(X).argmax(axis=1).tolist() == [1, 1]


def test_probabilities_tell_apart_outputs_that_barely_differ():
    X = np.array([[0.0], [1.0]])
    nodes = (Neuron("linear", 1e-30, (), ()), Neuron("linear", 2e-30, (), ()))
    network = Network(learn_encoding(X), ("a", "b"), nodes)
    assert network.classify(X).tolist() == [1, 1]
    assert network.probabilities(X).argmax(axis=1).tolist() == [1, 1]
