"""Braking for the goal, and the turn to its heading."""

import math

from husky_coach_core.common.jit import kernel
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.geometry import STILL, Velocity, wrap_angle
from husky_coach_core.planning.heading_cost import Target
from husky_coach_core.planning.trajectories import ARRIVAL_FRACTION

BRAKING_FRACTION = 0.8  # of the acceleration limits
REST_SPEED = 0.05  # m/s and rad/s
MIN_APPROACH_SPEED = 0.08  # m/s and rad/s


def is_at_rest(velocity: Velocity) -> bool:
    return max(abs(velocity.v), abs(velocity.w)) < REST_SPEED


@kernel
def compute_approach_speed(distance: float, acceleration: float, reaction_time: float) -> float:
    """The highest speed from which a robot stops within `distance` after `reaction_time`."""
    deceleration = BRAKING_FRACTION * acceleration
    lag = deceleration * reaction_time
    return max(math.sqrt(lag**2 + 2 * deceleration * distance) - lag, MIN_APPROACH_SPEED)


class FinalApproach:
    """It aims well inside the tolerances, because a skid-steer robot drifts while it turns."""

    def __init__(self) -> None:
        self._is_in_position = self._is_aligned = False

    def compute_command(self, now: Snapshot, goal: Target, is_stalled: bool) -> Velocity | None:
        """The command once the robot is in position, which is STILL when it is also aligned; before that, None.

        A robot that `is_stalled` cannot improve its pose, so the whole of each tolerance counts.
        """
        (pose, velocity, _), settings, model, period = (
            now.state,
            now.settings,
            now.generator.model,
            now.generator.period,
        )
        offset = pose.to_local(goal.position)
        braking_distance = velocity.v * (abs(velocity.v) / (2 * model.acceleration) + period / 2)
        rest_error = math.hypot(offset.x - braking_distance, offset.y)
        fraction = 1.0 if self._is_in_position or is_stalled else ARRIVAL_FRACTION + 0.1
        self._is_in_position = rest_error <= fraction * settings.goal_tolerance
        if not self._is_in_position:
            return None
        error = 0.0 if goal.yaw is None else wrap_angle(goal.yaw - pose.yaw)
        self._is_aligned = abs(error) <= settings.heading_tolerance * (1.0 if self._is_aligned or is_stalled else 0.5)
        if self._is_aligned:
            return STILL
        turn_rate = compute_approach_speed(abs(error), model.turn_acceleration, 2 * period + 0.1)
        return Velocity(0.0, math.copysign(turn_rate, error))
