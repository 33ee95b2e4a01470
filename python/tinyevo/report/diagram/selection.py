"""Which links a drawing shows: all of a small network's, the strongest of a large one's."""

import heapq
from collections import Counter
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tinyevo.model.formulas.circuit import Circuit

ALL_UP_TO = 200
"""Past this many links, only the strongest are drawn, within `_ROOM`."""

_ROOM = {"link": 150, "input": 32, "hidden": 16, "output": 50}

Sign: TypeAlias = Literal["positive", "negative", "radial"]


@dataclass(frozen=True)
class Edge:
    """`strength` is a weight's size or, into a radial unit, one over the bell's width."""

    source: int
    target: int
    sign: Sign
    strength: float


def all_edges(circuit: Circuit) -> list[Edge]:
    edges = []
    for target, cell in circuit.cells.items():
        for source, weight in cell.links:
            edges.append(
                Edge(source, target, "positive" if weight > 0 else "negative", abs(weight))
            )
        edges += [Edge(bell.source, target, "radial", 1 / bell.width) for bell in cell.bells]
    return edges


def shown_outputs(circuit: Circuit) -> list[int]:
    return list(circuit.outputs)[: _ROOM["output"]]


def shown_edges(circuit: Circuit, edges: list[Edge]) -> list[Edge]:
    """Grows the drawing back from the outputs, so that every node shown leads to one."""
    outputs = shown_outputs(circuit)
    if len(edges) <= ALL_UP_TO and len(outputs) == len(circuit.outputs):
        return edges

    incoming: dict[int, list[Edge]] = {index: [] for index in circuit.cells}
    for edge in sorted(edges, key=lambda edge: -edge.strength):
        incoming[edge.target].append(edge)

    # Nodes take turns, each offering its strongest link that is not yet drawn.
    offers = [(0, -output) for output in outputs]
    heapq.heapify(offers)
    nodes = set(outputs)
    used: Counter[str] = Counter()
    chosen: list[Edge] = []
    turns: Counter[int] = Counter()
    while offers and len(chosen) < _ROOM["link"]:
        turn, negated = heapq.heappop(offers)
        target = -negated
        if turns[target] == len(incoming[target]):
            continue
        edge = incoming[target][turns[target]]
        turns[target] += 1
        if edge.source not in nodes:
            role = "hidden" if edge.source in circuit.cells else "input"
            if used[role] == _ROOM[role]:
                heapq.heappush(offers, (turn, negated))
                continue
            used[role] += 1
            nodes.add(edge.source)
            if role == "hidden":
                heapq.heappush(offers, (0, -edge.source))
        chosen.append(edge)
        heapq.heappush(offers, (turn + 1, negated))
    return chosen
