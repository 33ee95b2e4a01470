"""A study's folder.

study.json says what the study is. runs.jsonl gains a line as each run ends, and is the only record:
results.csv and fronts.csv are made from it. A line cut short by a kill is passed over, so its run
is done again.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from tinyevo.data.dataset import Dataset
from tinyevo.estimators.named import METHODS
from tinyevo.model.atomic import AnyPath, write_atomically
from tinyevo.model.file import save_model
from tinyevo.studies.mistakes import dotted
from tinyevo.studies.runs import Outcome, Run, RunKey
from tinyevo.studies.tables import as_csv

FORMAT = "tinyevo study"
VERSION = 1

_MANIFEST, _JOURNAL = "study.json", "runs.jsonl"
_OUTPUTS = (_JOURNAL, "results.csv", "fronts.csv", "summary.md", "tables", "figures")
_OWN_ESTIMATORS = {method.func.__name__ for method in METHODS.values()}
_KEY = list(RunKey._fields)
_SCORES = ["accuracy", "balanced_accuracy", "train_accuracy", "weighted_recognition"]
_COUNTS = ["size", "evaluations", "n_train", "n_test"]
_COLUMNS = [*_KEY, "seed", "status", *_SCORES, *_COUNTS, "split", "seconds", "error", "versions"]
_FRONT_COLUMNS = [*_KEY, "n_units", "size", "train_accuracy", "accuracy", "dominated"]


class _Method(msgspec.Struct):
    settings: dict[str, dict[str, Any]]


class _Manifest(msgspec.Struct):
    """The parts of study.json that are read, rather than only compared."""

    data: dict[str, str]
    methods: dict[str, _Method]


@dataclass(frozen=True)
class Results:
    """`table` has a row a run. `fronts` has a row for each network on a run's front."""

    table: pd.DataFrame
    fronts: pd.DataFrame
    folder: Path


def load_results(folder: AnyPath) -> Results:
    """The runs stored so far, in the study's order whatever order they ended in."""
    folder = Path(folder)
    study = _read_manifest(folder)
    data = {name: place for place, name in enumerate(study["data"])}
    points = {
        (name, setting): point
        for name, method in study["methods"].items()
        for setting, point in method["settings"].items()
    }
    places = {contender: place for place, contender in enumerate(points)}
    stored = _read_journal(folder)
    keys = [key for key in stored if key.data in data and (key.method, key.setting) in places]
    keys.sort(key=lambda key: (data[key.data], places[key.method, key.setting], key))
    records = [stored[key] for key in keys]

    columns = _COLUMNS + ["model"] * any("model" in record for record in records)
    types = dict.fromkeys([*_SCORES, "seconds"], "float64") | dict.fromkeys(_COUNTS, "Int64")
    table = pd.DataFrame(records, columns=columns).astype(types)
    grid = pd.DataFrame([points[key.method, key.setting] for key in keys]).add_prefix("param_")
    fronts = [record | row for record in records for row in record.get("front", ())]
    return Results(table.join(grid), pd.DataFrame(fronts, columns=_FRONT_COLUMNS), folder)


class Store:
    """Opens a folder for a study, unless it holds results that this study would not give."""

    def __init__(self, folder: Path, study: dict[str, Any]) -> None:
        self.folder = folder
        self._journal = folder / _JOURNAL
        manifest = json.dumps({"format": FORMAT, "version": VERSION, **study}, indent=1)
        _check_folder(folder, json.loads(manifest))
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / _MANIFEST, manifest + "\n")
        # A kill may have left half a line, which must not spoil the next one.
        if self._journal.exists() and not self._journal.read_bytes().endswith(b"\n"):
            self._append("")
        self._stored = _read_journal(folder)

    def holds(self, run: Run) -> bool:
        """Whether the run had succeeded, with its model if that is wanted, when this was opened."""
        record = self._stored.get(run.key)
        if record is None or record["status"] != "ok":
            return False
        return not run.keeps_model or (self.folder / record.get("model", "?")).is_file()

    def add(self, outcome: Outcome) -> None:
        record = outcome.record
        if outcome.model is not None:
            record = record | {"model": _model_path(RunKey.of(record))}
            (self.folder / "models").mkdir(exist_ok=True)
            save_model(outcome.model, self.folder / record["model"])
        self._append(json.dumps(record, default=lambda number: number.item()))

    def write_tables(self) -> Results:
        results = load_results(self.folder)
        write_atomically(self.folder / "results.csv", as_csv(results.table))
        if len(results.fronts):
            write_atomically(self.folder / "fronts.csv", as_csv(results.fronts))
        return results

    def _append(self, line: str) -> None:
        with self._journal.open("ab") as file:
            file.write(line.encode() + b"\n")


