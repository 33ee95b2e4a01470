"""An estimator's parameters as they stand in a model file, and back."""

from typing import Any

import numpy as np

# These say how a run is watched and resourced. They never change the network that a seed gives.
_NOT_RECORDED = frozenset({"callback", "checkpoint", "n_jobs", "verbose"})


def to_settings(parameters: dict[str, Any], seed: int) -> dict[str, Any]:
    """JSON-able parameters that repeat the fit: `random_state` is the seed that was used."""
    recorded = {name: value for name, value in parameters.items() if name not in _NOT_RECORDED}
    return {name: _plain(value) for name, value in (recorded | {"random_state": seed}).items()}


def from_settings(settings: dict[str, Any]) -> dict[str, Any]:
    parameters = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in settings.items()
        if name not in _NOT_RECORDED
    }
    if isinstance(pairs := parameters.get("class_weight"), tuple):
        parameters["class_weight"] = dict(pairs)
    return parameters


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        # As pairs, because JSON would turn the label 2 into the key "2".
        value = list(value.items())
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value == float("inf"):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)
