"""From a model file back to a fitted estimator."""

import numpy as np

from tinyevo.estimators.base import NetworkClassifier
from tinyevo.estimators.named import METHODS
from tinyevo.estimators.settings import from_settings
from tinyevo.model.atomic import AnyPath
from tinyevo.model.file import load_model

_ESTIMATORS = {method.func.__name__: method.func for method in METHODS.values()}


def load(path: AnyPath) -> NetworkClassifier:
    """The fitted estimator that `save` or `tinyevo fit -o` wrote. Nothing in the file is run."""
    model = load_model(path)
    if model.estimator not in _ESTIMATORS:
        raise ValueError(
            f"{str(path)!r} was made by {model.estimator!r}, which this tinyevo does not have"
        )
    try:
        estimator = _ESTIMATORS[model.estimator](**from_settings(model.settings))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{str(path)!r} holds settings that cannot be used: {error}") from None
    return estimator._adopt(model, np.array(model.network.classes))
