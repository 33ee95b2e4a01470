"""The critical-difference diagram."""

import pandas as pd
from matplotlib.figure import Figure

from tinyevo.report import style
from tinyevo.report.canvas import axes_for, figure_of, literal
from tinyevo.studies.statistics import critical_difference, friedman, mean_ranks
from tinyevo.studies.tables import p_value


def plot_critical_difference(scores: pd.DataFrame) -> Figure:
    """Mean ranks, with a bar joining methods that Nemenyi's test cannot tell apart."""
    import scikit_posthocs

    n_sets, n_methods = scores.shape
    ranks = mean_ranks(scores)
    names = [style.label(name, limit=200) for name in ranks.index]
    ranks = ranks.reset_index(drop=True)  # Shortened or escaped names could coincide.
    p_values = scikit_posthocs.posthoc_nemenyi_friedman(scores.round(12).to_numpy())
    ax = axes_for(None, 6 + 0.16 * max(map(len, names)), 1.8 + 0.3 * n_methods)
    drawn = scikit_posthocs.critical_difference_diagram(
        ranks,
        p_values,
        ax=ax,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        label_props=literal(),
        elbow_props={"color": style.MUTED},
        text_h_margin=0.2,
    )
    for label in drawn["labels"]:
        method = int(label.get_text())
        label.set(text=f" {names[method]} ({ranks[method]:.2f}) ", color=style.INK)
    reach = critical_difference(n_methods, n_sets)
    ax.plot([1, 1 + reach], [1.2, 1.2], "|-", color=style.INK)
    ax.text(1, 1.45, f"critical difference {reach:.2f}")
    ax.set(xticks=range(1, n_methods + 1), ylim=(None, 2.1))
    overall = f" (Friedman's p-value {p_value(friedman(scores))})" if n_methods > 2 else ""
    ax.set_title(f"Mean rank over {n_sets} data sets{overall}\nA bar joins methods not told apart")
    return figure_of(ax)
