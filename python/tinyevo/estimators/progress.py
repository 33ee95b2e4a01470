"""The progress display of a verbose fit, on standard error."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Show: TypeAlias = Callable[[float, str], None]
"""Takes the fraction done and a few words. It may be called as often as is convenient."""

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 5.0


@contextmanager
def progress_bar(title: str, verbose: bool | int) -> Iterator[Show]:
    """A bar with the time left on a terminal; in a log or a notebook, a line every few seconds."""
    if not verbose:
        yield lambda fraction, text: None
    elif sys.stderr.isatty():
        with _bar(title) as show:
            yield _throttled(show, _REDRAW_SECONDS)
    else:
        yield _throttled(_log(title), _LOG_SECONDS)


@contextmanager
def _bar(title: str) -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    with Progress(
        TextColumn(title, markup=False),
        BarColumn(bar_width=20),
        TimeRemainingColumn(compact=True),
        TextColumn("left, {task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("starting", total=1, visible=False)
        started = False

        def show(fraction: float, text: str) -> None:
            nonlocal started
            if not started:
                # A resumed run starts part of the way along, which says nothing of its speed.
                bar.reset(task, completed=fraction, visible=True)  # type: ignore[arg-type]
                started = True
            bar.update(task, completed=fraction, description=text, refresh=True)

        yield show


def _log(title: str) -> Show:
    first: list[tuple[float, float]] = []

    def show(fraction: float, text: str) -> None:
        now = time.monotonic()
        if not first:
            first.append((now, fraction))
        seconds, gained = now - first[0][0], fraction - first[0][1]
        left = f", {seconds * (1 - fraction) / gained:.0f} s left" if gained > 0 else ""
        print(f"{title}: {fraction:.0%}{left}, {text}", file=sys.stderr, flush=True)

    return show


def _throttled(show: Show, seconds: float) -> Show:
    due = -math.inf

    def throttled(fraction: float, text: str) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due or fraction >= 1:
            due = now + seconds
            show(fraction, text)

    return throttled
