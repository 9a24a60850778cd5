"""An experiment's plots. Bands and bars are 95% intervals over the seeds."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from husky_coach_core.benchmark.intervals import compute_seed_interval
from husky_coach_core.benchmark.plan import Result
from husky_coach_core.benchmark.tables import group_by_variant
from husky_coach_core.benchmark.training_job import TrainingJob
from husky_coach_core.evaluation.scores import Interval
from husky_coach_core.report.curves import plot_learning_curves, style_axes

Runs = Mapping[str, Sequence[TrainingJob]]


def plot_curves(runs: Runs) -> Figure:
    """The thesis's figure 4.6."""
    return plot_learning_curves(
        [(variant, job.read_validation_rows()) for variant, jobs in runs.items() for job in jobs], _compute_band
    )


def plot_race(runs: Runs) -> Figure:
    """Validation success against steps and against seconds."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    by_steps, by_seconds = figure.subplots(1, 2, sharey=True)
    for variant, jobs in runs.items():
        steps = [int(row["step"]) for row in jobs[0].read_validation_rows()]
        seconds = [np.mean([job.read_training_time(step) for job in jobs]) for step in steps]
        success = np.array([[row["success_rate"] for row in job.read_validation_rows()] for job in jobs]).T
        lows, highs = zip(*(compute_seed_interval(seeds, highest=1) for seeds in success), strict=True)
        for axes, spent in ((by_steps, steps), (by_seconds, seconds)):
            (line,) = axes.plot(spent, success.mean(axis=1), marker="o", markersize=3, label=variant, clip_on=False)
            axes.fill_between(spent, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
    for axes, label in ((by_steps, "Training steps"), (by_seconds, "Seconds of training, on one core")):
        style_axes(axes)
        axes.set(xscale="log", xlabel=label, ylim=(0, 1))
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if axes is by_steps else "{x:g}")
    by_steps.set_ylabel("Success on validation episodes")
    by_steps.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(by_steps.lines, list(runs), loc="outside upper center", ncols=5, frameon=False)
    return figure


def plot_scores(results: Sequence[Result]) -> Figure:
    """A panel for each trial: each seed's success, and the mean with its interval."""
    scored = [result for result in results if "success_rate" in result.metrics]
    trials = {result.trial: group_by_variant(scored, result.trial) for result in scored}
    heights = [len(variants) + 2 for variants in trials.values()]
    figure = Figure(figsize=(8, 0.5 + 0.3 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(trials), squeeze=False, height_ratios=[height - 1.5 for height in heights]).flat
    for axes, (trial, variants) in zip(panels, trials.items(), strict=True):
        for row, seeds in enumerate(variants.values()):
            success = [metrics["success_rate"] for metrics in seeds]
            axes.hlines(row, *compute_seed_interval(success, highest=1), color="C0", alpha=0.3, lw=6)
            axes.plot(success, [row] * len(success), "|", color="black", clip_on=False)
            axes.plot(np.mean(success), row, "o", color="C0", clip_on=False)
        style_axes(axes)
        axes.set_title(f"Success on {trial}", loc="left", size="medium")
        axes.set(xlim=(max(axes.get_xlim()[0], 0), 1), ylim=(len(variants) - 0.5, -0.5))
        axes.set_yticks(range(len(variants)), list(variants))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("Ticks are seeds. The dot is their mean, and the bar its 95% interval.", size="medium")
    return figure


def _compute_band(metric: str, values: Sequence[float]) -> Interval:
    if metric.endswith("_rate"):
        return compute_seed_interval(values, highest=1)
    return compute_seed_interval(values, lowest=-math.inf if metric == "mean_return" else 0)
