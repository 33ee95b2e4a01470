"""What surrounds the core: the Python in a fit, a one-row call, start-up, and memory in a long fit.

Run it on a quiet machine, with bytecode compiled. Memory is read from /proc, so it needs Linux.
"""

import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tinyevo import DENetClassifier, EMORBFNClassifier, TinyNetClassifier
from tinyevo.data.builtin import load_builtin


def best_seconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=7)) / number


def time_fits_and_rows() -> None:
    for name in ("iris", "wine"):
        table = load_builtin(name)
        frame, y = table.iloc[:, :-1], table["class"].to_numpy()
        for form, X in (("array", frame.to_numpy(float)), ("frame", frame)):
            for kind in (DENetClassifier, EMORBFNClassifier):
                model = kind(max_generations=0, random_state=0, n_jobs=1)
                fit = best_seconds(lambda m=model, X=X, y=y: m.fit(X, y), 20)
                row = best_seconds(lambda m=model, row=X[:1]: m.predict(row), 2000)
                print(
                    f"{name} {form} {kind.__name__}: a fit of no generations {fit * 1e3:.2f} ms, "
                    f"one row {row * 1e6:.1f} µs"
                )


def time_commands() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(line: str) -> None:
            command = [sys.executable, "-m", "tinyevo", *line.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        load_builtin("wine").to_csv(Path(folder) / "wine.csv", index=False)
        run("fit wine.csv --method emorbfn -o wine.json")
        for line in ("--help", "predict wine.json wine.csv"):
            print(f"tinyevo {line}: {best_seconds(lambda line=line: run(line), 1):.2f} s")


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure_memory() -> None:
    X = np.random.default_rng(0).standard_normal((1_000_000, 20))
    y = X[:, 0] * X[:, 1] > 0
    for kind in (DENetClassifier, EMORBFNClassifier, TinyNetClassifier):
        Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
        before, start = peak_bytes(), time.perf_counter()
        kind(max_generations=10, random_state=0).fit(X, y)
        print(
            f"{kind.__name__}, 10 generations on 1,000,000 x 20: adds "
            f"{(peak_bytes() - before) / X.nbytes:.2f} times the input to peak memory, "
            f"in {time.perf_counter() - start:.1f} s"
        )


if __name__ == "__main__":
    time_fits_and_rows()
    time_commands()
    measure_memory()
