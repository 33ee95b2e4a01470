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
from tinyevo.data.frames import packed
from tinyevo.data.spelling import tidy, tidy_all

_AT_A_TIME = 4096
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Texts(Sequence[Any]):
    """The tidy cells of a pandas series of text."""

    def __init__(self, series: Any) -> None:
        self._series = series
        self._is_arrow = getattr(series.dtype, "storage", None) == "pyarrow"

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, at: Any) -> Any:
        cells = self._series.iloc[at]
        return tidy_all(cells.tolist()) if isinstance(at, slice) else tidy(cells)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _AT_A_TIME):
            yield from self[start : start + _AT_A_TIME]

    def fewest_distinct(self) -> int:
        """At least so many cells differ."""
        if not self._is_arrow:
            return self._series.nunique()
        import pyarrow as pa

        pieces = pa.table([pa.array(self._series, pa.large_string())], ["text"])[0].chunks
        keys = np.concatenate([_keys(piece) for piece in pieces if len(piece)])
        keys.sort()
        return 1 + int(np.count_nonzero(keys[1:] != keys[:-1]))

    def iso_seconds(self) -> NDArray[np.float64] | None:
        """Seconds since 1970, if every cell is empty or like 2024-01-31 12:00."""
        is_filled = (self._series != "").to_numpy(dtype=bool)
        if self._is_arrow:
            import pyarrow as pa

            texts = pa.array(self._series.where(is_filled))
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    times = texts.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
                    return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        seconds = iso_seconds(self._series.tolist())
        return None if np.isnan(seconds[is_filled]).any() else seconds


def _keys(texts: Any) -> NDArray[np.uint64]:
    """A number from each text's first and last eight bytes."""
    data, offsets = packed(texts)
    padded = np.pad(data[offsets[0] : offsets[-1]], 8)
    offsets = offsets - offsets[0]
    words = np.ndarray(len(padded) - 7, "<u8", padded.data, strides=(1,))  # one at every byte
    spare_bits = (64 - 8 * np.minimum(np.diff(offsets), 8)).astype(np.uint8)
    first, last = words[8:][offsets[:-1]] << spare_bits, words[offsets[1:]] >> spare_bits
    return first * _MIXER + last
