"""Dates as people write them, and which of day and month comes first."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyevo.data.cells import as_seconds

DAY_FIRST, MONTH_FIRST = "day first", "month first"

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_WRITTEN = re.compile(
    r"(?:[A-Za-z]{3,9}, )?(\d{1,4}|[A-Za-z]{3,9})([-/.年]|\.? )(\d\d?|[A-Za-z]{3,9})"
    r"(?:st|nd|rd|th)?(?:[-/.月]|[.,]? )(\d{4}|\d\d?)日?"
    r"(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AaPp][Mm])?"
    r" ?(Z|UTC|GMT|[-+]\d\d:?\d\d)?)?"
)


def parse_date(cell: Any, style: str) -> float | None:
    """Seconds since 1970, or None. `style` is DAY_FIRST, MONTH_FIRST or a `strptime` format.

    Dates that start with the year, or spell the month, are read under any style.
    """
    if not isinstance(cell, str):
        return as_seconds(cell) if isinstance(cell, date) else None
    if "%" in style:
        with suppress(ValueError, re.error):
            return as_seconds(datetime.strptime(cell, style))
    if _ISO.match(cell):
        with suppress(ValueError):
            return as_seconds(datetime.fromisoformat(cell))
    if parts := _WRITTEN.fullmatch(cell):
        with suppress(ValueError, KeyError):
            return as_seconds(_written_date(parts, style))
    return None


def _written_date(parts: re.Match[str], style: str) -> datetime:
    first, mark, second, third, hour, minute, seconds, fraction, half, zone = parts.groups()
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (style == MONTH_FIRST and second.isdigit()):
        month, day, year = first, second, third
    elif second.isalpha() or style == DAY_FIRST:
        day, month, year = first, second, third
    else:
        raise ValueError("the style does not say whether the day comes first")
    is_version = mark == "." and len(year) == 2 and min(len(day), len(month)) == 1
    if len(year) == 1 or is_version:
        raise ValueError("no date")
    if len(year) == 2:  # as strptime does
        year = ("20" if int(year) < 69 else "19") + year
    month_number = int(month) if month.isdigit() else _MONTHS[month.lower()]
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    return datetime.fromisoformat(
        f"{year}-{month_number:02}-{int(day):02}T{hours:02}:{minute or '00'}:{seconds or '00'}"
        f".{fraction or 0}{'Z' if zone in (None, 'UTC', 'GMT') else zone}"
    )


def iso_seconds(cells: Sequence[Any]) -> NDArray[np.float64]:
    """`parse_date` for many cells at once, where they are like 2024-01-31 12:00. Others are NaN."""
    import pandas as pd

    iso = [c if type(c) is str and c[4:8:3] == "--" and len(c) > 9 else None for c in cells]
    times = pd.to_datetime(
        np.array(iso, dtype=object), format="ISO8601", utc=True, errors="coerce", cache=False
    )
    return (times.tz_convert(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def could_be_date(cell: Any) -> bool:
    return parse_date(cell, DAY_FIRST) is not None or parse_date(cell, MONTH_FIRST) is not None


def date_style(cells: Iterable[Any]) -> tuple[str | None, Any]:
    """The order that the first cell such as 31/01/2024 shows, else a cell that is in doubt."""
    doubtful = None
    for cell in cells:
        if isinstance(cell, str) and not _ISO.match(cell):
            by_day, by_month = parse_date(cell, DAY_FIRST), parse_date(cell, MONTH_FIRST)
            if (by_day is None) != (by_month is None):
                return (MONTH_FIRST if by_day is None else DAY_FIRST), None
            if by_day != by_month:
                doubtful = doubtful or cell
    return None, doubtful
