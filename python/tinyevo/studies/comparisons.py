"""The tables that compare a study's methods. Each setting of a grid counts as a method."""

from itertools import combinations

import pandas as pd

from tinyevo.studies import statistics
from tinyevo.studies.runs import RunKey
from tinyevo.studies.store import Results
from tinyevo.studies.tables import Table, figure, interval, p_value, percent, spread

_KEY = list(RunKey._fields)


def labelled(runs: pd.DataFrame) -> pd.DataFrame:
    """With each run's setting written into its method's name."""
    names = [f"{m} ({s})" if s else m for m, s in zip(runs["method"], runs["setting"], strict=True)]
    return runs.assign(method=names)


def overlap(runs: pd.DataFrame) -> float:
    """Test rows for each training row."""
    return float(runs["n_test"].astype(float).mean() / runs["n_train"].astype(float).mean())


def means(runs: pd.DataFrame, metric: str) -> Table:
    beside = "balanced_accuracy" if metric == "accuracy" else "accuracy"
    rows = []
    for (data, method), group in runs.groupby(["data", "method"], sort=False):
        good = group[group["status"] == "ok"]
        mean, low, high, _ = statistics.corrected_mean(good[metric], overlap(good))
        rows.append(
            {"data": data, "method": method, "runs": len(good), "failed": len(group) - len(good)}
            | {metric: mean, "sd": good[metric].std(), "low": max(low, 0), "high": min(high, 1)}
            | dict(good[[beside, "size", "evaluations", "seconds"]].astype(float).mean())
        )
    values = pd.DataFrame(rows)
    cells = values[["data", "method", "runs"] + ["failed"] * bool(values["failed"].any())].copy()
    cells[_spoken(metric)] = list(map(spread, values[metric], values["sd"]))
    cells["95% interval"] = list(map(interval, values["low"], values["high"]))
    cells[_spoken(beside)] = values[beside].map(percent)
    cells["size"] = [figure(size, ",.0f") for size in values["size"]]
    cells["seconds"] = [figure(seconds, ".2f") for seconds in values["seconds"]]
    title = "Means in % ± standard deviation; intervals allow for overlapping splits"
    return Table("means", title, values, cells)


def within_data_sets(runs: pd.DataFrame, metric: str) -> Table | None:
    """Pairs of methods, on the splits that both finished. Methods with other splits are no pair."""
    parts = []
    for data, group in runs[runs["status"] == "ok"].groupby("data", sort=False):
        scores = group.pivot(index=["repeat", "fold", "split"], columns="method", values=metric)
        ratios = {name: overlap(part) for name, part in group.groupby("method", sort=False)}
        rows = [
            (data, first, second, len(gaps), *statistics.corrected_mean(gaps, ratios[first]))
            for first, second in combinations(ratios, 2)
            if len(gaps := (scores[first] - scores[second]).dropna()) > 1
        ]
        if rows:
            names = ["data", "first", "second", "splits", "difference", "low", "high", "p"]
            pairs = pd.DataFrame(rows, columns=names)
            parts.append(pairs.assign(p_holm=statistics.holm(pairs["p"])))
    if not parts:
        return None
    values = pd.concat(parts, ignore_index=True)
    cells = values[["data", "first", "second", "splits"]].assign(
        difference=[percent(gap, "+.2f") for gap in values["difference"]],
        **{"95% interval": list(map(interval, values["low"], values["high"]))},
        **_p_cells(values),
    )
    title = "Within each data set: first minus second, in points (corrected resampled t-test)"
    return Table("within-data-sets", title, values, cells)


def mean_scores(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row a data set, and a column for each method that has a score on all of them."""
    scores = runs.pivot_table(metric, "data", "method", sort=False, dropna=False)
    return scores.dropna(how="all").dropna(axis=1)


def ranks(scores: pd.DataFrame) -> Table:
    values = pd.DataFrame({"mean_rank": statistics.mean_ranks(scores), "mean": scores.mean()})
    values = values.sort_values("mean_rank", kind="stable").rename_axis("method").reset_index()
    cells = values[["method"]].assign(
        **{"mean rank": values["mean_rank"].map("{:.2f}".format)}, mean=values["mean"].map(percent)
    )
    title = f"Ranks over {len(scores)} data sets"
    if scores.shape[1] > 2:
        values["friedman_p"] = p = statistics.friedman(scores)
        title += f" (Friedman's test, p-value {p_value(p)})"
    return Table("ranks", title, values, cells)


def across_data_sets(scores: pd.DataFrame) -> Table:
    values = statistics.wilcoxon_pairs(scores)
    cells = values[["first", "second", "wins", "ties", "losses"]].assign(
        difference=[percent(gap, "+.2f") for gap in values["difference"]], **_p_cells(values)
    )
    title = "Across data sets: first minus second, in points (Wilcoxon signed-rank test)"
    return Table("across-data-sets", title, values, cells)


def hypervolumes(results: Results) -> Table:
    """Of test accuracy against size. A method without a front counts as a front of one model.

    Networks that the search itself saw as dominated are left out: a user would not pick them.
    """
    runs = results.table[results.table["size"].notna()]
    has_front = runs["method"].isin(results.fronts["method"])
    columns = [*_KEY, "size", "accuracy"]
    fronts = results.fronts[~results.fronts["dominated"]]
    points = pd.concat([fronts[columns], runs.loc[~has_front, columns]]).astype({"size": float})
    largest = points.groupby("data")["size"].max().to_dict()
    volumes = {
        key: statistics.hypervolume(front["size"], front["accuracy"], largest[key[0]])
        for key, front in points.groupby(_KEY)
    }
    runs = runs.assign(volume=[volumes[key] for key in runs[_KEY].itertuples(index=False)])
    rows = [
        (data, method, *statistics.corrected_mean(group["volume"], overlap(group))[:3])
        for (data, method), group in labelled(runs).groupby(["data", "method"], sort=False)
    ]
    values = pd.DataFrame(rows, columns=["data", "method", "hypervolume", "low", "high"])
    values[["low", "high"]] = values[["low", "high"]].clip(0, 1)
    cells = values[["data", "method"]].assign(
        hypervolume=values["hypervolume"].map(percent),
        **{"95% interval": list(map(interval, values["low"], values["high"]))},
    )
    title = "Hypervolume of test accuracy against log size, in % of the box"
    return Table("hypervolume", title, values, cells)


def _p_cells(values: pd.DataFrame) -> dict[str, pd.Series]:
    return {"p": values["p"].map(p_value), "p (Holm)": values["p_holm"].map(p_value)}


def _spoken(metric: str) -> str:
    return metric.replace("_", " ")
