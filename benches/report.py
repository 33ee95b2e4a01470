"""Size of `tinyevo report`'s file, and its time from process start.

python benches/report.py [DATA ...], where DATA is a file or a built-in data set's name.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tinyevo.model.file import load_model

TINYEVO = Path(sys.executable).with_name("tinyevo")
REPEATS = 3


def run(*arguments):
    """Wall-clock and CPU seconds."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([TINYEVO, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, cpu


def main():
    print("| Data | Networks | Largest | File, MB | Seconds | CPU seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for data in sys.argv[1:] or ["iris", "wine", "glass"]:
        with tempfile.TemporaryDirectory() as folder:
            model, page = Path(folder, "model.json"), Path(folder, "report.html")
            run("fit", data, "-o", model)
            times = [run("report", model, data, "-o", page) for _ in range(REPEATS)]
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            front = load_model(model).front
            print(
                f"| {Path(data).stem} | {len(front)} | {front[-1].network.n_parameters:,} "
                f"| {page.stat().st_size / 1e6:.2f} | {wall:.1f} | {cpu:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
