"""EMORBFN beside the package evorbf, each at its defaults, on the same 70/30 split.

    python benches/rbf_packages.py FOLDER/data tinyevo
    OTHER_ENVIRONMENT/bin/python benches/rbf_packages.py FOLDER/data evorbf

evorbf is under the GPL, so install it in an environment of its own.
"""

import argparse
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler


def tinyevo(estimator, X, y):
    model = estimator(random_state=0, n_jobs=1).fit(X, y)
    return model, model.n_parameters_


def evorbf(estimator, X, y):
    # It has no default objective; "AS" is accuracy.
    model = estimator(obj_name="AS", verbose=False, seed=0).fit(X, y)
    network = model.network
    return model, sum(np.size(part) for part in (network.centers, network.sigmas, network.weights))


PACKAGES = {"tinyevo": (tinyevo, "EMORBFNClassifier"), "evorbf": (evorbf, "NiaRbfClassifier")}


def measure(fit, table):
    X, y = table.iloc[:, :-1].to_numpy(float), pd.factorize(table["class"], sort=True)[0]
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    scaler = StandardScaler().fit(X)
    start = time.process_time()
    model, size = fit(scaler.transform(X), y)
    seconds = time.process_time() - start
    return 100 * np.mean(model.predict(scaler.transform(X_test)) == y_test), size, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("package", choices=PACKAGES)
    options = parser.parse_args()
    fit, name = PACKAGES[options.package]
    fit = partial(fit, getattr(import_module(options.package), name))
    for name in ["pima", "wisconsin", "wine"]:
        accuracy, size, seconds = measure(fit, pd.read_csv(options.tables / f"{name}.csv"))
        print(f"{name}: {accuracy:.1f}% with {size:.0f} parameters in {seconds:.3g} CPU seconds")


if __name__ == "__main__":
    main()
