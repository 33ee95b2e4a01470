import re

import numpy as np
import pandas as pd
import pytest

from export.host import C99, CPP, SANITIZED, STRICT, build, run, run_headers
from export.specimens import (
    MIXED,
    PLAIN,
    between,
    draw_rows,
    hard_rows,
    layered,
    menagerie,
    number,
    odd_networks,
    radial,
    sparse_layer,
    specimen,
)
from tinyevo.data.encoding import Encoding, NumberColumn
from tinyevo.data.schema import learn_encoding
from tinyevo.export import export_network
from tinyevo.export.integer.agreement import measure_agreement
from tinyevo.export.integer.formats import LARGEST, FixedFormat, column_formats, integer_arguments
from tinyevo.export.integer.points import draw_points
from tinyevo.export.integer.program import Step
from tinyevo.export.integer.quantising import quantise
from tinyevo.model.network import Network, Neuron


def agreement(network, raw):
    classes = quantise(network).classify(integer_arguments(network, raw))
    return np.mean(classes == network.predictor.classify(raw))


def assert_twins(networks, folder, n_rows, *build_options):
    jobs = [
        (export_network(n, folder / f"{name}.h", integer=True).path, hard_rows(n, n_rows))
        for name, n in networks.items()
    ]
    answers = run_headers(jobs, *build_options)
    for (name, network), (_, x), (classes, _) in zip(networks.items(), jobs, answers, strict=True):
        assert np.array_equal(classes, quantise(network).classify(x)), name


@pytest.mark.parametrize(("compiler", "flags"), [(C99, SANITIZED), (CPP, ["-O2"])])
def test_the_c_equals_its_twin_and_never_overflows(tmp_path, compiler, flags):
    assert_twins(menagerie() | odd_networks(), tmp_path, 2000, compiler, flags)


@pytest.mark.parametrize("transfer", ["tanh", "logistic", "sine", "gaussian", "relu", "step"])
def test_the_c_equals_its_twin_to_the_last_bit(tmp_path, transfer):
    """Two like neurons compete on nearly equal inputs, so that one bit decides many rows."""
    encoding = Encoding((number("a"), number("b")))
    pair = tuple(Neuron(transfer, 0.25, (i,), (0.75,)) for i in range(2))
    readers = tuple(Neuron("linear", 0.0, (2 + i,), (1.0,)) for i in range(2))
    networks = [Network(encoding, ("a", "b"), nodes) for nodes in (pair, pair + readers)]
    every = np.arange(-LARGEST + 1, LARGEST, dtype=np.int16)
    x = np.vstack([np.column_stack([every, every + step]) for step in (-1, 1)])
    paths = [export_network(n, tmp_path / f"n{i}.h", integer=True) for i, n in enumerate(networks)]
    answers = run_headers([(written.path, x) for written in paths], C99, [])
    for network, (classes, _) in zip(networks, answers, strict=True):
        assert np.array_equal(classes, quantise(network).classify(x))
        assert classes.any()


def test_indices_do_not_wrap_and_long_sums_fit(tmp_path):
    wide = Encoding(tuple(number(f"x{i}") for i in range(600)))
    level = tuple(Neuron("linear", 0.0, tuple(range(600)), (w,) * 600) for w in (1.0, -1.0))
    networks = {"large": specimen(layered, encoding=wide), "level": Network(wide, (0, 1), level)}
    assert_twins(networks, tmp_path, 50)
    extremes = np.int16([[LARGEST] * 600, [-LARGEST] * 600])
    assert run_headers([(tmp_path / "level.h", extremes)])[0][0].tolist() == [0, 1]


def test_a_step_that_could_overflow_cannot_be_made():
    with pytest.raises(OverflowError):
        Step("linear", 0, tuple(range(513)), (LARGEST,) * 513, 0)


def test_every_shape_of_network_keeps_its_answers():
    for name, network in (menagerie(range(6)) | odd_networks()).items():
        assert agreement(network, draw_rows(network.encoding, 2000)) >= 0.997, name


@pytest.mark.parametrize("seed", range(3))
def test_long_tails_and_rows_beyond_the_training_range_keep_their_answers(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(0, 2, (5200, 3)), rng.standard_t(2, (5200, 3))])
    network = specimen(sparse_layer, seed, learn_encoding(X[:200], "standard"))
    assert agreement(network, X[200:]) >= 0.995


