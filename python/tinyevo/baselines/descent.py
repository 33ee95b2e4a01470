"""Full-batch gradient descent."""

from collections.abc import Iterator

import numpy as np

from tinyevo.baselines.layers import SquaredError
from tinyevo.baselines.pieces import PiecewiseError

# In float32 a converged error jitters by about this factor, which is no sign of overshooting.
_ROUNDING = 1 + 1e-5


def gradient_descent(
    error: SquaredError | PiecewiseError, rate: float
) -> Iterator[tuple[float, float]]:
    """Yields the training and validation errors at the start and after each epoch.

    A step that raises the training error is taken again at half the rate, which then stays: a
    fixed rate of 0.1 diverges on wide layers.
    """
    parameters = error.parameters
    start = np.empty_like(parameters)
    errors = error.evaluate()
    while True:
        yield errors
        ceiling = errors[0] * _ROUNDING
        start[:], direction = parameters, error.gradient()
        parameters -= rate * direction
        while not (errors := error.evaluate())[0] <= ceiling:
            rate /= 2
            if rate < 1e-30:
                return
            np.subtract(start, rate * direction, parameters)
