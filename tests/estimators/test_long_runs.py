"""Stopping, resuming and surviving."""

import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from quick import (
    blobs,
    every_method,
    every_search,
    in_fork,
    limit_file_size,
    make,
    posix_only,
    start_fork,
    table,
)

FOR_EVER = 10**9


def stop_at(generation):
    return lambda progress: progress.generation >= generation


def raise_at(generation, error):
    def callback(progress):
        if progress.generation == generation:
            raise error

    return callback


def saved_bytes(model, folder):
    model.save(folder / "model.json")
    return (folder / "model.json").read_bytes()


@every_search
def test_a_callback_can_end_the_run(method):
    model = make(method, max_generations=FOR_EVER, callback=stop_at(2)).fit(*blobs())
    assert model.history_["generation"].iloc[-1] == 2


@every_search
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_in_a_callback_passes_on_and_leaves_the_best_so_far(method, error):
    model = make(method, max_generations=FOR_EVER, callback=raise_at(2, error))
    with pytest.raises(error):
        model.fit(*blobs())
    assert model.model_.notes["interrupted"]
    assert model.history_["generation"].iloc[-1] == 2
    assert model.score(*blobs()) > 0.4


def test_ctrl_c_just_after_the_last_generation_loses_nothing(monkeypatch):
    def interrupt_once(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("tinyevo.estimators.base.fit_temperatures", interrupt_once)
    model = make("de")
    with pytest.raises(KeyboardInterrupt):
        model.fit(*blobs())
    assert model.network_ == make("de").fit(*blobs()).network_


@posix_only
@every_method
def test_ctrl_c_ends_an_endless_fit_and_leaves_the_best_so_far(method):
    X, y = blobs(n_rows=3000, spread=3)
    endless = {"max_generations": FOR_EVER, "n_jobs": 2}
    if method in ("gd", "lm"):
        endless = {"max_epochs": FOR_EVER, "early_stopping": False, "hidden_layer_sizes": (30,)}

    class InterruptOnFirstProgress:
        timer = threading.Timer(0.05, lambda: os.kill(os.getpid(), signal.SIGINT))

        def write(self, text):
            if self.timer.ident is None:
                self.timer.start()

        def isatty(self):
            return False

        flush = isatty

    def child():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = make(method, verbose=True, **endless)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(sys, "stderr", InterruptOnFirstProgress())
            model.fit(X, y)
        assert model.predict(X).shape == y.shape

    in_fork(child)


@every_search
@pytest.mark.parametrize("max_time", [1e-9, 0.1])
def test_a_time_limit_ends_an_endless_fit_with_a_model(method, max_time):
    X, y = blobs(n_rows=2000)
    model = make(method, max_generations=FOR_EVER, max_time=max_time).fit(X, y)
    assert set(model.predict(X)) <= {0, 1, 2}


@every_search
def test_an_interrupted_run_resumes_to_the_unbroken_result(method, tmp_path):
    X, y = table()
    model = make(method, max_generations=5, checkpoint=tmp_path / "new" / "runs")
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callback=raise_at(2, KeyboardInterrupt)).fit(X, y)
    seen = []
    model.set_params(callback=lambda progress: seen.append(progress.generation), n_jobs=2).fit(X, y)
    assert (model.resumed_at_, seen) == (2, [3, 4, 5])
    unbroken = make(method, max_generations=5).fit(X, y)
    assert saved_bytes(model, tmp_path) == saved_bytes(unbroken, tmp_path)
    assert model.fit(X, y).model_ == unbroken.model_
    assert (model.resumed_at_, seen) == (5, [3, 4, 5])


@every_search
def test_more_generations_continue_a_run_with_its_drawn_seed(method, tmp_path):
    model = make(method, max_generations=2, random_state=None, checkpoint=tmp_path).fit(*blobs())
    seed = model.model_.settings["random_state"]
    model.set_params(max_generations=5).fit(*blobs())
    assert model.resumed_at_ == 2
    assert model.model_ == make(method, max_generations=5, random_state=seed).fit(*blobs()).model_


@every_search
def test_fewer_generations_give_the_shorter_run_and_keep_the_longer(method, tmp_path):
    make(method, max_generations=4, checkpoint=tmp_path).fit(*blobs())
    (file,) = tmp_path.iterdir()
    longer = file.read_bytes()
    with pytest.warns(RuntimeWarning, match="at generation 4, past max_generations=2"):
        model = make(method, max_generations=2, checkpoint=tmp_path).fit(*blobs())
    assert model.model_ == make(method, max_generations=2).fit(*blobs()).model_
    assert file.read_bytes() == longer


