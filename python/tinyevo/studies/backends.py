"""Where runs happen: here, on local cores, or on a Dask cluster. Outcomes come as runs end."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from functools import cache
from importlib import import_module
from itertools import islice
from typing import TypeAlias

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from tinyevo.data.dataset import Dataset
from tinyevo.studies.runs import Outcome, Run, RunKey, failure, perform

Outcomes: TypeAlias = Generator[Outcome, None, None]

_DIED = "its worker process died, from a crash or a lack of memory"
_CONNECT_SECONDS = 10
_RUNS_IN_FLIGHT = 4096


def locally(runs: Sequence[Run], data: Mapping[str, Dataset], n_jobs: int | None) -> Outcomes:
    n_workers = effective_n_jobs(-1 if n_jobs is None else n_jobs)
    if n_workers == 1:
        with threadpool_limits(1):  # This gives the caller's thread counts back afterwards.
            yield from (_perform_here(run, data[run.key.data]) for run in runs)
        return
    left = {run.key: run for run in runs}
    while left:
        try:
            for outcome in _in_processes(list(left.values()), data, n_workers):
                del left[RunKey.of(outcome.record)]
                yield outcome
        except BrokenExecutor:
            # One of the runs under way took the pool down. Alone, each shows whether it did.
            for key in list(islice(left, 2 * n_workers)):
                run = left.pop(key)
                try:
                    yield from _in_processes([run], data, n_workers)
                except BrokenExecutor:
                    yield failure(run, _DIED)


def _perform_here(run: Run, dataset: Dataset) -> Outcome:
    """scikit-learn's perceptron swallows Ctrl-C, and its half-done fit must not pass for a run."""
    usual = signal.getsignal(signal.SIGINT)
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or usual is not signal.default_int_handler:
        return perform(run, dataset)
    pressed = threading.Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        outcome = perform(run, dataset)
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed.is_set():
        raise KeyboardInterrupt
    return outcome


def _in_processes(runs: list[Run], data: Mapping[str, Dataset], n_workers: int) -> Outcomes:
    # In batches, a finished run would wait unsaved for the others.
    parallel = Parallel(n_workers, return_as="generator_unordered", batch_size=1)
    return parallel(delayed(_perform_for)(os.getpid(), run, data[run.key.data]) for run in runs)


def _perform_for(owner: int, run: Run, dataset: Dataset) -> Outcome:
    _end_with(owner)
    return perform(run, dataset)


@cache
def _end_with(owner: int) -> None:
    """A killed study must not leave its workers behind, and after Ctrl-C it stops them itself."""

    def watch() -> None:
        while os.getppid() == owner:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == owner and threading.current_thread() is threading.main_thread():
        # Ctrl-C reaches every process, and between two runs a worker would print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()


def on_cluster(runs: Sequence[Run], data: Mapping[str, Dataset], address: str) -> Outcomes:
    """Data and results travel through the scheduler, so workers need no shared disk."""
    try:
        dask = import_module("distributed")
    except ImportError:
        raise ImportError("a scheduler needs Dask: pip install 'tinyevo[dask]'") from None
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None

    with client:
        if not client.nthreads():
            warnings.warn(f"The cluster at {address} has no workers yet. Waiting.", stacklevel=3)
        # Scattered data would be lost with its worker; the scheduler can repeat a task.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            tables = {name: client.submit(_same, data[name], pure=False) for name in data}
        waiting, under_way = iter(runs), {}
        finished = dask.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for run in islice(waiting, count):
                future = client.submit(perform, run, tables[run.key.data], pure=False)
                under_way[future] = run
                finished.add(future)

        submit(_RUNS_IN_FLIGHT)
        for future in finished:
            run = under_way.pop(future)
            try:
                outcome = future.result()
            except CancelledError:
                raise OSError(
                    f"lost the Dask scheduler at {address!r}; the same command resumes the study"
                ) from None
            except Exception as error:
                outcome = failure(run, f"{type(error).__name__}: {error}")
            yield outcome
            submit(1)


def _same(dataset: Dataset) -> Dataset:
    return dataset
