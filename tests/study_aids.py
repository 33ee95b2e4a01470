"""Classifiers that misbehave on purpose. Worker processes import them from here."""

import os
import signal
import time
import warnings
from contextlib import suppress
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Probe(ClassifierMixin, BaseEstimator):
    """Guesses by its seed. It notes what it was fitted on, after any pause or mishap asked for."""

    fits: ClassVar[list] = []

    def __init__(self, mishap=None, pause=0.0, random_state=None):
        self.mishap = mishap
        self.pause = pause
        self.random_state = random_state

    def fit(self, X, y):
        if X is None:
            raise ValueError("no data")
        time.sleep(self.pause)
        if self.mishap == "warn":
            warnings.warn("not converged\nat length", stacklevel=1)
        if self.mishap == "swallow Ctrl-C":
            with suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        if self.mishap == "die":
            os._exit(1)
        if self.mishap == "raise" or (self.mishap and os.environ.get(self.mishap)):
            raise RuntimeError("out of\nluck")
        self.fits.append(X)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.default_rng(self.random_state).choice(self.classes_, len(X))


def without_timings(table):
    return table.drop(columns="seconds")
