"""An estimator's parameters: their types, and how they stand in a model file.

Their ranges are checked where they are used, in the core.
"""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from tinyevo.model.model import is_whole

# These say how a run is watched and resourced. They never change the network that a seed gives.
_NOT_RECORDED = frozenset({"callback", "checkpoint", "n_jobs", "verbose"})


def check_count(name: str, value: Any, optional: bool = False) -> Any:
    if value is None and optional:
        return None
    if not is_whole(value, 0, 2**63 - 1):
        raise ValueError(f"{name} must be a whole number from 0 to 2**63 - 1; got {value!r}")
    return int(value)


def check_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{name} must be a number; got {value!r}")
    return float(value)


def check_text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a name; got {value!r}")
    return value


def check_names(name: str, value: Any) -> list[str] | None:
    """Sorted, so that their order changes no result. One name may stand alone."""
    if value is None:
        return None
    if isinstance(value, str) or not isinstance(value, Collection):
        value = [value]
    return sorted({check_text(f"each of {name}", item) for item in value})


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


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
