"""The estimators among scikit-learn's, joblib's and Dask's tools."""

import copy
import pickle

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted

from quick import blobs, every_method, every_search, make, table
from tinyevo.estimators.threads import count_threads

# scikit-learn declares the same of its forests, its boosting and its SGD.
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the random draws"
}
if sklearn.__version__.startswith("1.6."):
    EXPECTED_FAILURES["check_sample_weight_equivalence_on_sparse_data"] = (
        "this version runs it even on estimators whose tags say that they take no sparse input"
    )


@every_method
@pytest.mark.filterwarnings("ignore")
def test_the_estimator_contract(method):
    check_estimator(make(method), expected_failed_checks=EXPECTED_FAILURES)


@every_search
def test_a_refused_fit_does_not_count_as_fitted(method):
    model = make(method).fit(*table())
    check_is_fitted(model)
    with pytest.raises(ValueError, match="population_size"):
        model.set_params(population_size=-1).fit(*table())
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


@every_method
def test_pipelines_and_cross_validation(method):
    pipeline = make_pipeline(StandardScaler(), make(method))
    assert cross_val_score(pipeline, *table(), cv=3).mean() > 0.75


@every_method
def test_a_parallel_grid_search_gives_the_serial_result(method):
    grid = {"class_weight": [None, {"setosa": 3}]}
    parallel, serial = (
        GridSearchCV(
            make(method), grid, cv=2, n_jobs=n, scoring="neg_log_loss", error_score="raise"
        )
        .fit(*table())
        .cv_results_["mean_test_score"]
        for n in (2, 1)
    )
    np.testing.assert_allclose(parallel, serial)


@every_search
def test_clones_in_a_grid_search_share_a_checkpoint_folder(method, tmp_path):
    estimator = make(method, checkpoint=tmp_path)
    search = GridSearchCV(estimator, {"random_state": [0, 1]}, cv=2, n_jobs=2, error_score="raise")
    search.fit(*table())
    assert len(list(tmp_path.iterdir())) == 2 * 2 + 1


def test_threads_follow_joblibs_convention():
    cores = joblib.cpu_count()
    assert [count_threads(n) for n in (None, -1, 3, -1000)] == [cores, cores, 3, 1]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_joblib_worker_takes_only_its_share_of_the_cores(backend, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    jobs = [joblib.delayed(count_threads)(None) for _ in range(2)]
    shares = joblib.Parallel(n_jobs=2, backend=backend)(jobs)
    assert max(shares) <= max(1, joblib.cpu_count() // 2)


def test_a_dask_task_takes_one_thread():
    from distributed import Client

    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, threads_per_worker=2, processes=False, **loopback) as client:
        assert client.submit(count_threads, None).result() == 1
        assert count_threads(None) == joblib.cpu_count()


@every_method
def test_copies_predict_alike_and_carry_no_table(method, tmp_path):
    X, y = blobs(n_rows=3000, n_columns=12)
    model = make(method).fit(X, y)
    expected = model.predict_proba(X)
    joblib.dump(model, tmp_path / "model.joblib")
    pickled = pickle.dumps(model)
    for twin in (
        pickle.loads(pickled),
        copy.deepcopy(model),
        joblib.load(tmp_path / "model.joblib"),
    ):
        assert twin.model_ == model.model_
        assert (twin.predict_proba(X) == expected).all()
    assert len(pickled) < X.nbytes / 3
    assert not hasattr(clone(model), "network_")


@every_method
def test_a_notebook_shows_parameters_and_then_the_network(method):
    model = make(method)
    assert "petal_" not in model._repr_mimebundle_()["text/html"]
    assert "petal_" in model.fit(*table())._repr_mimebundle_()["text/html"]


@every_method
def test_export_writes_the_labels(method, tmp_path):
    make(method).fit(*table()).export(tmp_path / "iris.h")
    assert '"versicolor"' in (tmp_path / "iris.h").read_text(encoding="utf-8")
