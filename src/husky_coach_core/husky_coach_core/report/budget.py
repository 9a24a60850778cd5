"""The constraint's cost and Lagrange multiplier over a run."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from husky_coach_core.config import RunConfig
from husky_coach_core.report.curves import style_axes
from husky_coach_core.training.metrics import Row

TOLERANCE = 1.2
LATE_FRACTION = 0.7  # of the run, after which the cost is measured
MIN_MEASURED_STEPS = 2000  # about 30 episodes
PANELS = {
    "cost/near": "Near steps in training, and the budget",
    "learner/expected_cost": "The cost critic's forecast of them",
    "learner/multiplier": "Lagrange multiplier",
}


def has_budget(config: RunConfig) -> bool:
    """Return whether the run trains under a cost constraint."""
    return config.learner.get("budget") is not None


def format_budget_summary(config: RunConfig, rows: list[Row]) -> str:
    """Return a sentence that says whether a finished run kept its budget, or that it was too short to tell."""
    budget, warmup = config.learner["budget"], config.learner.get("dual_warmup", 0)
    first_step = max(LATE_FRACTION * config.steps, warmup)
    if config.steps - first_step < MIN_MEASURED_STEPS:
        required_steps = max(math.ceil(MIN_MEASURED_STEPS / (1 - LATE_FRACTION)), warmup + MIN_MEASURED_STEPS)
        return f"The run is too short to judge its budget of {100 * budget:g}%: that takes {required_steps:,} steps."
    # A row holds the mean since the previous row, so it counts by its steps after `first_step`.
    step_counts = np.diff([first_step, *(max(row["step"], first_step) for row in rows)])
    cost = np.average([row["cost/near"] for row in rows], weights=step_counts)
    comparison = "within" if cost <= budget else "near" if cost <= TOLERANCE * budget else "OVER"
    return f"Late in training, {cost:.1%} of steps were near an obstacle: {comparison} the budget of {100 * budget:g}%."


def plot_budget_curves(runs: Sequence[tuple[RunConfig, list[Row]]]) -> Figure:
    """Plot a line for each run, with a colour for each budget."""
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharex=True)
    budgets = sorted({config.learner["budget"] for config, _ in runs}, reverse=True)
    for axes, (name, title) in zip(panels, PANELS.items(), strict=True):
        for config, rows in runs:
            logged_rows, colour = [row for row in rows if name in row], f"C{budgets.index(config.learner['budget'])}"
            axes.plot(
                [row["step"] for row in logged_rows], [row[name] for row in logged_rows], ".-", color=colour, lw=1
            )
        style_axes(axes)
        axes.set(title=title, xlabel="Training steps", xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    for axes in panels[:2]:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, min(axes.get_ylim()[1], max(0.15, 2 * budgets[0])))  # the first steps are far worse
    lines = [panels[0].axhline(budget, color=f"C{index}", ls="--") for index, budget in enumerate(budgets)]
    figure.legend(lines, [f"budget {100 * b:g}%" for b in budgets], loc="outside upper center", ncols=6, frameon=False)
    return figure
