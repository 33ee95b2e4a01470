"""A column whose cells nearly all differ, such as ids or timestamps.

Making and hashing a Python string for each takes longer than parsing the whole file, so the cells
stay as pandas gave them until they are asked for.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.dates import iso_seconds
from tinyevo.data.spelling import tidy, tidy_all

_AT_A_TIME = 4096


class Texts(Sequence[Any]):
    """The tidy cells of a pandas series of text."""

    def __init__(self, series: Any) -> None:
        self._series = series

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, at: Any) -> Any:
        cells = self._series.iloc[at]
        return tidy_all(cells.tolist()) if isinstance(at, slice) else tidy(cells)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _AT_A_TIME):
            yield from self[start : start + _AT_A_TIME]

    def count_distinct(self) -> int:
        return self._series.nunique()

    def iso_seconds(self) -> NDArray[np.float64] | None:
        """Seconds since 1970, if every cell is empty or like 2024-01-31 12:00."""
        is_filled = (self._series != "").to_numpy(dtype=bool)
        if getattr(self._series.dtype, "storage", None) == "pyarrow":
            import pyarrow as pa

            texts = pa.array(self._series.where(is_filled))
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    times = texts.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
                    return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        seconds = iso_seconds(self._series.tolist())
        return None if np.isnan(seconds[is_filled]).any() else seconds