def test_the_planned_number_of_generations_counts_as_fewer_too(tmp_path):
    make("tiny", max_generations=13, checkpoint=tmp_path).fit(*blobs())
    with pytest.warns(RuntimeWarning, match="at generation 13, past max_generations=12"):
        model = make("tiny", max_generations=None, checkpoint=tmp_path).fit(*blobs())
    assert model.history_["generation"].max() == 12


@every_search
def test_other_data_or_settings_get_a_file_of_their_own(method, tmp_path):
    X, y = blobs()
    nudged = X.copy()
    nudged[[0, 3], 0] = nudged[[3, 0], 0]
    runs = [
        ({}, (X, y)),
        ({}, (nudged, y)),
        ({}, (X, y[::-1])),
        ({}, (X, y, 1 + y)),
        ({"random_state": 1}, (X, y)),
        ({"population_size": 50}, (X, y)),
    ]
    for settings, data in runs:
        model = make(method, max_generations=1, checkpoint=tmp_path, **settings).fit(*data)
        assert model.resumed_at_ is None
    assert len(list(tmp_path.iterdir())) == len(runs)
    same = make(method, max_generations=1, checkpoint=tmp_path, max_time=99)
    assert same.fit(X.copy(order="F"), y.tolist()).resumed_at_ == 1


@posix_only
@every_search
def test_twenty_kills_change_nothing(method, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYEVO_SAVE_SECONDS", "0")
    X, y = blobs(spread=2)
    model = make(method, max_generations=90, checkpoint=tmp_path / "runs")
    moments = random.Random(0)
    for _ in range(20):
        running, tell = multiprocessing.Pipe(duplex=False)
        steps = []

        def callback(progress, tell=tell, steps=steps):
            steps.append(progress.generation)
            if len(steps) == 2:
                tell.send(None)
            if len(steps) == 5:
                time.sleep(60)  # However late the kill comes, the run must not get to its end.

        child = start_fork(lambda c=callback: model.set_params(callback=c).fit(X, y))
        assert running.poll(60)
        time.sleep(moments.uniform(0, 0.005))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
    model.fit(X, y)
    assert 20 <= model.resumed_at_ < 90
    unbroken = make(method, max_generations=90).fit(X, y)
    assert saved_bytes(model, tmp_path) == saved_bytes(unbroken, tmp_path)


@posix_only
@every_search
def test_a_full_disk_costs_neither_the_run_nor_the_earlier_checkpoint(method, tmp_path):
    make(method, max_generations=1, checkpoint=tmp_path).fit(*blobs())
    (file,) = tmp_path.iterdir()
    earlier = file.read_bytes()

    def child():
        limit_file_size(len(earlier) // 2)
        with pytest.warns(RuntimeWarning, match="not saved"):
            model = make(method, max_generations=3, checkpoint=tmp_path).fit(*blobs())
        assert len(model.history_) == 4

    in_fork(child)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == earlier


def test_a_checkpoint_folder_that_cannot_be_used_is_refused_before_the_search(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="is a file"):
        make("de", checkpoint=tmp_path / "file", callback=pytest.fail).fit(*blobs())
    with pytest.raises(OSError, match="file"):
        make("de", checkpoint=tmp_path / "file" / "runs", callback=pytest.fail).fit(*blobs())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("method", "generations"), [("de", 4000), ("emorbfn", 1000), ("tiny", 120)]
)
def test_memory_does_not_grow_with_generations(method, generations):
    resident = {}

    def measure(progress):
        if progress.generation in (generations // 4, generations):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            resident[progress.generation] = pages * os.sysconf("SC_PAGE_SIZE")

    def child():
        make(method, max_generations=generations, callback=measure, n_jobs=1).fit(*blobs(spread=3))
        assert resident[generations] - resident[generations // 4] < 2**20

    in_fork(child)


@posix_only
@every_search
def test_threads_work_in_a_child_forked_after_they_were_used(method):
    X, y = blobs(n_rows=3000)
    expected = make(method, n_jobs=2).fit(X, y).model_

    def child():
        assert make(method, n_jobs=2).fit(X, y).model_ == expected

    in_fork(child)
