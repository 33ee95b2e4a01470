import re
import sys

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from report.reader import Reader, assert_equal_to_core, scores_from_text
from report.specimens import AWKWARD, SHAPES, Maker, awkward, mixed, number, numbers, raw_rows
from tinyevo.data.encoding import CategoryColumn, Encoding, Indicator
from tinyevo.model.formulas import as_latex, as_sympy, as_text
from tinyevo.model.network import TRANSFER_FUNCTIONS, Network, Neuron, RadialUnit

every_shape = pytest.mark.parametrize("shape", SHAPES)
every_table = pytest.mark.parametrize(
    ("encoding", "classes"),
    [(mixed(), (2, 4, 7)), (awkward(), AWKWARD[:11]), (numbers(30), (False, True))],
    ids=["mixed", "awkward", "wide"],
)


def worked_example():
    colour = CategoryColumn("colour", ("red", "blue"), (Indicator(0, 0.0, 1.0, 0.25),))
    nodes = (
        Neuron("relu", 1.0, (0, 2), (-3.0, 0.5)),
        Neuron("linear", 0.0, (1,), (4.0,)),
        RadialUnit(2.0, (4,), (2.0,)),
        Neuron("linear", 0.0, (), ()),
        Neuron("linear", -0.5, (3, 5, 1), (1.0, -2.0, 0.0)),
    )
    encoding = Encoding((number("width", 5, 2), number("mass (kg)", 20, 10), colour))
    return Network(encoding, ("no", "yes"), nodes)


def test_text_of_a_worked_example():
    assert as_text(worked_example()).splitlines() == [
        "h1 = relu(8.5 - 1.5 * width + 0.5 * (colour == 'red'))",
        "r1 = exp(-((`mass (kg)` - 25) / 5)**2)",
        "score['no'] = 0",
        "score['yes'] = -0.5 + h1 - 2 * r1",
        "",
        "# The class with the largest score wins; the first wins a tie in single precision.",
        "# Probabilities are softmax(score).",
        "# relu(z) = max(z, 0)",
        "# In the network, a bell curve stops falling at exp(-32).",
        "# Where a value is missing: width = 5.5, `mass (kg)` = 22.5, (colour == 'red') = 0.25",
    ]


def test_latex_of_a_worked_example():
    assert as_latex(worked_example()).splitlines() == [
        r"\begin{aligned}",
        r"h_{1} &= \operatorname{relu}\bigl(8.5 - 1.5 \cdot \text{width} + 0.5 \cdot [\text{colour} = \text{red}]\bigr) \\",  # noqa: E501
        r"r_{1} &= \exp\biggl(-\Bigl(\frac{\text{mass (kg)} - 25}{5}\Bigr)^2\biggr) \\",
        r"\operatorname{score}(\text{no}) &= 0 \\",
        r"\operatorname{score}(\text{yes}) &= -0.5 + h_{1} - 2 \cdot r_{1}",
        r"\end{aligned}",
    ]


@every_shape
@every_table
def test_the_text_gives_the_networks_outputs_even_with_missing_values(shape, encoding, classes):
    network = SHAPES[shape](Maker(encoding, classes))
    raw = raw_rows(encoding, missing=0.1)
    assert_equal_to_core(scores_from_text(as_text(network), network, raw), network, raw)


def scores_from_sympy(network, raw):
    entries = network.encoding.inputs
    symbols = [sympy.Symbol(entry.name) for entry in entries]
    values = [
        raw[:, e.column] if e.code is None else 1.0 * (raw[:, e.column] == e.code) for e in entries
    ]
    scores = as_sympy(network)
    assert tuple(scores) == network.classes
    function = sympy.lambdify(symbols, list(scores.values()), "numpy", dummify=True)
    return np.column_stack([score + np.zeros(len(raw)) for score in function(*values)])


@every_shape
@pytest.mark.parametrize("encoding", [mixed(), awkward()], ids=["mixed", "awkward"])
def test_sympy_gives_the_networks_outputs(shape, encoding):
    network = SHAPES[shape](Maker(encoding, AWKWARD[:3]))
    raw = raw_rows(encoding)
    assert_equal_to_core(scores_from_sympy(network, raw), network, raw, 5e-6)


@pytest.mark.parametrize("transfer", TRANSFER_FUNCTIONS)
def test_each_transfer_function_below_at_and_above_zero(transfer):
    nodes = (Neuron(transfer, 0.0, (0,), (1.0,)), Neuron(transfer, -0.5, (), ()))
    network = Network(Encoding((number("x", 0, 1),)), ("a", "b"), nodes)
    raw = np.array([[-40.0], [-1.5], [0.0], [0.7], [40.0]])
    assert_equal_to_core(scores_from_text(as_text(network), network, raw), network, raw)
    assert_equal_to_core(scores_from_sympy(network, raw), network, raw)


