import json

import numpy as np
import onnx
import pandas as pd
import pytest

from export.host import onnx_session, run_onnx
from export.specimens import (
    HOSTILE,
    MIXED,
    PLAIN,
    category,
    draw_rows,
    layered,
    linear,
    menagerie,
    number,
    odd_networks,
    specimen,
)
from tinyevo.data.encoding import Encoding
from tinyevo.export import export_network
from tinyevo.model.network import Network, Neuron

NETWORKS = menagerie() | odd_networks()
NETWORKS["text_unread"] = Network(MIXED, ("a", "b"), NETWORKS["constants"].nodes)
NETWORKS["large"] = specimen(
    layered, encoding=Encoding(tuple(number(f"x{i}") for i in range(300))), width=260
)


def assert_same_answers(network, path, n_rows=1001):
    raw = draw_rows(network.encoding, n_rows)
    labels, probabilities = run_onnx(export_network(network, path).path, network, raw)
    assert labels.tolist() == [network.classes[k] for k in network.predictor.classify(raw)]
    np.testing.assert_allclose(probabilities, network.predictor.probabilities(raw), atol=2e-5)
    assert np.array_equal(probabilities.argmax(axis=1), network.predictor.classify(raw))
    onnx.checker.check_model(path, full_check=True)
    return labels


@pytest.mark.parametrize("name", NETWORKS)
def test_onnxruntime_gives_the_models_answers(tmp_path, name):
    assert_same_answers(NETWORKS[name], tmp_path / "m.onnx")


@pytest.mark.parametrize(
    "classes", [(False, True), (2, 4), (-1.5, 2.0), (2**63, 2**64 - 1), ("1", "true"), HOSTILE]
)
def test_labels_come_out_in_their_own_type(tmp_path, classes):
    labels = assert_same_answers(specimen(linear, classes=classes), tmp_path / "m.onnx")
    assert {type(label) for label in labels.tolist()} == {type(classes[0])}


@pytest.mark.parametrize("classes", [(1, "a"), (-1, 2**63), (1, 10**30)])
def test_labels_that_no_tensor_holds_come_out_as_text(tmp_path, classes):
    network = specimen(linear, classes=classes)
    path = export_network(network, tmp_path / "m.onnx").path
    labels, _ = run_onnx(path, network, draw_rows(PLAIN, 200))
    assert set(labels) == {str(label) for label in classes}


def test_versions_and_shapes_are_declared_rightly(tmp_path):
    path = export_network(specimen(layered), tmp_path / "m.onnx").path
    model, session = onnx.load(path), onnx_session(path)
    assert (model.ir_version, [opset.version for opset in model.opset_import]) == (8, [17])
    declared = {port.name: port.shape for port in session.get_inputs() + session.get_outputs()}
    assert declared == {"X": ["rows", 6], "label": ["rows"], "probabilities": ["rows", 3]}
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["a", "b", "c"]
    for n_rows in (0, 1, 5):
        results = session.run(None, {"X": np.zeros((n_rows, 6))})
        assert [result.shape for result in results] == [(n_rows,), (n_rows, 3)]


def test_a_frame_with_categories_is_fed_by_column_name(tmp_path):
    encoding = Encoding((category("colour", ["blue", "red"]), number("size")))
    nodes = (Neuron("linear", 0.0, (0, 2), (1.0, 0.5)), Neuron("linear", 0.0, (1,), (1.0,)))
    network = Network(encoding, ("cold", "warm"), nodes)
    X = pd.DataFrame({"colour": ["red", "blue", "teal", "", "red"], "size": [1, 1, -1, np.nan, 9]})
    session = onnx_session(export_network(network, tmp_path / "m.onnx").path)
    feed = {port.name: X[port.name].to_numpy() for port in session.get_inputs()}
    labels, probabilities = session.run(None, feed)
    assert labels.tolist() == ["warm", "cold", "warm", "cold", "cold"]
    np.testing.assert_allclose(probabilities, network.probabilities(X), atol=1e-6)


def test_any_text_names_a_column_or_a_category(tmp_path):
    columns = [number(name) for name in (*HOSTILE, "", "", "int")] + [category("kind", HOSTILE)]
    assert_same_answers(
        specimen(layered, encoding=Encoding(tuple(columns))), tmp_path / "温度.onnx"
    )
