import re
from dataclasses import replace

import numpy as np
import pytest

from export.host import C99, CPP, SANITIZED, build, float_arguments, run, run_headers
from export.specimens import MIXED, draw_rows, layered, menagerie, number, odd_networks, specimen
from tinyevo.data.encoding import Encoding
from tinyevo.export import export_network
from tinyevo.export.float_header import FloatFormat
from tinyevo.model.network import Network, Neuron


def assert_same_answers(networks, folder, n_rows, *build_options):
    rows = {name: draw_rows(network.encoding, n_rows) for name, network in networks.items()}
    jobs = [
        (export_network(network, folder / f"{name}.h").path, float_arguments(network, rows[name]))
        for name, network in networks.items()
    ]
    answers = run_headers(jobs, *build_options)
    for (name, network), (classes, probabilities) in zip(networks.items(), answers, strict=True):
        assert np.array_equal(classes, network.predictor.classify(rows[name])), name
        expected = network.predictor.probabilities(rows[name])
        np.testing.assert_allclose(probabilities, expected, atol=2e-5, err_msg=name)


@pytest.mark.parametrize(("compiler", "flags"), [(C99, SANITIZED), (CPP, ["-O2"])])
def test_headers_in_one_program_give_the_models_answers(tmp_path, compiler, flags):
    assert_same_answers(menagerie() | odd_networks(), tmp_path, 1000, compiler, flags)


def test_the_specimens_hold_exact_ties_that_the_first_class_does_not_always_win():
    network = menagerie()["saturated_graph_1"]
    outputs = network.predictor.outputs(draw_rows(network.encoding, 1000))
    tied = (outputs == outputs.max(axis=1, keepdims=True)).sum(axis=1) > 1
    assert tied.sum() > 100
    assert len(set(outputs[tied].argmax(axis=1))) > 1


def test_indices_do_not_wrap_in_a_large_network(tmp_path):
    wide = Encoding(tuple(number(f"x{i}") for i in range(300)))
    network = specimen(layered, encoding=wide, width=260)
    assert network.n_parameters > 2**16
    assert_same_answers({"large": network}, tmp_path, 40)


def test_constants_keep_every_digit(tmp_path):
    third = np.float32(1 / 3)
    nodes = [Neuron("linear", float(bias), (), ()) for bias in (third, np.nextafter(third, 1))]
    assert_same_answers({"close": Network(MIXED, ("a", "b"), tuple(nodes))}, tmp_path, 1)


def test_a_timestamp_is_told_to_the_second_with_the_stated_offset(tmp_path):
    encoding = Encoding((number("when", 1_700_000_123.4, 40.0, "date"),))
    nodes = (Neuron("linear", 0.0, (), ()), Neuron("linear", 0.0, (0,), (1.0,)))
    written = export_network(Network(encoding, ("early", "late"), nodes), tmp_path / "clock.h")
    assert "seconds since 1970 - 1700000120" in str(written)
    main = """for (long now = 1700000122; now < 1700000126; ++now) {
        const float x[] = {(float)(now - clock_OFFSET_WHEN)};
        puts(clock_classes[clock_predict(x)]);
    }"""
    assert run([build([written.path], main)]).split() == [b"early", b"early", b"late", b"late"]


@pytest.mark.parametrize(("mean", "spread"), [(2005, 9), (101325, 40), (0, 1e-12), (1e20, 1e19)])
def test_ordinary_columns_are_passed_as_they_are(mean, spread):
    assert FloatFormat.of(number("x", mean, spread)) == FloatFormat(offset=0, unit=1)


def test_rows_far_away_give_a_class_and_probabilities(tmp_path):
    network = menagerie()["dense_graph_0"]
    x = np.random.default_rng(0).choice(np.float32([3e38, -3e38, np.inf, -np.inf, 0]), (200, 6))
    [(classes, probabilities)] = run_headers([(export_network(network, tmp_path / "a.h").path, x)])
    assert np.array_equal(classes, probabilities.argmax(axis=1))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)


def test_the_top_comment_lists_inputs_unused_ones_and_classes(tmp_path):
    network = replace(menagerie()["linear_1"], classes=("sound", "faulty"))
    text = export_network(network, tmp_path / "plant.h").path.read_text("utf-8")
    top = text.partition("*/")[0]
    listed = re.findall(r'x\[(\d+)\] +"(.*?)" +(unused)?', top)
    assert [name for _, name, _ in listed] == [column.name for column in MIXED.columns]
    assert tuple(int(i) for i, _, unused in listed if not unused) == network.used_columns
    assert re.findall(r'\* +(\d) +"(.*)"', top) == [("0", "sound"), ("1", "faulty")]
    assert re.findall("#include <(.*)>", text) == ["math.h", "avr/pgmspace.h"]