@every_shape
def test_the_latex_gives_the_networks_outputs(shape):
    network = SHAPES[shape](Maker(mixed()))
    python = "\n".join(as_latex(network).splitlines()[1:-1]).replace(" \\\\\n&\\qquad", "")
    for pattern, replacement in [
        (r" \\times 10\^\{(-?\d+)\}", r"e\1"),
        (r"\[\\text\{(\w+)\} = \\text\{(\w+)\}\]", r"(\1 == '\2')"),
        (r"\\operatorname\{score\}\(\\text\{(\w+)\}\)", r"score['\1']"),
        (r"\\text\{(.*?)\}", r"`\1`"),
        (r"_\{(\d+)\}|\\operatorname\{(\w+)\}", r"\1\2"),
        (r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1) / \2"),
        (r"\\cdot", "*"),
        (r"\^", "**"),
        (r"\\[bB]igg?[lr]|[\\&]", ""),
    ]:
        python = re.sub(pattern, replacement, python)
    raw = raw_rows(network.encoding)
    reader = Reader(as_text(network), network, raw)
    reader.run(python)
    assert_equal_to_core(reader.scores(), network, raw)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(-250, 250), st.floats(0, 9), st.sampled_from([-1, 1]), st.integers(3, 6))
def test_no_offset_or_scale_costs_digits(power, distance, sign, digits):
    scale = 1.2345678 * 10.0**power
    encoding = Encoding((number("t", sign * scale * 10**distance, scale), number("u")))
    raw = raw_rows(encoding, 20, missing=0.1)
    for network in (Maker(encoding).layered(), Maker(encoding).rbf()):
        scores = scores_from_text(as_text(network, digits), network, raw)
        assert_equal_to_core(scores, network, raw, 30 * 10.0**-digits)


def test_a_timestamp_is_written_from_a_round_origin():
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, (0,), (2.0,)))
    network = Network(Encoding((number("t", 1_712_345_678, 4000, "date"),)), (0, 1), nodes)
    assert "score[1] = 0.161 + 0.0005 * (t - 1712346000)" in as_text(network)
    assert "# In seconds since 1970: t" in as_text(network)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(min_size=1).filter(str.strip), st.text())
def test_any_name_and_label_stay_printable_and_read_back(name, label):
    network = Maker(Encoding((number(name),)), (label, 0)).rbf(1)
    text, raw = as_text(network), raw_rows(network.encoding, 5)
    assert text.replace("\n", "").isprintable()
    assert_equal_to_core(scores_from_text(text, network, raw), network, raw)


def test_blank_and_repeated_names_gain_their_position():
    network = Maker(Encoding(tuple(map(number, ("a", "a", "", "b"))))).layered()
    raw = raw_rows(network.encoding)
    names = ["a (column 1)", "a (column 2)", "(column 3)", "b"]
    assert_equal_to_core(scores_from_text(as_text(network), network, raw, names), network, raw)
    assert {symbol.name for symbol in as_sympy(network)["low"].free_symbols} == set(names)


def test_latex_leaves_no_special_character_inside_text():
    latex = as_latex(Maker(awkward(), AWKWARD).layered())
    assert not set("".join(re.findall(r"\\text\{(.*?)\}", latex))) & set("#$%&_{\\^~<>")
    assert not re.search(r"(?<!\\)[#$%~]", latex)
    assert r"\$\text{x}\$" in latex
    assert r"\nosuch" not in latex


def test_a_column_named_like_a_category_keeps_its_own_symbol():
    colour = CategoryColumn("a", ("b", "c"), (Indicator(0, 0.0, 1.0, 0.0),))
    network = Maker(Encoding((colour, number("a=b")))).layered()
    assert {symbol.name for symbol in as_sympy(network)["low"].free_symbols} == {"a=b", "a=b'"}


def test_sympy_expressions_can_be_differentiated():
    slope = as_sympy(worked_example())["yes"].diff(sympy.Symbol("mass (kg)"))
    assert float(slope.subs(sympy.Symbol("mass (kg)"), 30)) == pytest.approx(0.8 / np.e)


def test_a_deep_network_is_refused_inline_but_given_node_by_node():
    maker = Maker(numbers(2))
    for index in range(30):
        maker.neuron("tanh", range(2 + index))
    network = maker.logits([31])
    with pytest.raises(ValueError, match="inline=False"):
        as_sympy(network)

    row = raw_rows(network.encoding, 1)
    known = dict(zip(sympy.symbols("sensor_0 sensor_1"), row[0], strict=True))
    for symbol, expression in as_sympy(network, inline=False).items():
        known[symbol] = float(expression.xreplace(known))
    assert_equal_to_core(
        [[known[sympy.Symbol(f"score[{c}]")] for c in network.classes]], network, row
    )


def test_missing_sympy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    with pytest.raises(ImportError, match=r"tinyevo\[sympy\]"):
        as_sympy(worked_example())


@pytest.mark.parametrize("digits", [0, 18, 2.5, "3"])
def test_bad_digits_are_quoted(digits):
    with pytest.raises(ValueError, match=re.escape(repr(digits))):
        as_text(worked_example(), digits)


def test_long_sums_are_wrapped():
    network = Maker(numbers(40)).layered(2)
    assert max(map(len, as_text(network).splitlines())) <= 100
