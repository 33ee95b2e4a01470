"""Puts nodes in columns, left to right, and orders each column so that few links cross.

A link never passes behind a node. A value that is read further right has a slot of its own in
each column on the way, which all its links share.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias

from tinyevo.report.diagram.selection import Edge

_INPUT_HEIGHT = 21.0
_NODE_HEIGHT = 42.0
_WIRE_HEIGHT = 10.0
_AIRY_HEIGHT = 500.0
_SWEEPS = 4

Slot: TypeAlias = tuple[int, int]
"""(column, value)"""


@dataclass(frozen=True)
class Layout:
    column_of: dict[int, int]
    y: dict[Slot, float]
    n_columns: int
    height: float


def lay_out(edges: list[Edge], n_inputs: int, outputs: list[int]) -> Layout:
    forward = [edge for edge in edges if edge.source not in outputs]
    column_of = _columns(forward, n_inputs, outputs)
    n_columns = column_of[outputs[0]] + 1

    hops = set()
    for edge in forward:
        start, end = column_of[edge.source], column_of[edge.target]
        hops |= {((c - 1, edge.source), (c, edge.source)) for c in range(start + 1, end)}
        hops.add(((end - 1, edge.source), (end, edge.target)))
    left_of: dict[Slot, list[Slot]] = defaultdict(list)
    right_of: dict[Slot, list[Slot]] = defaultdict(list)
    for left, right in sorted(hops):
        left_of[right].append(left)
        right_of[left].append(right)

    heights = dict.fromkeys(left_of, _WIRE_HEIGHT)
    heights |= {(c, v): _NODE_HEIGHT if c else _INPUT_HEIGHT for v, c in column_of.items()}
    columns = [sorted(slot for slot in heights if slot[0] == c) for c in range(n_columns)]
    needed = max(sum(heights[slot] for slot in column) for column in columns)
    busiest = max(Counter(left[0] for left, _ in hops).values(), default=0)
    # Small networks can afford some air, and crowded links need it.
    height = max(needed, min(1.4 * needed, _AIRY_HEIGHT), min(6.0 * busiest, _AIRY_HEIGHT))

    y: dict[Slot, float] = {}
    for column in columns:
        y |= _spread(column, heights, height)
    # Outputs keep the order of the classes. Other slots move towards their neighbours.
    for _ in range(_SWEEPS):
        for neighbours, sweep in ((right_of, columns[-2::-1]), (left_of, columns[1:-1])):
            for column in sweep:
                wanted = {s: fmean(y[n] for n in neighbours[s] or [s]) for s in column}
                column.sort(key=wanted.__getitem__)
                y |= _spread(column, heights, height)
    return Layout(column_of, y, n_columns, height)


def _columns(edges: list[Edge], n_inputs: int, outputs: list[int]) -> dict[int, int]:
    column_of: dict[int, int] = {}
    for edge in sorted(edges, key=lambda edge: edge.target):
        after = column_of.setdefault(edge.source, 0 if edge.source < n_inputs else 1) + 1
        if edge.target not in outputs:
            column_of[edge.target] = max(after, column_of.get(edge.target, 0))
    column_of |= dict.fromkeys(outputs, max(column_of.values(), default=0) + 1)

    # A constant waits until just before its first reader.
    fed = {edge.target for edge in edges}
    for constant in {edge.source for edge in edges if edge.source >= n_inputs} - fed:
        column_of[constant] = min(column_of[e.target] for e in edges if e.source == constant) - 1
    return column_of


def _spread(column: list[Slot], heights: dict[Slot, float], height: float) -> dict[Slot, float]:
    slack = (height - sum(heights[slot] for slot in column)) / max(len(column), 1)
    y, top = {}, 0.0
    for slot in column:
        y[slot] = top + (heights[slot] + slack) / 2
        top += heights[slot] + slack
    return y
