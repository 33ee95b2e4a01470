import numpy as np
import pytest

from tinyevo.data.schema import learn_encoding
from tinyevo.model.model import Candidate, Model
from tinyevo.model.network import Network, Neuron


def model_of(*points):
    """A front with the given sizes and training errors, whose test scores favour the first row."""
    encoding = learn_encoding(np.eye(9))
    front = []
    for size, error in points:
        nodes = (Neuron("linear", 0, (), ()), Neuron("linear", 0, (*range(size),), (1.0,) * size))
        scores = {"train_error": error, "test_accuracy": 0.5 if front else 1.0}
        front.append(Candidate(Network(encoding, (0, 1), nodes), scores))
    return Model("EMORBFNClassifier", {}, tuple(front), 1, {})


MODEL = model_of((2, 0.3), (4, 0.1), (5, 0.2), (6, 0.1), (8, 0.05))


def test_a_row_is_dominated_by_one_as_small_and_as_good():
    assert MODEL.dominated == [False, False, True, True, False]
    assert model_of((2, 0.1), (2, 0.1)).dominated == [False, False]


def test_selecting_by_row_and_by_size():
    assert [MODEL.select(row).chosen for row in (None, 0, np.int64(2), -1)] == [1, 0, 2, 4]
    assert [MODEL.select(max_parameters=n).chosen for n in (2, 3, 5, 7, 99)] == [0, 0, 1, 1, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"row": 5}, "rows 0 to 4; got row 5"),
        ({"row": 1.5}, "1.5"),
        ({"row": True}, "True"),
        ({"max_parameters": 1}, "at most 1 parameters; the smallest has 2"),
        ({"max_parameters": "few"}, "'few'"),
        ({"row": 0, "max_parameters": 5}, "not both"),
    ],
)
def test_a_selection_that_cannot_be_met_says_why(arguments, message):
    with pytest.raises(ValueError, match=message):
        MODEL.select(**arguments)
