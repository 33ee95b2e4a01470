import pickle
import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.metrics import confusion_matrix

from report.specimens import AWKWARD, Maker, awkward, front, labelled_table, mixed, number, numbers
from tinyevo import BackpropClassifier, DENetClassifier
from tinyevo.data.builtin import load_builtin
from tinyevo.data.encoding import Encoding
from tinyevo.model.network import Network, Neuron
from tinyevo.report import (
    draw_network,
    plot_confusion,
    plot_front,
    plot_history,
    plot_importance,
    plot_regions,
)

pytestmark = pytest.mark.filterwarnings("error", "ignore:Glyph .* missing from")

PICTURES = {
    "front": plot_front,
    "network": lambda model, X, y, **options: draw_network(model, **options),
    "history": lambda model, X, y, **options: plot_history(model, **options),
    "regions": plot_regions,
    "confusion": plot_confusion,
    "importance": plot_importance,
}
every_picture = pytest.mark.parametrize("name", PICTURES)

# 'yes' where b > 5, whatever a and c are; a has a link too weak to matter.
THRESHOLD = Network(
    Encoding(tuple(map(number, "abc"))),
    ("no", "yes"),
    (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, (0, 1), (1e-9, 1.0))),
)


def shown(figure):
    figure.savefig(BytesIO(), format="png", dpi=40)
    return {text.get_text() for text in figure.findobj(Text)}


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


@pytest.fixture(scope="module")
def iris():
    X = load_builtin("iris")
    y = X.pop("class")
    return DENetClassifier(max_generations=20, random_state=0).fit(X, y), X, y


@every_picture
def test_an_estimator_is_drawn_into_new_or_given_axes(name, iris):
    before = dict(matplotlib.rcParams.copy())
    figure = PICTURES[name](*iris)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.axes[0].has_data() or figure.axes[0].patches

    own = Figure()
    assert PICTURES[name](*iris, ax=own.subfigures(1, 2)[1].add_subplot()) is own
    assert matplotlib.rcParams.copy() == before


def test_a_drawing_can_come_back_from_another_process():
    assert "yes" in shown(pickle.loads(pickle.dumps(draw_network(THRESHOLD))))


def test_pictures_import_neither_pyplot_nor_scikit_learn():
    code = (
        "import sys; from tinyevo.report import *; from report.specimens import front, numbers;"
        "plot_front(front(numbers(3)))._repr_png_();"
        "assert not {'matplotlib.pyplot', 'sklearn'} & sys.modules.keys()"
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path}; {code}"], check=True
    )


@pytest.mark.parametrize("name", ["network", "regions", "confusion", "importance"])
def test_awkward_names_stay_text(name):
    network = Maker(awkward(), ("$x$", r"$\nosuch$", "_hidden", "温度", "a\nb")).layered()
    options = {"columns": ("$x$", r"$\nosuch$")} if name == "regions" else {}
    figure = PICTURES[name](network, *labelled_table(network), **options)
    assert {"$x$", r"$\nosuch$", "_hidden", "温度"} <= shown(figure)
    assert not any(text.get_parse_math() for text in figure.findobj(Text) if "$" in text.get_text())


@every_picture
def test_what_is_not_a_fitted_model_is_refused(name, iris):
    with pytest.raises(ValueError, match="not fitted"):
        PICTURES[name](DENetClassifier(), *iris[1:])
    with pytest.raises(TypeError, match="not str"):
        PICTURES[name]("model.json", *iris[1:])


@every_picture
def test_a_network_that_reads_nothing(name):
    model = front(numbers(2), sizes=[0])
    blank = Network(numbers(2), ("a", "b"), (Neuron("linear", 0.0, (), ()),) * 2)
    model = replace(model, front=(replace(model.front[0], network=blank),))
    assert shown(PICTURES[name](model, *labelled_table(blank)))


def test_the_front_shows_each_score_and_marks_the_chosen_network():
    model = front(numbers(6))
    rows = [replace(row, scores=row.scores | {"test_accuracy": 0.75}) for row in model.front]
    model = replace(model, front=tuple(rows))
    X, y = labelled_table(model.network)
    errors, losses = plot_front(model, X, y).axes
    size = model.network.n_parameters

    drawn = lines(errors)
    assert list(drawn["training rows"].get_xdata()) == [row.network.n_parameters for row in rows]
    assert list(drawn["training rows"].get_ydata()) == [row.scores["train_error"] for row in rows]
    assert set(drawn["held-out rows"].get_ydata()) == {0.25}
    wrong = [np.mean(np.take(row.network.classes, row.network.classify(X)) != y) for row in rows]
    assert drawn["given rows"].get_ydata() == pytest.approx(wrong)
    assert set(drawn[f"chosen: {size} parameters"].get_xdata()) == {size}
    assert lines(losses)["validation loss"].get_ydata()[0] == rows[0].scores["validation_loss"]


