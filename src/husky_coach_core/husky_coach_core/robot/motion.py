"""The motion model that the simulator, the sampled trajectories, the guard and the teachers share."""

import math
from typing import NamedTuple

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Pose, Velocity

State = tuple[float, float, float, float, float]  # x, y, yaw, and the actual v and w
Command = tuple[float, float]


class RobotState(NamedTuple):
    """What a planner knows of the robot's motion."""

    pose: Pose
    velocity: Velocity  # measured
    previous_command: Velocity


class MotionModel(NamedTuple):
    """A drive that ramps towards each command at constant acceleration, and may scale it. All values are floats."""

    acceleration: float  # of the commanded v, before `speed_gain`
    turn_acceleration: float
    speed_gain: float = 1.0
    turn_gain: float = 1.0
    imbalance: float = 0.0  # radians to the left for each metre driven


@kernel(fastmath={"contract"}, forceinline=True)
def compute_cos_sin(angle: float) -> tuple[float, float]:
    """Within 1e-9 of the library's functions, whose calls took most of the time of a roll-out."""
    quarter = (angle - math.tau * np.rint(angle * (1 / math.tau))) / 4
    square, cos, sin = quarter * quarter, 1.0, 1.0
    for order in (10, 8, 6, 4, 2):  # Taylor series
        cos = 1 - cos * square * (1 / (order * (order - 1)))
        sin = 1 - sin * square * (1 / (order * (order + 1)))
    cos, sin = cos * cos - sin * sin * square, 2 * cos * sin * quarter
    return cos * cos - sin * sin, 2 * cos * sin


@kernel(inline="always")
def advance_state(model: MotionModel, state: State, command: Command, dt: float) -> State:
    """The state after following `command` for `dt` seconds. The midpoint rule needs `dt` under about 0.1 s."""
    x, y, yaw, v, w = state
    max_dv, max_dw = model.acceleration * model.speed_gain * dt, model.turn_acceleration * model.turn_gain * dt
    dv = min(max(command[0] * model.speed_gain - v, -max_dv), max_dv)
    dw = min(max(command[1] * model.turn_gain - (w - model.imbalance * v), -max_dw), max_dw) + model.imbalance * dv
    distance, turn = (v + dv / 2) * dt, (w + dw / 2) * dt
    cos, sin = compute_cos_sin(yaw + turn / 2)
    return x + distance * cos, y + distance * sin, yaw + turn, v + dv, w + dw
