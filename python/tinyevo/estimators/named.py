"""The methods, by the names that the command line and study files give them."""

from functools import partial

from tinyevo.estimators.backprop import BackpropClassifier
from tinyevo.estimators.base import NetworkClassifier
from tinyevo.estimators.de import DENetClassifier
from tinyevo.estimators.emorbfn import EMORBFNClassifier
from tinyevo.estimators.tiny import TinyNetClassifier

METHODS: dict[str, partial[NetworkClassifier]] = {
    "tiny": partial(TinyNetClassifier),
    "de": partial(DENetClassifier),
    "emorbfn": partial(EMORBFNClassifier),
    "gd": partial(BackpropClassifier, solver="gd"),
    "lm": partial(BackpropClassifier, solver="lm"),
}
