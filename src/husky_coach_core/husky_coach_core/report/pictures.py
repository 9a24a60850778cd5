"""The figures of a run, and the comparison of several."""

from collections.abc import Sequence
from pathlib import Path

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import open_atomic
from husky_coach_core.config import RunConfig
from husky_coach_core.control.policy import Policy
from husky_coach_core.evaluation.planner_rollout import run_random_episodes
from husky_coach_core.evaluation.rollout import run_policy_episodes
from husky_coach_core.evaluation.scores import TITLES
from husky_coach_core.report.animation import write_animation
from husky_coach_core.report.budget import has_budget, plot_budget_curves
from husky_coach_core.report.curves import plot_learning_curves
from husky_coach_core.report.figure_files import save_figure
from husky_coach_core.report.routes import plot_routes
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.training.metrics import METRICS_FILE, Row, read_metrics
from husky_coach_core.training.stored_config import read_run_config

ROUTE_COUNT = 12
ANIMATED_EPISODE_COUNT = 4


def draw_run(run: Path) -> list[Path]:
    """Draw the learning curves and the first evaluation episodes, whatever their outcome. Return the files."""
    config, rows = read_run(run)
    curves, routes, animation = run / "curves.png", run / "routes.png", run / "drive.gif"
    save_figure(plot_learning_curves([(_format_label(config), rows)]), curves)
    policy = Policy.load(run)
    results = list(
        run_policy_episodes(simulated_env(config, all_beams=True), policy, [None] * ROUTE_COUNT)
        if policy.is_end_to_end
        else run_random_episodes(config, policy, ROUTE_COUNT)
    )
    save_figure(plot_routes(results), routes)
    with open_atomic(animation) as file:
        write_animation(results[:ANIMATED_EPISODE_COUNT], config, file)
    if has_budget(config):
        save_figure(plot_budget_curves([(config, rows)]), run / "budget.png")
        return [curves, run / "budget.png", routes, animation]
    return [curves, routes, animation]


def draw_comparison(runs: Sequence[Path], path: Path) -> None:
    """Write the learning curves of `runs` to `path`. Runs that differ only in their seed share a curve."""
    labels: dict[str, str] = {}
    curves = []
    for run in runs:
        config, rows = read_run(run)
        label = (
            _format_label(config)
            if _format_label(config) not in labels.values()
            else f"{_format_label(config)} ({run.name})"
        )
        curves.append((labels.setdefault(repr(config.model_dump(exclude={"seed"})), label), rows))
    path.parent.mkdir(parents=True, exist_ok=True)
    save_figure(plot_learning_curves(curves), path)


def read_run(run: Path) -> tuple[RunConfig, list[Row]]:
    """Return the config and the metrics of a run that has been validated at least once."""
    config, rows = read_run_config(run), read_metrics(run)
    if not rows:
        raise InputError(f"{run}: the run has not reached its first validation yet")
    if any({"step", *TITLES} - row.keys() for row in rows):
        raise InputError(f"{run / METRICS_FILE}: not the table that training wrote: columns are missing")
    return config, rows


def _format_label(config: RunConfig) -> str:
    return f"{config.algorithm} on {Path(config.world).stem}"
