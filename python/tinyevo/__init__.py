"""Design the smallest neural network that classifies a table well."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinyevo._core import __version__
    from tinyevo.data.reading import read_table
    from tinyevo.estimators.backprop import BackpropClassifier
    from tinyevo.estimators.de import DENetClassifier
    from tinyevo.estimators.emorbfn import EMORBFNClassifier
    from tinyevo.estimators.loading import load
    from tinyevo.estimators.tiny import TinyNetClassifier

# Imported on first use: scikit-learn takes a second to load, which most commands should not pay.
_HOMES = {
    "BackpropClassifier": "estimators.backprop",
    "DENetClassifier": "estimators.de",
    "EMORBFNClassifier": "estimators.emorbfn",
    "TinyNetClassifier": "estimators.tiny",
    "__version__": "_core",
    "load": "estimators.loading",
    "read_table": "data.reading",
}

__all__ = [
    "BackpropClassifier",
    "DENetClassifier",
    "EMORBFNClassifier",
    "TinyNetClassifier",
    "__version__",
    "load",
    "read_table",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tinyevo' has no attribute {name!r}")
    return getattr(import_module(f"tinyevo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
