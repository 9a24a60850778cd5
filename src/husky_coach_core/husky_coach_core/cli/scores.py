"""Prints the scores of an evaluation."""

import textwrap
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from husky_coach_core.evaluation.scores import TITLES, Scores, format_metric

if TYPE_CHECKING:
    from husky_coach_core.evaluation.setup import EvaluationSetup
    from husky_coach_core.evaluation.summary import Summary


def print_scores(scores: Scores, title: str) -> None:
    """Print a table of the metrics, with their intervals."""
    table = Table("", Column("Mean", justify="right"), Column("95% interval", justify="right"), box=box.SIMPLE_HEAD)
    for metric, name in TITLES.items():
        if (value := getattr(scores, metric)) is not None:
            interval = " to ".join(format_metric(metric, end) for end in scores.intervals[metric] or ())
            table.add_row(name, format_metric(metric, value), interval)
        if metric == "collision_rate" and scores.person_collision_rate:
            table.add_row("  with people", f"{scores.person_collision_rate:.1%}")
        if metric == "timeout_rate" and scores.aborted_rate:
            table.add_row("  aborted by the planner", f"{scores.aborted_rate:.1%}")
    if scores.success_seconds is not None:
        table.add_row("Seconds of a success", f"{scores.success_seconds:.1f}")
    if scores.min_clearance is not None:
        table.add_row("Minimum clearance, m", f"{scores.min_clearance:.3f}")
    table.add_row("Near steps", f"{scores.near_rate:.1%}")
    if scores.meetings:
        table.add_row("Kept right", f"{scores.kept_right} of {scores.meetings}")
    print(f"{title}, {scores.episodes} episodes")
    Console().print(table)


def print_summary(summary: "Summary", setup: "EvaluationSetup", title: str) -> None:
    """Print the scores, followed by the conditions that they depend on."""
    print_scores(summary.scores, title)
    lines = [describe_driver(setup)]
    if summary.barn_score is not None:
        lines.insert(0, f"BARN's metric: {summary.barn_score:.3f}, of at most 0.5.")
    if summary.coverage is not None:
        lines.append(f"Episodes are sampled from {summary.coverage:.0%} of the floor that the robot fits through.")
    if names := summary.unreachable_episodes:
        lines.append(f"Not scored, because they have no route for this robot ({len(names)}): {', '.join(names)}.")
    if setup.missing_reward:
        lines.append(f"The return is left out, because the reward '{setup.missing_reward}' is not installed.")
    print("\n".join(textwrap.fill(line, 120) for line in lines))


def describe_driver(setup: "EvaluationSetup", *, has_path: bool = False) -> str:
    """Return sentences that state the controller, its speed limit and the policy's training steps."""
    from husky_coach_core.control.speed_limits import SpeedLimits

    text = "The bare policy drove, without the planner and the guard."
    if settings := setup.settings:
        speed = SpeedLimits.from_settings(setup.task.robot, settings).speed
        path = "with a global path" if has_path or setup.global_path else "with no prior map"
        text = f"The LocalPlanner drove {path}, at a speed cap of {settings.speed_cap:g} and up to {speed:g} m/s."
    return text if setup.policy_steps is None else f"{text} The policy had {setup.policy_steps:,} training steps."
