"""Headers built with gcc-avr for the ATmega328P, where int has 16 bits, and run in simavr."""

import numpy as np
import pytest

from export.chip import AVR_C, AVR_CPP, run_on_chip
from export.host import STRICT, float_arguments, run_headers
from export.specimens import draw_rows, hard_rows, menagerie, odd_networks
from tinyevo.export import export_network

NETWORKS = menagerie() | odd_networks()
NAMES = [name for name in NETWORKS if name.endswith("_1")] + ["steep", "floors"]


@pytest.mark.parametrize("name", NAMES)
def test_the_integer_header_gives_the_hosts_answers_in_little_memory(tmp_path, name):
    header = export_network(NETWORKS[name], tmp_path / "m.h", integer=True).path
    x = hard_rows(NETWORKS[name], 100)
    compiler = (AVR_C, AVR_CPP)[NAMES.index(name) % 2]
    on_chip = run_on_chip(header, "m_predict(x)", x, compiler, STRICT)
    [(on_host, _)] = run_headers([(header, x)], flags=[])
    assert np.array_equal(on_chip.classes, on_host)
    assert on_chip.static_ram == 0
    assert 0 < on_chip.stack <= 100 and 0 < on_chip.flash <= 2000


@pytest.mark.parametrize(
    ("name", "compiler"),
    [("dense_graph_1", AVR_C), ("saturated_graph_1", AVR_CPP), ("scaled_radial_1", AVR_CPP)],
)
def test_the_float_header_gives_the_models_answers_from_flash(tmp_path, name, compiler):
    network = NETWORKS[name]
    header, raw = export_network(network, tmp_path / "m.h").path, draw_rows(network.encoding, 100)
    call = "pgm_read_byte(m_classes_P[m_predict(x)])"
    on_chip = run_on_chip(header, call, float_arguments(network, raw), compiler, STRICT)
    expected = [network.classes[k] for k in network.predictor.classify(raw)]
    assert [chr(letter) for letter in on_chip.classes] == expected
    assert on_chip.static_ram == 0
