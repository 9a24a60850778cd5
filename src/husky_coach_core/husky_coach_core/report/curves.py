"""The thesis's four learning curves."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from husky_coach_core.evaluation.scores import TITLES, Interval
from husky_coach_core.report.figure_files import escape_missing_glyphs
from husky_coach_core.training.metrics import Row

PLOTTED_METRICS = ("success_rate", "collision_rate", "mean_return", "mean_steps")


def style_axes(axes: Axes) -> None:
    """Add a light grid, and remove the top and right spines."""
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def plot_learning_curves(
    runs: Sequence[tuple[str, list[Row]]],
    compute_band: Callable[[str, list[float]], Interval] = lambda metric, seeds: (min(seeds), max(seeds)),
) -> Figure:
    """Plot the mean of the runs with each label, by default in a band from their minimum to their maximum."""
    by_label: defaultdict[str, defaultdict[float, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for label, rows in runs:
        for row in rows:
            by_label[label][row["step"]].append(row)
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    for axes, metric in zip(figure.subplots(2, 2, sharex=True).flat, PLOTTED_METRICS, strict=True):
        for by_step in by_label.values():
            steps = sorted(by_step)
            values = [[row[metric] for row in by_step[step]] for step in steps]
            (line,) = axes.plot(steps, [np.mean(seeds) for seeds in values], marker="o", markersize=3, clip_on=False)
            lows, highs = zip(*(compute_band(metric, seeds) for seeds in values), strict=True)
            axes.fill_between(steps, lows, highs, color=line.get_color(), alpha=0.2, lw=0)
        axes.set(title=TITLES[metric], xlim=(0, None))
        style_axes(axes)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if metric.endswith("_rate"):
            axes.set_ylim(0, 1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("Training steps. Scores are from validation episodes, with no exploration noise.", size="medium")
    labels = list(map(escape_missing_glyphs, by_label))
    legend = figure.legend(figure.axes[0].lines, labels, loc="outside upper center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # labels hold users' file names
    return figure
