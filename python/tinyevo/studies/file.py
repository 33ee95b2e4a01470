"""Reading a study from a TOML file."""

import json
import pkgutil
import tomllib
from dataclasses import fields
from inspect import signature
from pathlib import Path
from typing import Any

import msgspec
from sklearn.base import BaseEstimator

from tinyevo.data.builtin import BUILTIN_NAMES
from tinyevo.data.dataset import Dataset, load_dataset
from tinyevo.data.options import ReadOptions
from tinyevo.estimators.named import METHODS
from tinyevo.model.atomic import AnyPath
from tinyevo.studies.methods import Method
from tinyevo.studies.mistakes import (
    StudyError,
    check_choice,
    check_keys,
    check_type,
    suggestion,
    under,
)
from tinyevo.studies.protocols import PROTOCOLS, Protocol
from tinyevo.studies.study import Study, by_name, name_of

MAX_BYTES = 2**20

_DATA_KEYS = {"source": str, "target": str, "group": str, **ReadOptions.__annotations__}


def read_study(path: AnyPath) -> Study:
    """The study in a file, with its data read. A mistake is a ValueError that gives its key."""
    path = Path(path)
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"a study file may have at most {MAX_BYTES:,} bytes")
        # Editors on Windows may add a byte order mark, or save as UTF-16.
        return _study(tomllib.loads(content.decode(json.detect_encoding(content))), path.parent)
    except UnicodeError:
        raise ValueError(f"{path}: save it as UTF-8 text") from None
    except RecursionError:
        raise ValueError(f"{path}: its values nest too deeply") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _study(document: dict[str, Any], folder: Path) -> Study:
    check_keys(document, ("data", "methods", "protocol", "seed", "metric"))
    for key in ("data", "methods"):
        if key not in document:
            raise StudyError("is missing", key)
    protocol = document.pop("protocol", {})
    check_type("protocol", protocol, str | dict, "a table or a protocol's name")
    with under("protocol"):
        document["protocol"] = _protocol({"kind": protocol} if type(protocol) is str else protocol)

    check_type("methods", methods := document["methods"], dict, "a table, as in [methods.de]")
    for name, entry in methods.items():
        with under("methods"):
            check_type(name, entry, dict, "a table")
        with under("methods", name):
            methods[name] = _method({"estimator": name} | entry)

    check_type("data", data := document["data"], list | dict, "a list or a table of data sets")
    if isinstance(data, list):
        data = document["data"] = by_name([(name_of(_source(entry)), entry) for entry in data])
    for name, entry in data.items():
        with under("data", name):
            options = entry if isinstance(entry, dict) else {"source": entry}
            data[name] = _dataset({"source": name} | options, folder)
    return Study(**document)


def _protocol(entry: dict[str, Any]) -> Protocol:
    check_choice("kind", kind := entry.pop("kind", "holdout"), PROTOCOLS)
    check_keys(entry, ["kind", *(field.name for field in fields(PROTOCOLS[kind]))])
    return PROTOCOLS[kind](**entry)


def _method(entry: dict[str, Any]) -> Method:
    check_type("estimator", entry["estimator"], str, "a name")
    check_type("parameters", parameters := entry.pop("parameters", {}), dict, "a table")
    with under("estimator"):
        kind = _estimator_type(entry.pop("estimator"))
    accepted = signature(kind).parameters
    known = ["parameters", *(field.name for field in fields(Method))]
    if stray := [key for key in entry if key in accepted and key not in known]:
        raise StudyError("a parameter belongs under `parameters` or `grid`", stray[0])
    check_keys(entry, known)
    with under("parameters"):
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in accepted.values()):
            check_keys(parameters, accepted, "parameter")
        try:
            method = Method(kind(**parameters), **entry)
        except TypeError as error:
            raise StudyError(str(error)) from None
    for name in parameters:
        if isinstance(method.grid, dict) and name in method.grid:
            raise StudyError("is also among the fixed parameters", "grid", name)
    return method


def _estimator_type(name: str) -> Any:
    if name in METHODS:
        return METHODS[name]
    if "." not in name:
        raise StudyError(
            f"{name!r} is neither one of tinyevo's methods nor a class's full name, such as "
            f"'sklearn.linear_model.LogisticRegression'; {suggestion(name, METHODS)}"
        )
    try:
        kind = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise StudyError(f"cannot import {name!r}: {error}") from None
    # Checked before the call, so that a study file cannot call just any function.
    if not isinstance(kind, type) or not issubclass(kind, BaseEstimator):
        raise StudyError(f"{name!r} is not a scikit-learn classifier")
    return kind


def _source(entry: Any) -> Any:
    if isinstance(entry, dict) and "source" not in entry:
        raise StudyError(f"is missing from {entry}", "data", "source")
    return entry["source"] if isinstance(entry, dict) else entry


def _dataset(entry: dict[str, Any], folder: Path) -> Dataset:
    check_keys(entry, _DATA_KEYS)
    for key, value in entry.items():
        try:
            msgspec.convert(value, _DATA_KEYS[key])
        except msgspec.ValidationError as error:
            raise StudyError(f"{value!r} will not do: {error}", key) from None
    source = entry.pop("source")
    if source not in BUILTIN_NAMES:
        source = folder / Path(source).expanduser()
    return load_dataset(source, **entry)
