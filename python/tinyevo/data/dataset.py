"""A table made ready for fitting: inputs, labels, and an account of what was decided."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tinyevo.data.builtin import BUILTIN_NAMES, load_builtin
from tinyevo.data.options import ReadOptions
from tinyevo.data.reading import read_table


@dataclass(frozen=True)
class Dataset:
    """`lines` tell the user what was decided. `decisions` is JSON, to be saved with the model."""

    X: pd.DataFrame
    y: NDArray[Any]
    target: str
    groups: NDArray[np.intp] | None
    lines: tuple[str, ...]
    decisions: dict[str, Any]


def load_dataset(
    source: str | PathLike[str],
    target: str | None = None,
    *,
    group: str | None = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    table = load_builtin(str(source)) if source in BUILTIN_NAMES else read_table(source, **options)
    target = target or table.columns[-1]
    groups = None if group is None else pd.factorize(table.pop(group))[0]
    y = table.pop(target).to_numpy()
    return Dataset(table, y, target, groups, (f"Target: {target!r}",), {"target": target})