def test_rows_far_from_every_centre_keep_their_class():
    network = specimen(radial)
    far = 3 * draw_rows(PLAIN, 2000) - 2 * np.array([column.shift for column in PLAIN.columns])
    assert np.mean(abs(network.predictor.outputs(far)).max(axis=1) < 1e-5) > 0.1
    assert agreement(network, far) >= 0.99


def test_one_wild_row_does_not_take_the_precision():
    wild = NumberColumn("x", 0.0, 1.0, 0.0, -3.0, 3000.0, between(-3, 3))
    assert FixedFormat.of(wild).bits == 8


@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 1), (4.3, 7.9), (1.7e9, 1.7e9 + 60), (-1.7e308, 1.7e308), (0, 1e-310), (1, 1 + 1e-14)],
)
def test_a_format_has_room_and_precision(low, high):
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    form = FixedFormat.of(
        NumberColumn("x", middle, half / 2, middle, low, high, between(low, high))
    )
    start, end = form.exact([low, high])
    assert end - start >= 2**11
    assert 2 * start - end >= -LARGEST and 2 * end - start <= LARGEST
    assert abs(form.zero) < 2**63


def test_a_caller_who_follows_the_header_gets_the_models_class(tmp_path):
    network = specimen(sparse_layer, 1, MIXED)
    header = export_network(network, tmp_path / "m.h", integer=True).path
    raw = draw_rows(MIXED, 200)
    raw[0, 1] = 1e5  # saturates
    names = [
        "SERIAL",
        "TEMPERATURE",
        "COLOUR",
        "OPEN",
        "WHEN",
        "LATITUDE",
        "HUGE",
        "TINY",
        "HUGE_AND_FAR",
    ]
    main = "double raw[m_N_COLUMNS]; int16_t x[m_N_COLUMNS];\n"
    main += "double ldexp(double, int); long lrint(double);\n"
    main += "while (fread(raw, sizeof raw, 1, stdin)) {\n"
    for name in names:
        value, text = f"raw[m_COLUMN_{name}]", header.read_text("utf-8")
        scaled = f"ldexp({value}, m_BITS_{name})" if f"m_BITS_{name} " in text else value
        scaled += f" - m_ZERO_{name}" if f"m_ZERO_{name} " in text else ""
        main += f"x[m_COLUMN_{name}] = {value} != {value} ? m_MISSING "
        main += f": m_saturate((int32_t)lrint({scaled}));\n"
    main += "putchar(m_predict(x)); }"
    classes = list(run([build([header], main)], raw.tobytes()))
    assert classes == network.predictor.classify(raw).tolist()


def test_there_is_no_floating_point(tmp_path):
    header = export_network(menagerie()["dense_graph_1"], tmp_path / "m.h", integer=True).path
    code = re.sub(r"(?s)/\*.*?\*/", "", header.read_text("utf-8"))
    assert not re.search(r"float|double|math\.h|\d\.\d", code)
    run([*C99, *STRICT, "-fsyntax-only", header])


def test_only_the_functions_in_use_are_written(tmp_path):
    text = export_network(specimen(layered), tmp_path / "m.h", integer=True).path.read_text("utf-8")
    assert "m_tanh(" in text and "m_sine(" not in text and "m_bell(" not in text


def test_scaling_and_linear_neurons_are_folded_away():
    chain = [Neuron("linear", 0.5, (i, i + 1), (2.0, -1.5)) for i in range(4, 12)]
    program = quantise(Network(PLAIN, ("a", "b"), tuple(chain)))
    assert program.hidden == () and program.by_sign
    assert [source.column for source in program.inputs] == [4, 5]


def test_the_export_says_what_it_measured_on(tmp_path):
    network, path = specimen(layered), tmp_path / "m.h"
    drawn = export_network(network, path, integer=True)
    assert "10,000 points drawn like the training rows" in str(drawn)
    X = draw_rows(PLAIN, 5000)
    given = export_network(network, path, integer=True, X=X)
    assert given.agreement == agreement(network, X)
    assert "5,000 rows given" in str(given) and "5,000 rows given" in path.read_text("utf-8")