def _check_folder(folder: Path, study: dict[str, Any]) -> None:
    if (folder / _MANIFEST).exists():
        succeeded = [key for key, run in _read_journal(folder).items() if run["status"] == "ok"]
        stored = _with_results(_read_manifest(folder), succeeded)
        if (folder / _JOURNAL).exists() and (change := next(_differences(stored, study), None)):
            keys, before, now = change
            raise ValueError(
                f"{str(folder)!r} holds results from other data or settings: {dotted(keys)} was "
                f"{before} and is now {now}. Choose another folder, or undo the change"
            )
    else:
        check_unused(folder)


def check_unused(folder: Path) -> None:
    """Refuses a folder in which a study would write over what no study wrote."""
    for name in _OUTPUTS:
        if (folder / name).exists():
            raise ValueError(
                f"{str(folder)!r} holds {name!r} but no {_MANIFEST} to say where it came from. "
                "Choose another folder"
            )


def check_apart(folder: Path, datasets: Iterable[Dataset]) -> None:
    """Refuses data that lie where the study writes."""
    outputs = [(folder / name).resolve() for name in _OUTPUTS]
    for dataset in datasets:
        if dataset.file and any(map(dataset.file.is_relative_to, outputs)):
            raise ValueError(
                f"The results could overwrite the data in {str(dataset.file)!r}. Move that file, "
                "or choose another folder"
            )


def _with_results(study: dict[str, Any], runs: Collection[RunKey]) -> dict[str, Any]:
    """Without the data sets, methods and settings that have no run here, and so nothing to mix."""
    data, contenders = {run.data for run in runs}, {(run.method, run.setting) for run in runs}
    methods = {
        name: method | {"settings": settings}
        for name, method in study["methods"].items()
        if (settings := {s: v for s, v in method["settings"].items() if (name, s) in contenders})
    }
    return study | {
        "data": {n: d for n, d in study["data"].items() if n in data},
        "methods": methods,
    }


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / _MANIFEST
    try:
        study = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{str(path)!r} is damaged: {error}") from None
    if not isinstance(study, dict) or study.get("format") != FORMAT:
        raise ValueError(f"{str(path)!r} does not describe a tinyevo study")
    if study.get("version") != VERSION:
        raise ValueError(
            f"{str(path)!r} has format version {study.get('version')!r}, and this tinyevo reads "
            f"version {VERSION}. Upgrade tinyevo to open it"
        )
    try:
        msgspec.convert(study, _Manifest)
    except msgspec.ValidationError as error:
        raise ValueError(f"{str(path)!r} is damaged: {error}") from None
    return study


def _read_journal(folder: Path) -> dict[RunKey, dict[str, Any]]:
    """A run's latest record."""
    records = {}
    with suppress(FileNotFoundError), (folder / _JOURNAL).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):
                if (record := json.loads(line))["status"] in ("ok", "failed"):
                    records[RunKey.of(record)] = record
    return records


def _differences(
    before: Any, now: Any, keys: tuple[str, ...] = (), is_own: bool = False
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Data sets, methods and settings may be added. A release may add or drop a parameter.

    4 and 4.0 are one value only to tinyevo's estimators: others may read a count and a share.
    """
    if not isinstance(before, dict) or not isinstance(now, dict):
        if before != now or (not is_own and json.dumps(before) != json.dumps(now)):
            yield keys, repr(before), repr(now)
        return
    is_own = is_own or str(before.get("estimator")) in _OWN_ESTIMATORS
    may_grow = keys in (("data",), ("methods",)) or keys[-1:] in (("parameters",), ("settings",))
    for key in before | now:
        if key == "grid" and len(keys) == 2:
            continue  # The settings say the same, one by one.
        if key in before and key in now:
            yield from _differences(before[key], now[key], (*keys, key), is_own)
        elif key in before and keys[-1:] != ("parameters",):
            yield (*keys, key), "there", "gone"
        elif not may_grow:
            yield (*keys, key), "absent", "there"


def _model_path(key: RunKey) -> str:
    """Names are users' text: the readable part is cut down, and a hash keeps files apart."""
    readable = "-".join(re.sub(r"[^A-Za-z0-9]+", "_", str(part))[:40] for part in key if part != "")
    return f"models/{readable}-{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:8]}.json"
