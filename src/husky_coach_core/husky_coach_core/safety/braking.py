"""The poses of a robot that follows a command for a moment and then brakes."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.robot.motion import Command, MotionModel, advance_state

MAX_SWEEP = 0.03  # metres that any part of the footprint moves between two poses
MAX_TIME_STEP = 0.025


@kernel
def compute_braking_poses(
    model: MotionModel,
    velocity: Command,
    previous: Command,
    command: Command,
    timing: tuple[float, float],
    radius: float,
) -> NDArray[np.float64]:
    """Rows of x, y, yaw, time and speed, until rest. `timing` holds the times at which `command` begins and ends."""
    top_v = max(abs(velocity[0]), max(abs(previous[0]), abs(command[0])) * model.speed_gain)
    top_w = max(abs(velocity[1]), max(abs(previous[1]), abs(command[1])) * model.turn_gain)
    top_w += top_v * abs(model.imbalance)
    dt = min(MAX_SWEEP / (top_v + radius * top_w + 1e-9), MAX_TIME_STEP)
    braking_time = max(top_v / model.acceleration / model.speed_gain, top_w / model.turn_acceleration / model.turn_gain)
    poses = np.empty((math.ceil((timing[1] + braking_time) / dt) + 4, 5))
    state, time = (0.0, 0.0, 0.0, velocity[0], velocity[1]), 0.0
    for index in range(len(poses)):
        target = previous if time < timing[0] else command if time < timing[1] else (0.0, 0.0)
        end = min(time + dt, timing[0] if time < timing[0] else timing[1] if time < timing[1] else math.inf)
        state, time = advance_state(model, state, target, end - time), end
        poses[index, 0], poses[index, 1], poses[index, 2], poses[index, 3] = state[0], state[1], state[2], time
        poses[index, 4] = abs(state[3])
        if time >= timing[1] and state[3] == 0 and state[4] == 0:
            return poses[: index + 1]
    return poses
