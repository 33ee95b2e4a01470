"""Running what is left of a study."""

import re
import sys
import warnings
from contextlib import closing
from pathlib import Path

from tinyevo.estimators.progress import progress_bar
from tinyevo.model.atomic import AnyPath
from tinyevo.studies.backends import locally, on_cluster
from tinyevo.studies.runs import Outcome
from tinyevo.studies.store import Results, Store, check_apart
from tinyevo.studies.study import Study

_MOST_WARNINGS = 20


def run_study(
    study: Study,
    folder: AnyPath,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool = False,
) -> Results:
    """Do the runs that `folder` does not yet hold, storing each as it ends.

    Runs that failed before are tried again. They spread over `n_jobs` processes, by default one a
    core, or over the Dask cluster at the address `scheduler`.
    """
    check_apart(Path(folder), study.data.values())
    store = Store(Path(folder), study.describe())
    runs = [run for run in study.runs() if not store.holds(run)]
    if not runs:
        return store.write_tables()
    if scheduler is None:
        outcomes = locally(runs, study.data, n_jobs)
    else:
        outcomes = on_cluster(runs, study.data, scheduler)
    total, n_failed = study.n_runs, 0
    title = re.sub(r"[^\w.-]", " ", store.folder.resolve().name)  # The bar's title is a template.
    warned: set[str] = set()
    try:
        with progress_bar(title, verbose) as show, closing(outcomes):
            for count, outcome in enumerate(outcomes, total - len(runs) + 1):
                store.add(outcome)
                _pass_on_warnings(outcome, warned)
                n_failed += outcome.record["status"] != "ok"
                failures = f", {n_failed:,} failed" if n_failed else ""
                show(count / total, f"{count:,} of {total:,} runs{failures}")
    except KeyboardInterrupt:
        store.write_tables()
        if verbose:
            print("Stopped. Finished runs are kept; the same command goes on.", file=sys.stderr)
        raise
    return store.write_tables()


def _pass_on_warnings(outcome: Outcome, warned: set[str]) -> None:
    """Once each, or hundreds of runs would bury the progress under copies."""
    for text in outcome.warned:
        message = f"{outcome.record['method']} on {outcome.record['data']}: {text}"
        if message not in warned and len(warned) < _MOST_WARNINGS:
            warned.add(message)
            warnings.warn(message, stacklevel=3)
