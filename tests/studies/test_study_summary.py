"""Statistics against worked examples, and tables and figures with awkward names."""

import io

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from quick import blobs, make
from study_aids import Probe
from tinyevo.studies import Garro2012, Holdout, Method, Study, run_study, statistics, summarize
from tinyevo.studies.tables import Table, as_csv

AWKWARD = ["</script>", "a|b", "$x^{$", "=1+1", "[red]", "*a* _b_", "50% & #1", "温度", "a\x1b\nb"]


def test_corrected_mean_by_hand():
    # s² = 2.5, and 2.5 · (1/5 + 0.2) = 1, so t = 3 on 4 degrees of freedom.
    estimate = statistics.corrected_mean([1, 2, 3, 4, 5], test_to_train=0.2)
    assert estimate == pytest.approx((3, 3 - 2.776445, 3 + 2.776445, 0.039942), abs=1e-6)


def test_without_overlap_it_is_students_test():
    values = np.random.default_rng(0).normal(0.3, 1, 12)
    expected = stats.ttest_1samp(values, 0)
    estimate = statistics.corrected_mean(values, 0)
    assert estimate[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_equal_or_too_few_scores_claim_nothing():
    assert statistics.corrected_mean([0, 0, 0], 0.1) == (0, 0, 0, 1)
    assert np.isnan(statistics.corrected_mean([0.5], 0.1)[1:]).all()
    same = pd.DataFrame({"a": [0.3, 0.5], "b": [0.1 + 0.2, 0.5], "c": [0.3, 0.5]})
    assert statistics.friedman(same) == 1
    assert statistics.wilcoxon_pairs(same)["p_holm"].tolist() == [1, 1, 1]
    assert statistics.mean_ranks(same).tolist() == [2, 2, 2]


def test_tests_across_data_sets_when_one_order_always_holds():
    gaps = np.arange(1, 9) / 100
    scores = pd.DataFrame({"best": 0.5 + 2 * gaps, "middle": 0.5 + gaps, "worst": 0.5})
    assert statistics.mean_ranks(scores).tolist() == [1, 2, 3]
    assert statistics.friedman(scores) == pytest.approx(np.exp(-16 / 2))
    pairs = statistics.wilcoxon_pairs(scores)
    assert pairs["wins"].tolist() == [8] * 3
    assert pairs["p"].tolist() == pytest.approx([2 / 2**8] * 3)
    assert pairs["p_holm"].tolist() == pytest.approx([6 / 2**8] * 3)


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = statistics.holm(pd.Series([0.04, np.nan, 0.01, 0.03]))
    np.testing.assert_allclose(adjusted, [0.06, np.nan, 0.03, 0.06])


def test_critical_difference_of_two_methods_is_a_normal_quantile():
    assert statistics.critical_difference(2, 16) == pytest.approx(1.959964 / 4)


def test_hypervolume_by_hand():
    # The box ends at size 255, so sizes 3 and 15 stand at a quarter and a half of it.
    volume = statistics.hypervolume([3, 15, 63], [0.6, 0.9, 0.7], largest_size=127.5)
    assert volume == pytest.approx(0.75 * 0.6 + 0.5 * 0.3)


def summary_of(folder, data, methods, protocol):
    return summarize(run_study(Study(data, methods, protocol), folder, n_jobs=1))


def test_a_real_difference_is_found_and_a_copy_is_not(tmp_path):
    methods = {"good": LogisticRegression(), "copy": LogisticRegression(), "guess": Probe()}
    pairs = summary_of(tmp_path, ["iris"], methods, Holdout(6)).tables["within-data-sets"].values
    assert pairs["difference"][0] == 0 and pairs["p_holm"][0] == 1
    assert pairs["low"][1] > 0.3 and pairs["p_holm"][1] < 0.01


def test_methods_on_different_splits_are_not_paired(tmp_path):
    methods = {"de": make("de"), "lm": make("lm"), "gd": make("gd")}
    pairs = summary_of(tmp_path, ["iris"], methods, Garro2012(2)).tables["within-data-sets"].values
    assert pairs[["first", "second"]].to_numpy().tolist() == [["lm", "gd"]]


def test_a_large_grid_gets_means_and_ranks_but_no_pairs(tmp_path):
    methods = {"p": Method(Probe(), {"random_state": range(21)})}
    summary = summary_of(tmp_path, ["iris", "wine"], methods, Holdout(1))
    assert list(summary.tables) == ["means", "ranks"]


def test_a_study_in_which_everything_failed_still_has_a_summary(tmp_path):
    methods = {"a": Probe("raise"), "b": Probe("raise")}
    summary = summary_of(tmp_path, ["iris", "wine"], methods, Holdout(2))
    summary.save(tmp_path)
    assert summary.n_failed == 8


def test_a_method_that_fails_on_one_data_set_is_said_to_be_unranked(tmp_path):
    methods = {"a": Probe(), "b": Probe(), "knn": KNeighborsClassifier(120)}
    summary = summary_of(tmp_path, ["iris", "wine"], methods, Holdout(1))
    assert summary.tables["ranks"].values["method"].tolist() == ["a", "b"]
    assert "across data sets leave out 'knn': there is no result on some" in str(summary)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_awkward_names_reach_every_output(tmp_path):
    methods = {name: Probe(random_state=seed) for seed, name in enumerate(AWKWARD)}
    methods["../front"] = Method(make("emorbfn", max_generations=1), keep_models=True)
    summary = summary_of(tmp_path, {"a/b": blobs(), "=c": blobs(seed=1)}, methods, Holdout(2))
    summary.save(tmp_path)
    assert "\x1b" not in str(summary)
    assert len(list((tmp_path / "models").iterdir())) == 4
    labels = [text.get_text() for text in summary.figures["critical-difference"]().axes[0].texts]
    assert all(any(name in label for label in labels) for name in AWKWARD[:-1])
    assert (tmp_path / "figures" / "critical-difference.pdf").stat().st_size


def test_names_stay_text_in_each_format():
    frame = pd.DataFrame({"name": AWKWARD, "gap": -1.5})
    table = Table("t", "T", frame, frame)

    tokens = MarkdownIt().enable("table").parse(table.as_markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert all(child.type == "text" for cell in cells for child in cell)
    assert [cell[0].content for cell in cells[2:-2:2]] == AWKWARD[:-1]

    latex = table.as_latex()
    for escaped in (r"50\% \& \#1", r"\$x\^{}\{\$", "{[}red{]}", r"a\textbackslash{}x1b"):
        assert escaped in latex

    again = pd.read_csv(io.StringIO(as_csv(frame)))
    assert again["name"].tolist() == ["'=1+1" if name == "=1+1" else name for name in AWKWARD]
    assert again["gap"].tolist() == [-1.5] * len(AWKWARD)
