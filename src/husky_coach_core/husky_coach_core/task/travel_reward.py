"""The reward `travel-time`, in seconds. It needs a cost-to-go, so only environments that have one can compute it."""

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.jit import kernel
from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.task.norms import violates_norm

TRAVEL_TIME = "travel-time"
WEIGHTS = {
    "progress": 1.0,  # the drop in cost-to-go
    "time": -1.0,
    "nearness": -0.15,  # seconds of motion within NEARNESS_RANGE of the map, by how near
    "close_call": -2.0,  # the same within CLOSE_CALL_RANGE
    "intrusion": -4.0,  # metres driven within PERSONAL_SPACE of a person, by how near
    "command_change": -0.02,  # in fractions of the speed limits
    "norm": -0.5,  # seconds on the wrong side of someone
    "collision": -50.0,
}
NEARNESS_RANGE, CLOSE_CALL_RANGE, PERSONAL_SPACE = 0.3, 0.06, 0.4  # metres

Pair = tuple[float, float]


def get_weights(task: TaskConfig) -> Floats:
    """The weights in the order of `measure_step`, with the task's `reward_weights` applied."""
    if unknown := task.reward_weights.keys() - WEIGHTS.keys():
        raise InputError(f"reward '{TRAVEL_TIME}' has no term '{min(unknown)}': its terms are {', '.join(WEIGHTS)}")
    return np.array(list((WEIGHTS | task.reward_weights).values()))


@kernel
def measure_step(
    progress: float,
    velocity: Pair,
    command_change: Pair,
    clearances: Pair,
    people: Floats,
    goal_distance: float,
    constants: tuple[float, float, float, float],
) -> tuple[float, ...]:
    """The terms of WEIGHTS for one step, unweighted.

    `clearances` are the least to the map and to a person, and `people` are rows of x, y, vx and vy in `base_link`.
    `constants` are the two speed limits, the control period and the sign of the side to keep to.
    """
    (max_v, max_w, period, side_sign), (map_clearance, person_clearance) = constants, clearances
    motion_time, is_on_wrong_side = period * max(abs(velocity[0]) / max_v, abs(velocity[1]) / max_w), False
    for x, y, vx, vy in people:
        is_on_wrong_side |= violates_norm((x, y, vx, vy), velocity[0], goal_distance, side_sign)
    return (
        progress,
        period,
        motion_time * max(1 - map_clearance / NEARNESS_RANGE, 0.0) ** 2,
        motion_time * max(1 - map_clearance / CLOSE_CALL_RANGE, 0.0),
        period * (abs(velocity[0]) + abs(velocity[1]) / 2) * max(1 - person_clearance / PERSONAL_SPACE, 0.0) ** 2,
        abs(command_change[0]) / max_v + abs(command_change[1]) / max_w,
        period * is_on_wrong_side,
        1.0 * (min(map_clearance, person_clearance) == 0),
    )
