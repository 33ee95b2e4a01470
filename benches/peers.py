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
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from tinyevo import DENetClassifier, EMORBFNClassifier, _core

# The search's course, and so its time, depends on the seed.
SEEDS = range(3)


def load(folder, name):
    table = pd.read_csv(folder / "data" / f"{name}.csv")
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table["class"], sort=True)[0]


def ours(make, X, y, threads):
    start = time.perf_counter()
    for seed in SEEDS:
        make(random_state=seed, n_jobs=threads).fit(X, y)
    return (time.perf_counter() - start) / len(SEEDS)


def de(folder, names, peers, generations):
    yardstick = import_module("de_peers")
    make = partial(DENetClassifier, max_generations=generations)
    for name in names:
        X, y = load(folder, name)
        row = {"table": name}
        for threads in (1, 2):
            numba.set_num_threads(threads)
            row[f"ours, {threads}"] = seconds = ours(make, X, y, threads)
            for peer in peers:
                # SciPy's search has one thread, so its time stands for both.
                if peer == "numba" or threads == 1:
                    row[f"{peer}, {threads}"] = yardstick.seconds(peer, X, y, generations)
                theirs = row.get(f"{peer}, {threads}", row[f"{peer}, 1"])
                row[f"× {peer}, {threads}"] = theirs / seconds
        yield row | {"× one thread": row["ours, 1"] / row["ours, 2"]}


def emorbfn(folder, names):
    yardstick = import_module("emorbfn_peer")
    for name in names:
        X, y = load(folder, name)
        one, peer = ours(EMORBFNClassifier, X, y, 1), yardstick.seconds(X, y)
        two = ours(EMORBFNClassifier, X, y, 2)
        yield {
            "table": name,
            "ours, 1": one,
            "peer, 1": peer,
            "× peer, 1": peer / one,
            "ours, 2": two,
            "× one thread": one / two,
        }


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
