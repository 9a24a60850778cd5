"""The thesis's reward: equations 3.10 to 3.16 with table 3.1."""

import math
from collections.abc import Callable

import numpy as np

from husky_coach_core.geometry import bearing
from husky_coach_core.task.rewards import Reward, Term, is_collision, is_success
from husky_coach_core.task.step import Outcome, Step

A, B, D = 5.0, 6.0, 0.5
DANGER_ZONES = (((0.75, 0.4), -4.0), ((1.27, 0.97), -2.0))  # half-extents around the base, innermost first


def compute_goal_term(step: Step) -> float:
    """Equation 3.11."""
    speed = step.after.velocity.v / step.robot.max_speed
    return speed * math.cos(_compute_goal_bearing(step)) + A * (step.progress > 0) - B


def compute_danger_term(step: Step) -> float:
    """Equation 3.12."""
    x, y = np.abs(step.after.points.T, order="C")
    return next(
        (
            penalty
            for (half_length, half_width), penalty in DANGER_ZONES
            if ((x < half_length) & (y < half_width)).any()
        ),
        0.0,
    )


def compute_turning_term(step: Step) -> float:
    """Equations 3.13 and 3.14."""
    now, before = step.after.velocity.w, step.before.velocity.w
    effort = max(2 * abs(now), abs(now - before)) / (2 * step.robot.max_turn_rate)
    return -2 * effort * (effort > D)


def compute_field_of_view_term(step: Step) -> float:
    """Equation 3.15."""
    angle = _compute_goal_bearing(step)
    return (3 * math.cos(angle) - 5) * (abs(angle) > math.radians(120))


def _compute_goal_bearing(step: Step) -> float:
    return bearing(step.after.pose.to_local(step.goal))


def _unless_terminal(measure: Callable[[Step], float]) -> Callable[[Step], float]:
    """Equation 3.10: success and collision replace the navigation reward."""
    return lambda step: 0.0 if step.outcome in (Outcome.SUCCESS, Outcome.COLLISION) else measure(step)


THESIS: Reward = {
    "goal": Term(2.0, _unless_terminal(compute_goal_term)),
    "danger": Term(0.75, _unless_terminal(compute_danger_term)),
    "turning": Term(2.0, _unless_terminal(compute_turning_term)),
    "field_of_view": Term(0.75, _unless_terminal(compute_field_of_view_term)),
    "success": Term(100.0, is_success),
    "collision": Term(-200.0, is_collision),
}
