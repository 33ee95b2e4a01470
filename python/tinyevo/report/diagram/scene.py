"""Turns a network into shapes: named inputs, nodes with their transfer functions, signed links."""

from collections import defaultdict

from tinyevo.data.messages import counted
from tinyevo.model.formulas.circuit import Circuit
from tinyevo.model.formulas.writing import visible
from tinyevo.model.network import Network
from tinyevo.report import style
from tinyevo.report.diagram.layout import lay_out
from tinyevo.report.diagram.selection import Edge, all_edges, shown_edges, shown_outputs
from tinyevo.report.diagram.shapes import Box, Curve, Part, Point, Scene, Text
from tinyevo.report.style import label, text_width

_MARGIN = 10.0
_BOX_WIDTH, _BOX_HEIGHT = 56.0, 31.0
_NAME_SIZE, _SMALL_SIZE = 12.0, 10.5
_LINE_HEIGHT = 17.0
_COLOURS = {"positive": style.BLUE, "negative": style.VERMILION, "radial": style.GREEN}
_MEANINGS = {"positive": "positive", "negative": "negative", "radial": "distance"}


def network_scene(network: Network) -> Scene:
    return _Painter(network).scene()


class _Painter:
    def __init__(self, network: Network) -> None:
        self.circuit = circuit = Circuit(network)
        self.every_edge = all_edges(circuit)
        self.edges = shown_edges(circuit, self.every_edge)
        self.outputs = shown_outputs(circuit)
        self.layout = lay_out(self.edges, network.n_inputs, self.outputs)
        self.inputs = [value for value, column in self.layout.column_of.items() if column == 0]
        self.sideways = [edge for edge in self.edges if edge.source in circuit.outputs]
        self.strongest = {
            radial: max(
                (e.strength for e in self.edges if (e.sign == "radial") == radial), default=1
            )
            for radial in (False, True)
        }

        names = (label(self._input_name(value)) for value in self.inputs)
        self.left = _MARGIN + max((text_width(name, _NAME_SIZE) + 10 for name in names), default=0)
        n_gaps = self.layout.n_columns - 1
        room = max(self.layout.height, 200.0) * (0.75 if n_gaps == 1 else 0.9)
        self.gap = min(max(room / n_gaps, 0.2 * self.layout.height, 64.0), 320.0)
        arcs = max((self._bulge(edge) * 0.75 + 4 for edge in self.sideways), default=0)
        self.class_x = self._leave(n_gaps) + arcs + 8

    def scene(self) -> Scene:
        classes = (label(self.circuit.outputs[value]) for value in self.outputs)
        width = (
            self.class_x + max(text_width(name, _NAME_SIZE * 1.12) for name in classes) + _MARGIN
        )
        description = (
            f"Network with {counted(len(self.circuit.used_inputs), 'input')}, "
            f"{counted(len(self.circuit.names), 'hidden node')} and "
            f"{counted(len(self.every_edge), 'link')}"
        )
        scene = Scene(width, self.layout.height + _MARGIN, description)
        self._add_links(scene)
        scene.parts += map(self._node, sorted(self.layout.column_of))
        self._add_legend(scene)
        scene.height += _MARGIN
        return scene

    def _enter(self, column: int) -> float:
        return self.left + column * (self.gap + _BOX_WIDTH) - _BOX_WIDTH

    def _leave(self, column: int) -> float:
        return self._enter(column) + _BOX_WIDTH

    def _y(self, value: int, column: int | None = None) -> float:
        column = self.layout.column_of[value] if column is None else column
        return _MARGIN + self.layout.y[column, value]

    def _input_name(self, value: int) -> str:
        name, category = self.circuit.input_name(value)
        return name if category is None else f"{name} = {category}"

    def _node(self, value: int) -> Part:
        column, y = self.layout.column_of[value], self._y(value)
        if column == 0:
            name = self._input_name(value)
            dot = Box(self.left, y, 7, 7, 3.5, style.INK, style.INK)
            text = Text(self.left - 9, y, label(name), _NAME_SIZE, "end")
            return Part((dot,), (text,), value, visible(name))

        cell, x = self.circuit.cells[value], self._enter(column) + _BOX_WIDTH / 2
        function = cell.transfer if cell.sources else "constant"
        if value in self.circuit.outputs:
            name = visible(self.circuit.outputs[value])
            if not cell.sources and cell.transfer == "linear" and not cell.bias:
                function = "always 0"
            box = Box(x, y, _BOX_WIDTH, 23, 4, style.INK, style.INK)
            texts = (
                Text(x, y, function, _SMALL_SIZE, colour=style.PAPER),
                Text(self.class_x, y, label(name), _NAME_SIZE, "start", bold=True),
            )
        else:
            name = self.circuit.names[value]
            radius = _BOX_HEIGHT / 2 if cell.transfer == "radial" else 5
            box = Box(x, y, _BOX_WIDTH, _BOX_HEIGHT, radius, style.PANEL, style.MUTED)
            texts = (
                Text(x, y - 6.5, name, _SMALL_SIZE, bold=True),
                Text(x, y + 6, function, _SMALL_SIZE),
            )
        return Part((box,), texts, value, f"{name}: {function}")

    def _add_links(self, scene: Scene) -> None:
        column_of = self.layout.column_of
        readers: dict[int, list[int]] = defaultdict(list)
        for edge in self.edges:
            if edge.source not in self.circuit.outputs:
                readers[edge.source].append(edge.target)

        # Where two links or more travel together they are one grey wire, with a dot at each fork.
        shared_to = {}
        for source, targets in readers.items():
            start = column_of[source]
            *forks, _ = sorted(column_of[target] - 1 for target in targets)
            shared_to[source] = max(forks, default=start)
            if shared_to[source] > start:
                route = self._route(source, start, shared_to[source])
                scene.curves.append(Curve(route, style.WIRE, 1.1, nodes=(source, *targets)))
                dots = (
                    Box(self._leave(c), self._y(source, c), 4, 4, 2, style.MUTED, style.MUTED)
                    for c in sorted(set(forks) - {start})
                )
                scene.parts.append(Part(tuple(dots)))

        for edge in sorted(self.edges, key=self._share):
            if edge.source in self.circuit.outputs:
                points = self._arc(edge)
            else:
                end = column_of[edge.target]
                route = self._route(edge.source, min(shared_to[edge.source], end - 1), end - 1)
                points = route + _swerve(route[-1], (self._enter(end), self._y(edge.target)))
            share = self._share(edge)
            thickest = 1.7 if edge.sign == "radial" else 3.6 if len(self.edges) <= 40 else 2.8
            scene.curves.append(
                Curve(
                    points,
                    _COLOURS[edge.sign],
                    width=0.8 + (thickest - 0.8) * share,
                    opacity=0.55 + 0.4 * share,
                    nodes=(edge.source, edge.target),
                    dashed=edge.sign == "radial",
                )
            )

    def _share(self, edge: Edge) -> float:
        return edge.strength / self.strongest[edge.sign == "radial"]

    def _route(self, value: int, start: int, end: int) -> tuple[Point, ...]:
        """A value's way from where it leaves column `start` to where it leaves column `end`."""
        points: tuple[Point, ...] = ((self._leave(start), self._y(value, start)),)
        for column in range(start + 1, end + 1):
            y = self._y(value, column)
            points += _swerve(points[-1], (self._enter(column), y))
            points += _swerve(points[-1], (self._leave(column), y))
        return points

    def _bulge(self, edge: Edge) -> float:
        return min(18 + 0.16 * (self._y(edge.target) - self._y(edge.source)), 110)

    def _arc(self, edge: Edge) -> tuple[Point, ...]:
        """From one output to a later one, on their right, ending in an arrowhead."""
        x = self._leave(self.layout.n_columns - 1)
        far = x + self._bulge(edge)
        top, bottom = self._y(edge.source) + 5, self._y(edge.target) - 5
        tip = (x + 2, bottom)
        points: tuple[Point, ...] = ((x, top), (far, top), (far, bottom), tip)
        for corner in ((x + 7, bottom - 4), tip, (x + 7, bottom + 3)):
            points += (corner, corner, corner)
        return points

    def _add_legend(self, scene: Scene) -> None:
        signs = {edge.sign for edge in self.edges}
        keys = [(_COLOURS[sign], 2.0, _MEANINGS[sign]) for sign in _COLOURS if sign in signs]
        if any(curve.colour == style.WIRE for curve in scene.curves):
            keys.append((style.WIRE, 1.1, "shared wire"))
        scene.height += _LINE_HEIGHT
        x, y = _MARGIN, scene.height
        texts = []
        for colour, width, meaning in keys:
            sample = ((x, y), *_swerve((x, y), (x + 16, y)))
            scene.curves.append(Curve(sample, colour, width, dashed=colour == _COLOURS["radial"]))
            texts.append(Text(x + 21, y, meaning, _SMALL_SIZE, "start", style.MUTED))
            x += 33 + text_width(meaning, _SMALL_SIZE)
        scene.width = max(scene.width, x)
        for note in self._notes():
            scene.height += _LINE_HEIGHT
            scene.width = max(scene.width, text_width(note, _SMALL_SIZE) + 2 * _MARGIN)
            texts.append(Text(_MARGIN, scene.height, note, _SMALL_SIZE, "start", style.MUTED))
        scene.parts.append(Part(texts=tuple(texts)))

    def _notes(self) -> list[str]:
        if not self.edges:
            return ["This network reads no input."]
        notes = ["Thicker links weigh more, on scaled inputs."]
        if len(self.edges) < len(self.every_edge) or len(self.outputs) < len(self.circuit.outputs):
            n_hidden = len(self.layout.column_of) - len(self.inputs) - len(self.outputs)
            tallies = (
                (len(self.edges), len(self.every_edge), "link"),
                (len(self.inputs), len(self.circuit.used_inputs), "input"),
                (n_hidden, len(self.circuit.names), "hidden node"),
                (len(self.outputs), len(self.circuit.outputs), "output"),
            )
            cut = (
                f"{shown} of {counted(total, noun)}"
                for shown, total, noun in tallies
                if shown < total
            )
            notes.append(f"Only each node's strongest links are drawn: {', '.join(cut)}.")
        return notes


def _swerve(start: Point, end: Point) -> tuple[Point, ...]:
    """A piece that leaves and arrives level."""
    pull = 0.35 * (end[0] - start[0])
    return (start[0] + pull, start[1]), (end[0] - pull, end[1]), end
