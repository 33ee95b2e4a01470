"""Killed, interrupted or spread over a cluster, a study gives the table that it gives serially."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from quick import posix_only
from study_aids import without_timings
from tinyevo.studies import read_study, run_study

pytestmark = posix_only

STUDY = """
data = ["iris", "bupa"]
protocol = { kind = "kfold", folds = 3 }

[methods]
de = { parameters = { max_generations = 30 }, grid = { fitness = ["error", "mse"] } }
emorbfn = { parameters = { max_generations = 5 }, keep_models = true }
gd.parameters.max_epochs = 50
lm.parameters.max_epochs = 4
logistic.estimator = "sklearn.linear_model.LogisticRegression"
slow = { estimator = "study_aids.Probe", parameters = { pause = 0.4 } }
"""
N_RUNS = 42
# A shell starts background jobs, such as these tests, with Ctrl-C ignored.
MAIN = """
import signal, tinyevo.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
tinyevo.cli.main()
"""


@pytest.fixture(scope="module")
def study_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def serial(study_file):
    results = run_study(read_study(study_file), study_file.parent / "serial", n_jobs=1)
    assert results.table["status"].tolist() == ["ok"] * N_RUNS
    return results.folder


@pytest.fixture
def start(tmp_path):
    """Starts Python in a new empty folder. Whatever is left of each is killed after the test."""
    started = []
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]

    def start(*arguments):
        folder = tmp_path / f"process-{len(started)}"
        folder.mkdir()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process.log = folder / "log"
        started.append(process)
        return process

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def study_command(study_file, folder, *options):
    return "-c", MAIN, "study", study_file, "-o", folder, *options


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def n_stored(folder):
    journal = folder / "runs.jsonl"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_same(folder, serial):
    tables = [without_timings(pd.read_csv(f / "results.csv", dtype=str)) for f in (folder, serial)]
    pd.testing.assert_frame_equal(*tables)
    for name in ("fronts.csv", *tables[0]["model"].dropna()):
        assert (folder / name).read_bytes() == (serial / name).read_bytes()


def test_killed_then_interrupted_then_resumed(study_file, serial, start, tmp_path):
    folder = tmp_path / "results"
    command = study_command(study_file, folder, "--jobs", 2)

    process = start(*command)
    wait_until(lambda: n_stored(folder) >= 8)
    workers = psutil.Process(process.pid).children()
    process.kill()
    assert process.wait() == -signal.SIGKILL
    wait_until(lambda: all(map(is_gone, workers)))
    before = n_stored(folder)

    process = start(*command)
    wait_until(lambda: n_stored(folder) >= before + 4)
    os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C in a terminal
    assert process.wait(180) == 130
    assert "runs are kept" in process.log.read_text()
    assert "Traceback" not in process.log.read_text()
    assert len(pd.read_csv(folder / "results.csv")) < N_RUNS

    run_study(read_study(study_file), folder, n_jobs=1)
    assert_same(folder, serial)
    assert n_stored(folder) <= N_RUNS + 2, "at most a torn line for each stop"


@pytest.fixture
def cluster():
    """A scheduler without workers. Every socket, those for HTTP too, is on loopback."""
    with LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


def test_on_dask_with_a_worker_killed_halfway(study_file, serial, cluster, start, tmp_path):
    address, folder = cluster.scheduler_address, tmp_path / "results"
    options = (
        "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 "
        "--nthreads 1 --no-nanny --local-directory ."
    )
    command = "-m", "distributed.cli.dask_worker", address, *options.split()
    workers = [start(*command) for _ in range(2)]
    wait_until(lambda: len(cluster.scheduler.workers) == 2)
    processes = [psutil.Process(), *(psutil.Process(worker.pid) for worker in workers)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}

    study = start(*study_command(study_file, folder, "--scheduler", address))
    wait_until(lambda: n_stored(folder) >= N_RUNS // 2 or study.poll() is not None)
    workers[0].kill()
    assert n_stored(folder) < N_RUNS
    assert study.wait(180) == 0, study.log.read_text()
    assert_same(folder, serial)


def test_a_lost_scheduler_stops_the_study_and_fails_no_run(study_file, cluster, start, tmp_path):
    folder = tmp_path / "results"
    study = start(*study_command(study_file, folder, "--scheduler", cluster.scheduler_address))
    wait_until(lambda: len(cluster.scheduler.tasks) >= N_RUNS or study.poll() is not None)
    cluster.close()
    assert study.wait(180) == 2, study.log.read_text()
    assert "no workers yet" in study.log.read_text()
    assert "lost the Dask scheduler" in study.log.read_text()
    assert n_stored(folder) == 0