def test_agreement_below_98_percent_is_refused_and_the_old_file_stays(tmp_path):
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, (0,), (1.0,)))
    network, path = Network(Encoding((number("x"),)), ("a", "b"), nodes), tmp_path / "m.h"

    def rows(n_too_fine):
        return np.repeat([[1e-6], [1.0]], [n_too_fine, 100 - n_too_fine], axis=0)

    assert export_network(network, path, integer=True, X=rows(2)).agreement == 0.98
    before = path.read_text("utf-8")
    with pytest.raises(ValueError, match="only 97% of the 100 rows given"):
        export_network(network, path, integer=True, X=rows(3))
    assert path.read_text("utf-8") == before


@pytest.mark.parametrize(("value", "fault"), [(1e-6, "coarse"), (1e6, "narrow")])
def test_a_refusal_names_the_column_at_fault(tmp_path, value, fault):
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, (0, 1), (100.0, 1.0)))
    network = Network(Encoding((number("fine"), number("x"))), ("a", "b"), nodes)
    rows = np.array([[-1.0 if fault == "narrow" else 0.0, value]] * 10)
    with pytest.raises(ValueError, match=f"column 'x' is too {fault}") as refusal:
        export_network(network, tmp_path / "m.h", integer=True, X=rows)
    assert "'fine'" not in str(refusal.value)


def test_drawn_points_catch_a_network_that_integers_cannot_hold():
    network = Network(PLAIN, ("a", "b"), tuple(Neuron("sine", 0.0, (i,), (1e5,)) for i in (0, 1)))
    assert measure_agreement(network, quantise(network)).fraction < 0.7


def test_an_empty_table_checks_nothing_and_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"no rows|0 sample"):
        export_network(specimen(layered), tmp_path / "m.h", integer=True, X=np.empty((0, 6)))


def threshold(X, at):
    """A network that asks whether the first column lies above a value."""
    encoding = learn_encoding(X)
    bias = (encoding.columns[0].shift - at) / encoding.columns[0].scale
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", bias, (0,), (1.0,)))
    return Network(encoding, ("a", "b"), nodes)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("level", [0.3, 0.6, 0.98])
def test_a_long_tail_gets_the_format_that_its_network_needs(tmp_path, level, sign):
    X = sign * np.random.default_rng(0).lognormal(3, 3.5, (1500, 1))
    network = threshold(X, sign * np.quantile(abs(X), level))
    written = export_network(network, tmp_path / "m.h", integer=True)
    assert written.agreement >= 0.995 and agreement(network, X) >= 0.995
    bits = re.search(r"m_BITS_X0 \(?(-?\d+)", written.path.read_text("utf-8"))[1]
    assert int(bits) == column_formats(network)[0].bits


def test_drawn_points_tell_how_real_rows_fare_where_no_format_will_do(tmp_path):
    X = np.random.default_rng(0).lognormal(3, 3.5, (1500, 1))
    X[::5] *= 1e-7
    network = threshold(X, np.quantile(X, 0.1))
    real = agreement(network, X)
    assert real < 0.95
    assert measure_agreement(network, quantise(network)).fraction == pytest.approx(real, abs=0.03)
    with pytest.raises(ValueError, match="'x0' is too coarse"):
        export_network(network, tmp_path / "m.h", integer=True)


def test_categories_and_booleans_are_drawn_as_often_as_they_occurred():
    rows = np.arange(1000)
    X = pd.DataFrame({"c": np.repeat(["a", "b", "c"], [900, 70, 30]), "two": "x", "on": rows < 100})
    X.loc[:199, "two"] = "y"
    network = Network(
        learn_encoding(X), (0, 1), (Neuron("linear", 0.0, (0, 3, 4), (1.0,) * 3),) * 2
    )
    points = draw_points(network, 10_000, np.random.default_rng(0))
    assert (points == 0).mean(axis=0) == pytest.approx([0.9, 0.8, 0.9], abs=0.03)


def test_a_negative_shift_is_written_as_a_division(tmp_path):
    network = threshold(np.linspace(0, 1e7, 50)[:, None], 5e6)
    text = export_network(network, tmp_path / "m.h", integer=True).path.read_text("utf-8")
    assert "value / 2^10 " in text and "m_BITS_X0 (-10) /* negative: shift right" in text
