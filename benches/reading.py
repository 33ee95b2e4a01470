"""Reading a long CSV file: read_table against pandas.read_csv, in time and in peak memory.

Each reading runs in a process of its own, by turns, and the best of each is kept. Time leaves out
imports. Memory is the whole process's peak.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

CHILD = """
import json, re, sys, time, warnings
import pandas, tinyevo
warnings.simplefilter("ignore")
reader, path, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
read_table = tinyevo.read_table if reader == "tinyevo" else None
wall, cpu = time.perf_counter(), time.process_time()
table = read_table(path) if read_table else pandas.read_csv(path, **options)
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([wall, cpu, peak, len(table)]))
"""
FORMS = ("floats", "integers", "mixed", "quoted", "semicolons", "identified")


def pandas_options(form: str) -> dict[str, str]:
    return {"sep": ";", "decimal": ","} if form == "semicolons" else {}


def write_table(form: str, n_rows: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 19)).round(4)).add_prefix("x")
    table["class"] = rng.choice(["good", "worn", "broken"], n_rows)
    if form == "integers":
        table = pd.DataFrame(rng.integers(0, 100, size=(n_rows, 20))).add_prefix("x")
    if form in ("mixed", "quoted"):
        for name in table.columns[:6]:
            table[name] = rng.choice(["zinc", "paint", "bare steel", "émail"], n_rows)
        table = table.mask(rng.random(table.shape) < 0.02)
    if form == "identified":
        table["x0"] = [f"part-{row}" for row in range(n_rows)]
        seconds = rng.integers(0, 10**8, n_rows).astype("timedelta64[s]")
        table["x1"] = np.datetime64("2020-01-01") + seconds
    quoting = csv.QUOTE_NONNUMERIC if form == "quoted" else csv.QUOTE_MINIMAL
    table.to_csv(path, index=False, quoting=quoting, **pandas_options(form))


def measure(reader: str, path: Path, options: dict[str, str]) -> list[float]:
    command = [sys.executable, "-c", CHILD, reader, str(path), json.dumps(options)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--folder", type=Path, help="keep the generated files here")
    arguments = parser.parse_args()
    print("| Table | pandas, s | tinyevo, s | Ratio | pandas, MB | tinyevo, MB | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for form in arguments.forms:
            path = (arguments.folder or Path(scratch)) / f"{form}-{arguments.rows}.csv"
            if not path.exists():
                write_table(form, arguments.rows, path)
            options = pandas_options(form)
            runs = [
                [measure(reader, path, options) for reader in ("pandas", "tinyevo")]
                for _ in range(arguments.repeats)
            ]
            theirs, ours = np.min(runs, axis=0)
            assert theirs[3] == ours[3] == arguments.rows
            time = int(arguments.cpu_time)
            print(
                f"| {form} | {theirs[time]:.2f} | {ours[time]:.2f} "
                f"| {ours[time] / theirs[time]:.2f} "
                f"| {theirs[2]:.0f} | {ours[2]:.0f} | {ours[2] / theirs[2]:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
