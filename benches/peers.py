"""Times a whole fit of each published method beside its peers, by turns, in one process.

    python benches/peers.py FOLDER [de] [de-long] [emorbfn]

FOLDER holds the tables in data/ and the peers in yardstick/. The peers' times leave out their
compilation and the scaling of the inputs; ours leave out nothing. TINYEVO_SIMD=avx2 holds us to
AVX2 on a CPU that has more.
"""

import argparse
import sys
import time
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from tinyevo import DENetClassifier, EMORBFNClassifier, _core

# The search's course, and so its time, depends on the seed.
SEEDS = range(3)
N_ROUNDS = 3


def load(folder, name):
    table = pd.read_csv(folder / "data" / f"{name}.csv")
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table["class"], sort=True)[0]


def ours(make, X, y, threads):
    start = time.perf_counter()
    for seed in SEEDS:
        make(random_state=seed, n_jobs=threads).fit(X, y)
    return (time.perf_counter() - start) / len(SEEDS)


def by_turns(timers):
    """Each timer's mean. Taking turns lets a busy spell on the host fall on all of them."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(N_ROUNDS)]
    return pd.DataFrame(rounds).mean()


def de(folder, names, peers, generations):
    yardstick = import_module("de_peers")
    make = partial(DENetClassifier, max_generations=generations)

    def theirs(peer, X, y, threads):
        numba.set_num_threads(threads)
        return yardstick.seconds(peer, X, y, generations)

    for name in names:
        X, y = load(folder, name)
        timers = {}
        for threads in (1, 2):
            timers[f"ours, {threads}"] = partial(ours, make, X, y, threads)
            # SciPy's search has one thread, so its time stands for both.
            for peer in (peer for peer in peers if peer == "numba" or threads == 1):
                timers[f"{peer}, {threads}"] = partial(theirs, peer, X, y, threads)
        row = by_turns(timers)
        for threads, peer in product((1, 2), peers):
            seconds = row.get(f"{peer}, {threads}", row[f"{peer}, 1"])
            row[f"× {peer}, {threads}"] = seconds / row[f"ours, {threads}"]
        yield {"table": name, **row, "× one thread": row["ours, 1"] / row["ours, 2"]}


def emorbfn(folder, names):
    yardstick = import_module("emorbfn_peer")
    for name in names:
        X, y = load(folder, name)
        row = by_turns(
            {
                "ours, 1": partial(ours, EMORBFNClassifier, X, y, 1),
                "peer, 1": partial(yardstick.seconds, X, y),
                "ours, 2": partial(ours, EMORBFNClassifier, X, y, 2),
            }
        )
        row["× peer, 1"] = row["peer, 1"] / row["ours, 1"]
        yield {"table": name, **row, "× one thread": row["ours, 1"] / row["ours, 2"]}


def show(title, rows):
    table = pd.DataFrame(rows).set_index("table")
    table.loc["geometric mean"] = gmean(table)
    print(f"\n{title}. Seconds and ratios; after the comma, threads.")
    print(table.to_string(float_format="{:.3g}".format), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["de", "de-long", "emorbfn"])
    parser.add_argument("--peers", nargs="*", default=["numba", "scipy"], help="DE's peers")
    parser.add_argument("--generations", type=int, default=5000, help="DE's, for us and the peers")
    options = parser.parse_args()
    folder, generations = options.folder, options.generations
    sys.path.insert(0, str(folder / "yardstick"))
    threadpool_limits(1, "blas")
    print("Vector instructions:", _core.vector_level())
    for make in (DENetClassifier, EMORBFNClassifier):
        make(max_generations=1).fit(np.eye(4), [0, 0, 1, 1])

    if "de" in options.parts:
        show("DE", de(folder, ["iris", "wine", "pima", "glass"], options.peers, generations))
    if "de-long" in options.parts:
        numba_only = [peer for peer in options.peers if peer == "numba"]
        show("DE on long tables", de(folder, ["phoneme", "magic"], numba_only, generations))
    if "emorbfn" in options.parts:
        show("EMORBFN", emorbfn(folder, ["pima", "wisconsin", "wine"]))
        show("EMORBFN on a long table", emorbfn(folder, ["phoneme"]))


if __name__ == "__main__":
    main()
