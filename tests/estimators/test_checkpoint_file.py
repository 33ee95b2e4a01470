"""The checkpoint file. The fixtures were written by earlier releases: add new ones, edit none."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tinyevo
from quick import every_search

FIXTURES = Path(__file__).parent / "fixtures"

# Small whole numbers in 32 rows, so that every machine learns exactly the same encoding.
X = np.array([[row % 8, row // 8, row * 5 % 7] for row in range(32)], dtype=float)
y = (X[:, 0] + X[:, 1] > 4).astype(int)


def estimator(method, folder, max_generations):
    kind, settings = {
        "de": (tinyevo.DENetClassifier, {"population_size": 6}),
        "emorbfn": (tinyevo.EMORBFNClassifier, {"population_size": 6, "max_units": 3}),
        "tiny": (tinyevo.TinyNetClassifier, {"max_parameters": 16}),
    }[method]
    return kind(checkpoint=folder, max_generations=max_generations, n_jobs=1, **settings)


def sealed(body):
    return body + hashlib.sha256(body).digest()


@pytest.fixture(scope="module")
def new_checkpoint(tmp_path_factory):
    """For a method: a checkpoint's path, and its bytes at generation 2."""
    made = {}

    def get(method):
        if method not in made:
            folder = tmp_path_factory.mktemp(method)
            estimator(method, folder, 2).set_params(random_state=0).fit(X, y)
            (path,) = folder.iterdir()
            made[method] = path, path.read_bytes()
        return made[method]

    return get


def resume(method, path, data):
    path.write_bytes(data)
    return estimator(method, path.parent, 4).set_params(random_state=0).fit(X, y)


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("format-*/*")), ids=lambda file: file.name)
def test_earlier_checkpoints_still_resume(file, tmp_path):
    """Each is what `estimator(method, folder, 2).fit(X, y)` left in its folder."""
    shutil.copy(file, tmp_path)
    model = estimator(file.name.partition("-")[0], tmp_path, 4).fit(X, y)
    assert model.resumed_at_ == 2
    assert model.history_["generation"].tolist() == [0, 1, 2, 3, 4]


@every_search
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "does not begin as a checkpoint"),
        (lambda data: data[:-40], "checksum"),
        (lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:], "checksum"),
        (lambda data: data.replace(b"checkpoint 2", b"checkpoint 3"), "newer tinyevo"),
        (lambda data: sealed(data[:-32].replace(b'"key":"', b'"key":"0')), "other data"),
        (lambda data: sealed(data[:-32].replace(b'"seed":0', b'"seed":-1')), "seed"),
        (lambda data: sealed(data[:-40]), "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(method, damage, message, new_checkpoint):
    path, data = new_checkpoint(method)
    with pytest.raises(ValueError, match=message) as refusal:
        resume(method, path, damage(data))
    assert path.name in str(refusal.value)
    assert path.read_bytes() == damage(data)


EXTREMES = [b"\0", b"\xff" * 4, b"\xff" * 9, b"\0\0\xc0\x7f", b"\0\0\x80\x7f", b"\xff\xff\x7f\x7f"]


@every_search
@pytest.mark.filterwarnings("ignore:The checkpoint is at generation")
@given(
    position=st.integers(0, 10**6),
    junk=st.binary(min_size=1, max_size=4) | st.sampled_from(EXTREMES),
    inserted=st.booleans(),
)
def test_any_state_under_a_valid_checksum_is_refused_or_runs(
    method, new_checkpoint, position, junk, inserted
):
    path, data = new_checkpoint(method)
    body = data[:-32]
    start = position % len(body)
    body = body[:start] + junk + body[start + (0 if inserted else len(junk)) :]
    try:
        model = resume(method, path, sealed(body))
    except ValueError as error:
        assert path.name in str(error)
    else:
        assert np.isfinite(model.predict_proba(X)).all()
