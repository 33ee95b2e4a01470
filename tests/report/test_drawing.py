from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

from report.specimens import SHAPES, Maker, number, numbers
from tinyevo.data.encoding import Encoding
from tinyevo.model.network import Network, Neuron, RadialUnit
from tinyevo.report import draw_network, style
from tinyevo.report.diagram.scene import network_scene

HUNDRED_LINKS = {
    "deep": Maker(numbers(13)).dense(8, 0.75),
    "layered": Maker(numbers(9)).layered(9),
    "radial": Maker(numbers(9)).rbf(9),
    "wide": Maker(numbers(100), "ab").layered(),
}
LARGE = {
    "deep": Maker(numbers(60)).dense(31),
    "layered": Maker(numbers(100), range(10)).layered(60, 20),
    "many classes": Maker(numbers(1), range(120)).layered(),
}
SMALL = {name: shape(Maker(numbers(5))) for name, shape in SHAPES.items() if name != "constant"}


def every(*groups):
    named = [item for group in groups for item in group.items()]
    return pytest.mark.parametrize(
        "network", [n for _, n in named], ids=[name for name, _ in named]
    )


def links(scene):
    return {c.nodes: c for c in scene.curves if c.nodes and c.colour != style.WIRE}


def texts(scene):
    return [text.text for part in scene.parts for text in part.texts]


@every(HUNDRED_LINKS)
def test_a_hundred_links_are_all_drawn_by_sign_and_weight(network):
    drawn = links(network_scene(network))
    weights = {}
    for target, node in enumerate(network.nodes, network.n_inputs):
        values = node.weights if isinstance(node, Neuron) else [None] * len(node.sources)
        weights |= {(s, target): w for s, w in zip(node.sources, values, strict=True)}
    assert len(drawn) >= 100
    assert drawn.keys() == weights.keys()
    for ends, weight in weights.items():
        colour = style.GREEN if weight is None else style.BLUE if weight > 0 else style.VERMILION
        assert (drawn[ends].colour, drawn[ends].dashed) == (colour, weight is None)
    by_size = sorted((abs(w), drawn[ends].width) for ends, w in weights.items() if w)
    assert all(a[1] <= b[1] for a, b in pairwise(by_size))
    assert by_size[-1][1] > 2 * by_size[0][1]


@every(SMALL, HUNDRED_LINKS, LARGE)
def test_no_link_passes_behind_a_node_and_each_reaches_its_own(network):
    scene = network_scene(network)
    boxes = {part.node: part.boxes[0] for part in scene.parts if part.node is not None}
    paths = [
        Path(c.points, [Path.MOVETO] + [Path.CURVE4] * (len(c.points) - 1)) for c in scene.curves
    ]
    points = np.vstack([piece(np.linspace(0, 1, 9)) for p in paths for piece, _ in p.iter_bezier()])
    for box in boxes.values():
        if box.width > 10:
            inside = np.abs(points - (box.x, box.y)) < (box.width / 2 - 0.5, box.height / 2)
            assert not inside.all(axis=1).any()
    for (_, target), curve in links(scene).items():
        box, (x, y) = boxes[target], curve.points[-1]
        assert abs(x - box.x) < box.width / 2 + 8
        assert abs(y - box.y) < box.height / 2


@every(HUNDRED_LINKS, {"large": LARGE["layered"]})
def test_labels_are_readable_apart_and_inside_the_figure(network):
    figure = draw_network(network)
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    assert min(text.get_fontsize() for text in labels) > 7.5
    extents = [text.get_window_extent() for text in labels]
    assert all(figure.bbox.contains(*e.min) and figure.bbox.contains(*e.max) for e in extents)
    assert not any(a.padded(-1).overlaps(b.padded(-1)) for a, b in combinations(extents, 2))


@every(LARGE)
def test_a_large_network_is_cut_to_size_and_says_so(network):
    scene = network_scene(network)
    total = sum(len(node.sources) for node in network.nodes)
    assert len(links(scene)) <= 150
    assert f"{len(links(scene))} of {total:,} links" in texts(scene)[-1]
    assert max(scene.width, scene.height) < 2600


def test_the_strongest_links_survive_the_cut():
    weights = tuple(float(w) for w in np.random.default_rng(0).permutation(300) + 1)
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, tuple(range(300)), weights))
    drawn = links(network_scene(Network(numbers(300), (0, 1), nodes)))
    assert sorted(weights[source] for source, _ in drawn) == list(range(269, 301))


def test_feature_scales_are_folded_into_their_units():
    nodes = (
        Neuron("linear", 0.0, (0,), (4.0,)),
        Neuron("linear", 0.0, (1,), (-1.0,)),
        RadialUnit(1.0, (3, 4), (0.0, 0.0)),
        Neuron("linear", 0.0, (), ()),
        Neuron("linear", 0.0, (5,), (1.0,)),
    )
    scene = network_scene(Network(Encoding(tuple(map(number, "uvw"))), ("no", "yes"), nodes))
    drawn = links(scene)
    assert drawn.keys() == {(0, 5), (1, 5), (5, 7)}
    assert drawn[0, 5].width > drawn[1, 5].width
    assert texts(scene)[:8] == ["u", "v", "r1", "radial", "always 0", "no", "linear", "yes"]


def test_a_drawing_shrinks_into_the_callers_axes():
    figure = Figure(figsize=(8, 8))
    large, small = figure.add_axes((0, 0, 0.6, 0.6)), figure.add_axes((0.7, 0.7, 0.3, 0.3))
    for ax in (large, small):
        assert draw_network(SMALL["dense"], ax) is figure
    figure.draw_without_rendering()
    assert large.texts[0].get_fontsize() == pytest.approx(2 * small.texts[0].get_fontsize())
