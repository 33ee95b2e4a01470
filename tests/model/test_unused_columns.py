"""Prediction passes over columns that the network does not read. No result may show it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tinyevo.data.schema import learn_encoding
from tinyevo.model.network import Network, Neuron

FORMS = {
    "array": lambda X: X.to_numpy(),
    "pandas": lambda X: X,
    "separate columns": lambda X: pd.concat([X[name].copy() for name in X], axis=1),
    "reordered, with more": lambda X: X.iloc[:, ::-1].assign(more="text"),
    "polars": pl.from_pandas,
}


def table_and_network(n_rows, with_text):
    """The network reads b, and the last column."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(n_rows, 4)), columns=list("abcd"))
    if with_text:
        X = X.assign(**{name: generator.choice(["x", "y", "z"], n_rows) for name in "ef"})
    encoding = learn_encoding(X)
    sources = (1, len(encoding.inputs) - 1)
    nodes = Neuron("linear", 0.0, sources, (1.0, -1.0)), Neuron("linear", 0.1, (), ())
    return X, Network(encoding, ("no", "yes"), nodes)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("n_rows", "with_text"), [(100, True), (100, False), (300_000, False)])
def test_outputs_are_those_of_the_whole_table(form, n_rows, with_text):
    X, network = table_and_network(n_rows, with_text)
    expected = network.predictor.outputs(network.encoding.raw(X))
    assert np.array_equal(network.outputs(FORMS[form](X)), expected)


@pytest.mark.parametrize("form", FORMS)
def test_a_word_among_unused_numbers_is_still_refused(form):
    X, network = table_and_network(100, with_text=True)
    with pytest.raises(ValueError, match="Column 'c': 'jammed' is not a number"):
        network.classify(FORMS[form](X.assign(c="jammed")))