def test_backprops_history_has_both_losses(iris):
    model = BackpropClassifier(solver="lm", random_state=0).fit(*iris[1:])
    ax = plot_history(model).axes[0]
    assert ax.get_xlabel() == "Epoch"
    assert list(lines(ax)["training rows"].get_ydata()) == list(model.history_["train_loss"])
    assert list(lines(ax)["validation rows"].get_ydata()) == list(model.history_["validation_loss"])


@pytest.mark.parametrize(
    ("best", "mean"),
    [
        ([0.0], [0.0]),
        ([0.5, 0.5], [0.5, 0.5]),
        ([0.0, 0.0], [0.3, 0.0]),
        ([0.4, 0.0], [1e30, 0.1]),
        ([np.nan, 0.2], [np.inf, np.nan]),
        (np.linspace(1, 0.1, 50_000).tolist(), [1.0] * 50_000),
    ],
)
def test_odd_histories_keep_their_end_and_have_ticks(best, mean):
    history = {"generation": list(range(len(best))), "best_fitness": best, "mean_fitness": mean}
    figure = plot_history(replace(front(numbers(2)), history=history))
    shown(figure)
    ax = figure.axes[0]
    assert lines(ax)["best"].get_xydata()[-1].tolist() == [len(best) - 1, best[-1]]
    assert len(lines(ax)["best"].get_xdata()) <= 401
    assert 2 <= len(ax.get_yticks()) <= 10
    assert 1 <= len(ax.get_xticks()) <= 10


def test_no_history_is_a_clear_error():
    with pytest.raises(ValueError, match="no history"):
        plot_history(replace(front(numbers(2)), history={}))


def numbers_in(figure):
    return {tuple(text.get_position()[::-1]): int(text.get_text()) for text in figure.axes[0].texts}


def test_confusions_agree_with_scikit_learn(iris):
    model, X, y = iris
    expected = confusion_matrix(y, model.predict(X))
    reindexed = y.set_axis(y.index[::-1])
    assert numbers_in(plot_confusion(model, X, reindexed)) == {
        tuple(cell): expected[tuple(cell)] for cell in np.argwhere(expected)
    }


def test_unknown_labels_count_as_wrong_and_unlabelled_rows_not_at_all():
    X = pd.DataFrame({"a": 5.0, "b": [1.0, 9.0, 9.0, 9.0, 9.0], "c": 5.0})
    figure = plot_confusion(THRESHOLD, X, ["no", "yes", "maybe", None, np.nan])
    assert numbers_in(figure) == {(0, 0): 1, (1, 1): 1, (2, 1): 1}
    assert {"66.7% right on 3 rows", "(other)"} <= shown(figure)


@pytest.mark.parametrize(
    ("y", "message"), [([0, 1], "such as 0"), (["no"], "2 rows"), (None, "pass y")]
)
def test_labels_that_do_not_fit_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        plot_confusion(THRESHOLD, np.ones((2, 3)), y)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("n_rows", [400, 30_000])
def test_importance_finds_the_column_that_decides(labelled, n_rows):
    X, y = labelled_table(THRESHOLD, n_rows, noise=0)
    X = np.asfortranarray(X.to_numpy())
    X.flags.writeable = False
    ax = plot_importance(THRESHOLD, X, y if labelled else None).axes[0]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["b", "a"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.5, 0], abs=0.02)
    assert ax.get_xlabel().startswith("Accuracy lost" if labelled else "Answers that change")


def test_regions_change_where_the_network_does_and_match_their_points():
    ax = plot_regions(THRESHOLD, *labelled_table(THRESHOLD, noise=0)).axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    image = ax.images[0]
    heights = np.linspace(*image.get_extent()[2:], len(image.get_array()))
    no, yes = ax.collections[-2:]
    for points, side in ((no, heights < 4.99), (yes, heights > 5.01)):
        assert np.allclose(image.get_array()[side][..., :3], to_rgb(points.get_facecolor()[0]))
    assert no.get_offsets()[:, 1].max() < 5 < yes.get_offsets()[:, 1].min()
    assert {text.get_text(): text.get_position()[1] > 5 for text in ax.texts} == {
        "no": False,
        "yes": True,
    }


def test_regions_name_categories_and_dates_and_admit_to_being_a_slice():
    network = Maker(mixed()).layered(3)
    texts = shown(plot_regions(network, *labelled_table(network), columns=("colour", 3)))
    assert {"red", "green", "blue"} <= texts
    assert any(text.startswith("2024-04-05") for text in texts)
    assert any("5 other columns" in text for text in texts)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (("colour", "color"), "no column 'color'"),
        ((0, 99), "no column 99"),
        (("id", "when"), "every value differs"),
        (("when", 3), "different"),
        ("ab", "two columns"),
    ],
)
def test_bad_columns_for_regions_are_quoted(columns, message):
    with pytest.raises(ValueError, match=message):
        plot_regions(Maker(mixed()).layered(), columns=columns)


def test_regions_need_two_columns():
    with pytest.raises(ValueError, match="only one"):
        plot_regions(Maker(numbers(1), AWKWARD[:2]).layered())
