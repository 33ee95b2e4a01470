"""A library may remove a private name in any release, so the package must use none."""

import ast
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import tinyevo
from tinyevo.data import builtin

SOURCES = sorted(Path(tinyevo.__file__).parent.rglob("*.py"))
# The standard library documents these, underscore and all.
DOCUMENTED = {"os._exit", "__future__.annotations"}


def library_names(source):
    """The dotted name of all that is imported from other packages, or reached through that."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                root = alias.name.partition(".")[0]
                imported[alias.asname or root] = alias.name if alias.asname else root
                yield alias.name
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                imported[alias.asname or alias.name] = name = f"{node.module}.{alias.name}"
                yield name
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from (name.value for name in node.args if isinstance(name, ast.Constant))
    for node in nodes:
        if isinstance(node, ast.Attribute):
            root, _, rest = ast.unparse(node).partition(".")
            if root in imported and rest.replace(".", "").isidentifier():
                yield f"{imported[root]}.{rest}"


def private_names(source):
    return {
        name
        for name in library_names(source)
        if not name.startswith("tinyevo.") and name not in DOCUMENTED
        if any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
    }


def test_the_package_uses_no_private_name_of_a_library():
    assert len(SOURCES) > 100
    found = {path: private_names(path.read_bytes()) for path in SOURCES}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from sklearn.utils._tags import Tags", "sklearn.utils._tags.Tags"),
        ("def f():\n from sklearn.utils import _joblib as j", "sklearn.utils._joblib"),
        ("import pandas._libs", "pandas._libs"),
        ("import numpy as np\nnp._core", "numpy._core"),
        ("import scipy.linalg\nscipy.linalg._misc", "scipy.linalg._misc"),
        ("import_module('joblib._utils')", "joblib._utils"),
    ],
)
def test_each_way_to_reach_a_private_name_is_seen(source, name):
    assert private_names(source) == {name}


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_its_data_sets_still_load_if_scikit_learn_moves_their_files(name, monkeypatch, tmp_path):
    expected = builtin.load_builtin(name)
    monkeypatch.setattr(builtin, "find_spec", lambda _: SimpleNamespace(origin=tmp_path))
    pd.testing.assert_frame_equal(builtin.load_builtin(name), expected)
