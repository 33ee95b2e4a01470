"""Garro et al.'s tables. Each takes a study's runs; the paper's figure is in brackets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tinyevo.data.builtin import STAND_INS
from tinyevo.studies.papers import published
from tinyevo.studies.tables import NONE, Table, figure, percent, spread

_SETTING = ["population_size", "weight_bound", "crossover", "mutation"]
_PAPER_SETTING = ("F2", 100, 4, 0.9, 0.5)


def starred(name: str) -> str:
    return f"{name}*" if name in STAND_INS else name


def recognition(runs: pd.DataFrame) -> Table:
    values = _means(runs, "weighted_recognition")
    values["paper"] = _look_up(published.GARRO_RECOGNITION, published.GARRO_METHODS, values) / 100
    title = "Table IV. Weighted recognition in %: mean ± standard deviation (the paper's mean)"
    return _by_method("table-4", title, values)


def accuracy(runs: pd.DataFrame) -> Table:
    title = "Plain test accuracy of the same runs, in %"
    return _by_method("table-4-test-accuracy", title, _means(runs, "accuracy"))


def same_splits(runs: pd.DataFrame) -> Table:
    title = (
        "Test accuracy in % on identical splits, where every method gets the same 66% of the rows"
    )
    return _by_method("same-splits", title, _means(runs, "accuracy"))


def functions(designed: pd.DataFrame) -> Table:
    codes = published.GARRO_FUNCTION_CODES
    rows = []
    for name, group in designed.groupby("data", sort=False):
        counts = Counter(node.transfer for model in group["model"] for node in model.network.nodes)
        rows += [(name, code, counts[function]) for function, code in codes.items()]
    values = pd.DataFrame(rows, columns=["data", "function", "count"])
    values["paper"] = _look_up(published.GARRO_FUNCTION_COUNTS, list(codes.values()), values)
    text = [_beside(str(row.count), figure(row.paper, ".0f")) for row in values.itertuples()]
    title = (
        "Table III. Neurons in use with each transfer function, over all of DE's winners (paper)"
    )
    return Table("table-3", title, values, _wide(values, text))


def extremes(designed: pd.DataFrame) -> Table:
    scores = designed.groupby("data", sort=False)["weighted_recognition"]
    values = scores.agg(worst="min", best="max").stack().rename_axis(["data", "run"])
    values = values.reset_index(name="score")
    values["paper"] = _look_up(published.GARRO_EXTREMES, ["worst", "best"], values) / 100
    text = [_beside(percent(row.score), percent(row.paper)) for row in values.itertuples()]
    title = "DE's worst and best run: weighted recognition in % (paper)"
    return Table("worst-and-best", title, values, _wide(values, text))


def sensitivity(runs: pd.DataFrame) -> list[Table | str]:
    runs = runs[runs["status"] == "ok"].rename(columns=lambda name: name.removeprefix("param_"))
    if runs.empty:
        return []
    runs = runs.assign(error=1 - runs["weighted_recognition"], test_error=1 - runs["accuracy"])
    errors = runs.groupby(["data", "fitness", *_SETTING], sort=False).agg(
        error=("error", "mean"), sd=("error", "std"), test_error=("test_error", "mean")
    )
    overall = published.GARRO_BEST_OVERALL
    return [
        _best_settings(errors.reset_index()),
        _overall_settings(errors.reset_index()),
        f"The paper's best single settings had {overall['F1']}% (F1) and {overall['F2']}% (F2). "
        "Those are means over ten sets, three of them unpublished, so ours cannot be set against "
        "them. Here as there, the best of many settings is chosen on test rows and is optimistic.",
    ]


def _best_settings(errors: pd.DataFrame) -> Table:
    best = errors.loc[errors.groupby(["data", "fitness"], sort=False)["error"].idxmin()]
    theirs = [
        published.GARRO_SENSITIVITY.get(name, {}).get(fitness, (np.nan, ()))
        for name, fitness in zip(best["data"], best["fitness"], strict=True)
    ]
    values = best.assign(
        paper=[error / 100 for error, _ in theirs],
        paper_setting=[_setting(setting) for _, setting in theirs],
    )
    cells = pd.DataFrame(
        {
            "data": values["data"].map(starred),
            "fitness": values["fitness"],
            "weighted error": [
                _beside(spread(row.error, row.sd), percent(row.paper))
                for row in values.itertuples()
            ],
            "test error": values["test_error"].map(percent),
            "our setting": values[_SETTING].apply(_setting, axis=1),
            "paper's setting": values["paper_setting"],
        }
    )
    title = "Table II. Error in % (paper) of each set's best setting: population, bound, CR, F"
    return Table("table-2", title, values, cells)


def _overall_settings(errors: pd.DataFrame) -> Table:
    public = errors[~errors["data"].isin(STAND_INS)]
    values = public.groupby(["fitness", *_SETTING])[["error", "test_error"]].mean()
    values = values.sort_values("error", kind="stable").assign(rank=range(1, len(values) + 1))
    theirs = values.index.isin([_PAPER_SETTING])
    values = values.reset_index()
    values["which"] = np.select(
        [theirs, ~values["fitness"].duplicated(), values["rank"] == len(values)],
        ["the paper's choice", "best with " + values["fitness"], "worst"],
        default="",
    )
    shown = values[values["which"] != ""]
    cells = shown[["which", "rank", "fitness"]].assign(
        setting=[_setting(setting) for setting in shown[_SETTING].to_numpy()],
        **{"weighted error": shown["error"].map(percent)},
        **{"test error": shown["test_error"].map(percent)},
    )
    title = f"The {len(values)} settings by their mean error in % over the public sets"
    return Table("table-2-overall", title, values, cells)


def _means(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    scores = runs.groupby(["data", "method"], sort=False)[metric]
    return scores.agg(runs="count", mean="mean", sd="std").reset_index()


def _by_method(name: str, title: str, values: pd.DataFrame) -> Table:
    public = values[~values["data"].isin(STAND_INS)].groupby("method", sort=False)
    overall = public[[name for name in ("mean", "paper") if name in values]].agg(np.average)
    shown = pd.concat([values, overall.reset_index().assign(data="mean")])
    text = [
        _beside(spread(row.mean, row.sd), percent(getattr(row, "paper", np.nan)))
        for row in shown.itertuples()
    ]
    return Table(name, title, values, _wide(shown, text))


def _look_up(table: Mapping[str, Any], columns: Sequence[str], values: pd.DataFrame) -> Any:
    """The published figure for each row of `values`, whose first two columns locate it."""
    places = values.iloc[:, :2].to_numpy()
    return np.array([table[a][columns.index(b)] if a in table else np.nan for a, b in places])


def _wide(values: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    """A row a data set, and a column for each value of the second column."""
    rows: dict[str, dict[str, str]] = {}
    for (name, column), cell in zip(values.iloc[:, :2].to_numpy(), text, strict=True):
        rows.setdefault(name, {"data": starred(name)})[column] = cell
    return pd.DataFrame(rows.values())


def _beside(ours: str, theirs: str) -> str:
    return ours if theirs == NONE else f"{ours} ({theirs})"


def _setting(values: Any) -> str:
    return ", ".join(f"{value:g}" for value in values) or NONE
