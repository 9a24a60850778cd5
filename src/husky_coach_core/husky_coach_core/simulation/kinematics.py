"""Integrates the motion model on a map, and stops at the first contact."""

import math

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.robot.motion import Command, MotionModel, State, advance_state
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.grid import Field, Triple

MAX_SUBSTEP = 0.005  # metres that any part of the footprint moves in one integration step
MAX_CLEARANCE = 0.5  # metres; larger clearances are reported as this


def sample_drive(
    robot: RobotConfig, config: SimulationConfig, drivetrain: Drivetrain, rng: np.random.Generator
) -> tuple[MotionModel, float]:
    """One episode's motion model and command delay: those of `drivetrain`, with the errors that all robots have."""
    v_gain, w_gain = (1 + config.speed_error * rng.uniform(-1, 1, 2)).tolist()
    model = drivetrain.get_motion_model(robot)
    model = model._replace(speed_gain=v_gain * model.speed_gain, turn_gain=w_gain * model.turn_gain)
    delay = rng.uniform(0, config.max_delay) if config.fixed_delay is None else config.fixed_delay
    return model, drivetrain.delay + delay


@kernel
def integrate_motion(
    world: tuple[Field, Triple],
    footprint: tuple[Floats, float],
    model: MotionModel,
    state: State,
    command: Command,
    duration: float,
    clearance: float,
) -> tuple[State, float, float]:
    """Follow `command` for `duration` seconds from `state`, where the footprint has `clearance`.

    `footprint` is its corners and circumscribed radius. Returns the final state, the clearance there, and the minimum
    clearance that was measured. It is measured whenever the motion may have used up half of it, and at the end.
    """
    (field, grid), (corners, radius) = world, footprint
    max_v = max(abs(state[3]), abs(command[0]) * model.speed_gain)
    max_w = max(abs(state[4]), abs(command[1]) * model.turn_gain) + 2 * max_v * abs(model.imbalance)
    substep_count = max(1, math.ceil((max_v + radius * max_w) * duration / MAX_SUBSTEP))
    min_clearance, displacement = math.inf, 0.0
    for substep in range(substep_count):
        previous, state = state, advance_state(model, state, command, duration / substep_count)
        dx, dy = state[0] - previous[0], state[1] - previous[1]
        displacement += math.sqrt(dx * dx + dy * dy) + radius * abs(state[2] - previous[2])
        if displacement >= clearance / 2 or substep == substep_count - 1:
            limit = min(clearance + displacement + MAX_SUBSTEP, MAX_CLEARANCE)
            clearance, displacement = compute_map_clearance(field, grid, state[:3], corners, limit), 0.0
            min_clearance = min(min_clearance, clearance)
            if clearance == 0:
                break
    return state, clearance, min_clearance
