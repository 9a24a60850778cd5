"""A braking check against the points of one observation, for teachers and baselines that have no grid."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.robot.footprint import Edges, Footprint
from husky_coach_core.robot.motion import MotionModel
from husky_coach_core.robot.sweep import compute_clearances, select_points
from husky_coach_core.safety.braking import compute_braking_poses
from husky_coach_core.sensing.scan import Points

Pair = tuple[float, float]
RANGE_NOISE = 0.01
DRIFT = 0.004  # metres by which noise in the measured velocity moves a robot at rest


class BrakingModel:
    """The robot keeps to `previous` for `delay`, follows the command for `hold`, and then brakes to rest.

    Each of `gains` is one hypothesis of how its actual (v, w) compare with the commanded ones.
    """

    def __init__(self, robot: RobotConfig, delay: float, hold: float, gains: tuple[Pair, ...] = ((1.0, 1.0),)) -> None:
        footprint = Footprint.from_robot(robot)
        self._shape, self._timing = (footprint.edges, footprint.circumscribed_radius), (float(delay), delay + hold)
        self._models = tuple(Drivetrain(*pair).get_motion_model(robot) for pair in gains)

    def find_safe_command(
        self, points: Points, velocity: Velocity, previous: Velocity, commands: NDArray[np.float64], margin: float
    ) -> tuple[int, bool]:
        """Return the index of the first of (N, 2) `commands` that keeps `margin`, and True; else the best and False.

        So that a robot already inside the margin can leave, the margin then shrinks, by half at most, and a point
        nearer still only has to come no nearer.
        """
        motion = (float(velocity[0]), float(velocity[1])), (float(previous[0]), float(previous[1])), self._timing
        return _find_safe_command(points, motion, commands, margin, self._models, self._shape)


@kernel
def _find_safe_command(
    points: Points,
    motion: tuple[Pair, Pair, Pair],
    commands: NDArray[np.float64],
    margin: float,
    models: tuple[MotionModel, ...],
    shape: tuple[Edges, float],
) -> tuple[int, bool]:
    (velocity, previous, timing), (edges, radius) = motion, shape
    speed = max(abs(velocity[0]), abs(previous[0]), np.abs(commands[:, 0]).max()) * models[0].speed_gain
    near = select_points(
        points, (0.0, 0.0, 0.0), speed * (timing[1] + speed / models[0].acceleration) + radius + margin
    )
    required, scratch = np.empty(near.shape[1], np.float32), np.empty(near.shape[1], np.float32)
    margin = min(margin, max(compute_clearances(edges, 0.0, 0.0, 0.0, near, required) - RANGE_NOISE, margin / 2))
    required[:] = np.minimum(required - DRIFT, margin)
    best_index, min_shortfall = 0, math.inf
    for index in range(len(commands)):
        command, shortfall = (commands[index, 0], commands[index, 1]), 0.0
        for model in models:
            for pose in compute_braking_poses(model, velocity, previous, command, timing, radius):
                if compute_clearances(edges, pose[0], pose[1], pose[2], near, scratch) < margin:
                    shortfall = max(shortfall, float((required - scratch).max()))
        if shortfall == 0:
            return index, True
        if shortfall < min_shortfall - 1e-3:
            best_index, min_shortfall = index, shortfall
    return best_index, False
