"""Raw values drawn where the training rows lay, for want of the rows themselves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.encoding import QUANTILE_LEVELS, CategoryColumn, Column, NumberColumn
from tinyevo.model.network import Network


def draw_points(network: Network, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each used column is drawn by itself. The others hold zeros."""
    points = np.zeros((size, len(network.encoding.columns)))
    for index in network.used_columns:
        points[:, index] = _draw(network.encoding.columns[index], size, rng)
    return points


def _draw(column: Column, size: int, rng: np.random.Generator) -> NDArray[Any]:
    if isinstance(column, CategoryColumn):
        shares = np.zeros(len(column.categories))
        for indicator in column.indicators:
            shares[indicator.code] = np.clip(max(indicator.shift, indicator.fill), 0, 1)
        # The categories whose shares the encoding does not tell divide what is left.
        if (untold := shares == 0).any():
            shares[untold] = max(1 - shares.sum(), 0) / untold.sum()
        return rng.choice(len(shares), size, p=shares / shares.sum())
    assert isinstance(column, NumberColumn)
    marks = np.array([column.low, *column.quantiles, column.high])
    below = rng.choice(len(marks) - 1, size, p=np.diff(QUANTILE_LEVELS))
    start, end, share = marks[below], marks[below + 1], rng.random(size)
    # Where two marks lie decades apart, the rows between them crowd towards the smaller.
    by_ratio = np.sign(start) * abs(start) ** (1 - share) * abs(end) ** share
    evenly = (1 - share) * start + share * end
    values = np.where(np.sign(start) == np.sign(end), by_ratio, evenly).clip(start, end)
    return np.rint(values) if column.kind == "boolean" else values
