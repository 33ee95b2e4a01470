"""Time and peak memory of a call or of a process, and Markdown to show them. Needs Linux."""

import ctypes
import re
import resource
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow

MOST_GROWTH = 12
"""Ten times the rows may cost this many times the time, and the memory."""

# The allocator takes memory from the system in steps, so smaller peaks cannot be compared.
_LEAST_BYTES = 1e6
_PEAK = re.compile(r"VmHWM:\s*(\d+) kB")
_TELL_PEAK_AT_EXIT = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_bytes: int

    def __str__(self):
        return f"{duration(self.seconds)}, {megabytes(self.peak_bytes)}"


@dataclass(frozen=True)
class Meter:
    """Takes several tries. `cpu_time` is for a machine that is busy with other work."""

    cpu_time: bool = False

    def seconds(self, call, budget=0.1, least_tries=2):
        """A quick call is repeated in batches, so that reading the clock adds nothing."""
        best = self._time(call, 1)
        batch = max(1, int(0.002 / best))
        end, tries = self._now() + budget - best, 1
        while tries < least_tries or self._now() < end:
            best, tries = min(best, self._time(call, batch)), tries + 1
        return best

    def call(self, call):
        """Memory is what the call adds to the peak of this process."""
        # Or the call would reuse freed memory unseen.
        ctypes.CDLL(None).malloc_trim(0)
        pyarrow.default_memory_pool().release_unused()
        Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from the present.
        before = _peak(Path("/proc/self/status").read_text())
        first = self._time(call, 1)
        added = _peak(Path("/proc/self/status").read_text()) - before
        return Cost(first if first > 0.5 else min(first, self.seconds(call, least_tries=1)), added)

    def calls(self, calls):
        """Quick calls are timed by turns, in batches of equal length. Otherwise the shorter call
        would more often fit a quiet moment on the host, and spoil their ratio.
        """
        costs = [self.call(call) for call in calls]
        longest = max(cost.seconds for cost in costs)
        if longest > 1:
            return costs
        batches = [round(max(longest, 0.02) / cost.seconds) for cost in costs]
        rounds = [list(map(self._time, calls, batches)) for _ in range(5)]
        seconds = map(statistics.median, zip(*rounds, strict=True))
        return [Cost(took, cost.peak_bytes) for took, cost in zip(seconds, costs, strict=True)]

    def process(self, code, *arguments, tries=1):
        """A new Python that runs `code`, from start to end. Memory is its whole peak."""
        costs = []
        for _ in range(tries):
            start = self._now()
            done = _python(code, *arguments)
            costs.append(Cost(self._now() - start, _peak(done.stderr)))
        return min(costs)

    def first_call(self, imports, call):
        """A call in a new Python, timed after its imports. Memory is the process's whole peak."""
        clock = "time.process_time()" if self.cpu_time else "time.perf_counter()"
        done = _python(f"import time; {imports}; start = {clock}; {call}; print({clock} - start)")
        return Cost(float(done.stdout), _peak(done.stderr))

    def command(self, *arguments, tries=1):
        return self.process("from tinyevo.cli import main; main()", *arguments, tries=tries)

    def _now(self):
        if not self.cpu_time:
            return time.perf_counter()
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def _time(self, call, batch):
        start = self._now()
        for _ in range(batch):
            call()
        return (self._now() - start) / batch


def _python(code, *arguments):
    command = [sys.executable, "-c", _TELL_PEAK_AT_EXIT + code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{code} {arguments} failed:\n{done.stderr}")
    return done


def _peak(status):
    return 1024 * int(_PEAK.findall(status)[-1])


def duration(seconds):
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{_short(seconds / size)} {unit}"
    return f"{_short(seconds)} s"


def megabytes(n_bytes):
    return "<1 MB" if n_bytes < _LEAST_BYTES else f"{n_bytes / 1e6:,.0f} MB"


def _short(number):
    return f"{number:.1f}" if number < 9.95 else f"{number:,.0f}"


def times(ratio, missed=False):
    return f"**×{ratio:.1f} (!)**" if missed else f"×{_short(ratio)}"


def growth(usual, tenfold):
    """The cost of the larger job, and how many times that of the smaller it is."""
    slower = tenfold.seconds / usual.seconds
    text = f"{duration(tenfold.seconds)} {times(slower, slower > MOST_GROWTH)}"
    text += f", {megabytes(tenfold.peak_bytes)}"
    if usual.peak_bytes < _LEAST_BYTES and tenfold.peak_bytes <= MOST_GROWTH * _LEAST_BYTES:
        return text
    larger = tenfold.peak_bytes / max(usual.peak_bytes, _LEAST_BYTES)
    return f"{text} {times(larger, larger > MOST_GROWTH)}"


def print_table(rows):
    """The first row is the heading. Each is printed as soon as it is measured."""
    for number, row in enumerate(rows):
        print("| " + " | ".join(row) + " |", flush=True)
        if number == 0:
            print("|---" + "|--:" * (len(row) - 1) + "|")
