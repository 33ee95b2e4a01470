"""From a user's table to the printed text and back, for what each estimator really gives."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from report.reader import scores_from_text
from tinyevo import BackpropClassifier, DENetClassifier, EMORBFNClassifier, TinyNetClassifier
from tinyevo.report import write_report

QUICK = {"max_generations": 3, "random_state": 0, "n_jobs": 1}
ESTIMATORS = {
    "de": DENetClassifier(**QUICK),
    "emorbfn": EMORBFNClassifier(**QUICK),
    "tiny": TinyNetClassifier(**QUICK),
    "tiny radial": TinyNetClassifier(transfer_functions=["radial"], **QUICK),
    "backprop": BackpropClassifier(solver="lm", hidden_layer_sizes=(3,), random_state=0),
}


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 120))
    X = pd.DataFrame(
        {
            "when": pd.to_datetime(1_700_000_000 + (600 * a).round(), unit="s"),
            "flow (l/s)": np.where(rng.random(120) < 0.1, np.nan, 40 + 3 * b),
            "valve": rng.choice(np.array(["open", "shut", "it's stuck", None]), 120),
            "alarm": rng.random(120) < 0.3,
        }
    )
    y = np.where(a**2 + b**2 < 1, "fine", np.where(X["valve"] == "open", "leak", "$x$"))
    return ESTIMATORS[request.param].fit(X, y), X, y


def test_every_networks_text_gives_its_probabilities(fitted):
    estimator, X, _ = fitted
    for row in estimator.model_.front:
        network, text = row.network, str(row.network)
        scores = scores_from_text(text, network, network.encoding.raw(X))
        np.testing.assert_allclose(scores, network.outputs(X), rtol=1e-3, atol=1e-3)
        temperature = float(re.search(r"softmax\(score(?: / (.*))?\)", text)[1] or 1)
        np.testing.assert_allclose(
            softmax(scores / temperature, axis=1), network.probabilities(X), atol=1e-3
        )


def test_the_report_gives_the_estimators_own_score(fitted, tmp_path):
    estimator, X, y = fitted
    write_report(estimator, tmp_path / "r.html", X, y)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    panel = re.search(r'<article id="row-\d+">.*?</article>', page, re.DOTALL)[0]
    assert f'given rows<dd class="value">{estimator.score(X, y):.1%}' in panel
    assert "<polyline" in page.partition("<h2>The search</h2>")[2]
