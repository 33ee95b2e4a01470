"""The plain data behind whatever a picture is asked to show."""

from typing import Any

from tinyevo.model.model import Model
from tinyevo.model.network import Network


def model_of(subject: Any) -> Model:
    model = getattr(subject, "model_", subject)
    if isinstance(model, Model):
        return model
    if hasattr(subject, "fit") and type(subject).__module__.startswith("tinyevo."):
        raise ValueError(f"this {type(subject).__name__} is not fitted yet: call fit first")
    raise TypeError(f"expected a fitted tinyevo estimator or a Model, not {type(subject).__name__}")


def network_of(subject: Any) -> Network:
    return subject if isinstance(subject, Network) else model_of(subject).network
