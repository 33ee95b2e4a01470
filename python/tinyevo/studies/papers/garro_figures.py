"""Garro et al.'s figures. Each takes DE's runs, with a column that holds each run's Model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tinyevo.report import style
from tinyevo.report.canvas import Picture
from tinyevo.report.diagram.scene import network_scene
from tinyevo.report.drawing import PIXELS_PER_INCH, draw_network
from tinyevo.studies.papers import published
from tinyevo.studies.papers.garro_tables import starred
from tinyevo.studies.papers.panels import add_legend, panels


def error_curves(designed: pd.DataFrame) -> Figure:
    groups = _by_data_set(designed)
    figure, axes = panels(list(map(starred, groups)), 5, "generation", "best fitness (F2), %")
    for ax, group in zip(axes, groups.values(), strict=True):
        generations = group["model"].iloc[0].history["generation"]
        curves = 100 * np.array([model.history["best_fitness"] for model in group["model"]])
        ax.plot(generations, curves.T, color=style.SKY, linewidth=0.6)[0].set_label("one run")
        ax.plot(generations, curves.mean(axis=0), color=style.INK, label="mean")
    add_legend(figure)
    return figure


def run_scores(designed: pd.DataFrame) -> Figure:
    groups = _by_data_set(designed)
    figure, axes = panels(list(map(starred, groups)), 5, "run", "%")
    for ax, (name, group) in zip(axes, groups.items(), strict=True):
        runs, scores = group["repeat"] + 1, 100 * group["weighted_recognition"]
        ax.plot(runs, 100 * group["accuracy"], ".", color=style.WIRE, label="test accuracy")
        ax.plot(runs, scores, "o", color=style.BLUE, markersize=4, label="weighted recognition")
        ends = np.array([scores.argmin(), scores.argmax()])
        ax.plot(
            runs.iloc[ends],
            scores.iloc[ends],
            "D",
            color=style.VERMILION,
            label="our worst and best",
        )
        for level in published.GARRO_EXTREMES.get(name, ()):
            ax.axhline(level, color=style.INK, linestyle=":", label="the paper's worst and best")
    add_legend(figure)
    return figure


def best_and_worst(group: pd.DataFrame) -> Figure:
    """The networks of one data set's two extreme runs."""
    scores = group["weighted_recognition"]
    runs = {"best": group.iloc[scores.argmax()], "worst": group.iloc[scores.argmin()]}
    scenes = [network_scene(run["model"].network) for run in runs.values()]
    heights = [scene.height / PIXELS_PER_INCH for scene in scenes]
    width = max(6, *(scene.width / PIXELS_PER_INCH for scene in scenes))
    figure = Picture(figsize=(width, sum(heights) + 1), layout="constrained")
    axes = figure.subplots(2, height_ratios=heights)
    for ax, (which, run) in zip(axes, runs.items(), strict=True):
        draw_network(run["model"].network, ax)
        ax.set_title(
            f"{starred(run['data'])}, {which} run: {run['weighted_recognition']:.2%} weighted, "
            f"{run['accuracy']:.2%} test, {run['size']} parameters"
        )
    return figure


def _by_data_set(designed: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): group for name, group in designed.groupby("data", sort=False)}
