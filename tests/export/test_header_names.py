"""Users' text in C headers."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from export.host import C99, CPP, build, run
from export.specimens import HOSTILE, category, layered, linear, number, specimen
from quick import need
from tinyevo.data.encoding import Encoding, IgnoredColumn
from tinyevo.export import c_text, export_network
from tinyevo.model.network import Network, Neuron

both_headers = pytest.mark.parametrize("integer", [False, True])


def printed_labels(header, compiler=C99):
    main = f"for (int k = 0; k < m_N_CLASSES; ++k) printf({c_text.string('%s|')}, m_classes[k]);"
    return run([build([header], main, compiler)]).decode().split("|")[:-1]


@both_headers
@pytest.mark.parametrize("compiler", [C99, CPP])
def test_hostile_text_stays_text(tmp_path, integer, compiler):
    columns = [number(name) for name in (*HOSTILE, "", "")]
    columns += [category("kind", HOSTILE), IgnoredColumn("id", "*/ like 'a\\'")]
    columns += [category("p", ["q r", "s"]), category("p q", ["r", "s"])]
    network = specimen(layered, encoding=Encoding(tuple(columns)), classes=HOSTILE)
    header = export_network(network, tmp_path / "m.h", integer=integer).path
    assert printed_labels(header, compiler) == list(HOSTILE)
    assert all(line.isprintable() for line in header.read_text(encoding="utf-8").split("\n"))


@pytest.mark.parametrize("classes", [(False, True), (2, 4), (-1.5, 2.0)])
def test_labels_are_not_positions(tmp_path, classes):
    header = export_network(specimen(linear, classes=classes), tmp_path / "m.h").path
    assert printed_labels(header) == [str(label) for label in classes]


@both_headers
def test_categories_and_classes_are_named_constants(tmp_path, integer):
    encoding = Encoding((category("Größe", ["<=50K", ">50K"]),))
    nodes = [Neuron("linear", 0.0, (i,), (1.0,)) for i in range(2)]
    network = Network(encoding, (-1, 1, "neither"), (*nodes, Neuron("linear", -0.5, (), ())))
    header = export_network(network, tmp_path / "m.h", integer=integer).path
    main = f"{'int16_t' if integer else 'float'} x[m_N_COLUMNS];"
    for given_value, label in [
        ("IS_GROSSE_LE_50K", "MINUS_1"),
        ("IS_GROSSE_GT_50K", "1"),
        ("OTHER", "NEITHER"),
        ("MISSING", "MINUS_1"),
    ]:
        main += f"\nx[m_COLUMN_GROSSE] = m_{given_value};"
        main += f"\nputchar('0' + (m_predict(x) == m_CLASS_{label}));"
    assert run([build([header], main)]) == b"1111"


def test_any_file_name_gives_a_header_that_joins_the_others(tmp_path):
    prefixes = {
        "fault": "fault",
        "Fault": "Fault",
        "int": "int",
        "my model-v1.2": "my_model_v1_2",
        "2024": "model_2024",
        "été": "ete",
        "温度": "u6e29u5ea6",
        "湿度": "u6e7fu5ea6",
        "+": "model",
    }
    headers = [export_network(specimen(linear), tmp_path / f"{stem}.h").path for stem in prefixes]
    calls = "".join(f"putchar('0' + {prefix}_predict(x));" for prefix in prefixes.values())
    answers = run([build(headers * 2, "const float x[6] = {0};" + calls)])
    assert answers == answers[:1] * len(prefixes)


def test_two_models_of_one_name_fail_to_compile_rather_than_hide_each_other(tmp_path):
    first = export_network(specimen(linear, 0), tmp_path / "a-b.h").path
    second = export_network(specimen(linear, 1), tmp_path / "a_b.h").path
    need("gcc")
    command = [*C99, "-fsyntax-only", "-include", first, second]
    assert b"redefinition" in subprocess.run(command, capture_output=True, check=False).stderr


def test_one_header_serves_two_source_files(tmp_path):
    header = export_network(specimen(linear), tmp_path / "m.h").path
    other = tmp_path / "other.c"
    other.write_text('#include "m.h"\nint other(const float *x) { return m_predict(x); }\n')
    main = "int other(const float *x); float x[6] = {0}; putchar('0' + other(x) - m_predict(x));"
    assert run([build([header], main, flags=[other])]) == b"0"


def test_a_label_too_long_for_c_is_refused(tmp_path):
    with pytest.raises(ValueError, match="5000 bytes"):
        export_network(specimen(linear, classes=("a", "b" * 5000)), tmp_path / "m.h")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("aA_1 -*/?\\\né温\ud800", max_size=4), max_size=12))
def test_names_are_distinct_identifiers_and_comments_stay_closed(texts):
    names = c_text.constant_names(texts)
    assert len(set(names)) == len(texts)
    assert all(re.fullmatch("[A-Z0-9]+(_[A-Z0-9]+)*", name) for name in names)
    assert not any(re.search(r"\*/|/\*|\?\?|\n", c_text.comment(text)) for text in texts)
