"""How many threads a search or a large prediction may use."""

import os
import sys
import threading
from functools import cache
from numbers import Integral

import joblib
from joblib.parallel import get_active_backend

MAX_THREADS = 1024


def count_threads(n_jobs: int | None) -> int:
    """As in joblib, -1 means every core and -2 all but one. None means this process's share."""
    if n_jobs is None:
        return _share()
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or n_jobs > MAX_THREADS:
        raise ValueError(
            f"n_jobs must be None, negative, or a whole number from 1 to {MAX_THREADS}; "
            f"got {n_jobs!r}"
        )
    return int(n_jobs) if n_jobs > 0 else max(1, _cores(os.getpid()) + 1 + int(n_jobs))


def _share() -> int:
    cores = _cores(os.getpid())
    if _in_dask_task():
        return 1  # Dask gives each task one thread.
    if not get_active_backend()[0].nesting_level:
        return cores
    # joblib tells a worker process its share through this variable. Worker threads get no word.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdecimal() and threading.current_thread() is threading.main_thread():
        return max(1, min(cores, int(share)))
    return 1


@cache
def _cores(process_id: int) -> int:
    """Counted once a process, since that reads the container's limits from several files."""
    return joblib.cpu_count()


def _in_dask_task() -> bool:
    get_worker = getattr(sys.modules.get("distributed"), "get_worker", None)
    try:
        return get_worker is not None and get_worker() is not None
    except ValueError:
        return False
