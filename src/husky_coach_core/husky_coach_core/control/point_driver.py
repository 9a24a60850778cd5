"""Runs a `LocalPlanner` for callers that have only points in `base_link`, and no scans or poses."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import Lidar, RobotConfig
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.geometry import STILL, Floats, Pose, Velocity
from husky_coach_core.policy.end_to_end import to_finite_pair, to_finite_points
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.robot.motion import MotionModel, advance_state

BEAM_COUNT = 240
EMPTY_RANGE = 25.0  # metres; beyond what the planner maps
VIRTUAL_LIDAR = Lidar(name="points", beams=BEAM_COUNT, field_of_view=math.tau * (1 - 1 / BEAM_COUNT), range_min=0.0)


def use_virtual_lidar(robot: RobotConfig) -> RobotConfig:
    """`robot` with the one lidar that `add_virtual_scan` feeds."""
    return robot.model_copy(update={"lidars": (VIRTUAL_LIDAR,)})


def add_virtual_scan(planner: LocalPlanner, points: Floats, pose: Pose, timestamp: float) -> None:
    """Gives `planner` the nearest of `points` in each direction as a scan. Directions without points count as free."""
    points = points[(abs(points) > planner.robot.half_size).any(axis=1)]
    beams = ((np.arctan2(points[:, 1], points[:, 0]) / math.tau + 0.5) * BEAM_COUNT).astype(int) % BEAM_COUNT
    ranges = np.full(BEAM_COUNT, EMPTY_RANGE)
    np.minimum.at(ranges, beams, np.hypot(*points.T))
    planner.add_scan(0, ranges, pose, timestamp)
    planner.add_points(points, pose, timestamp)  # the scan's filter would take a lone point for dust


class PointDriver:
    """The pose is integrated from the velocities. `Policy` documents the two methods."""

    def __init__(self, file: PolicyFile) -> None:
        self._file = file
        self._is_reset_due, self._velocity = True, STILL

    @cached_property
    def _planner(self) -> LocalPlanner:
        return LocalPlanner.load(self._file, use_virtual_lidar(RobotConfig(**self._file.robot)))

    def reset(self, *, new_robot: bool = False) -> None:
        self._is_reset_due = True

    def act(
        self, points: ArrayLike, goal: ArrayLike, velocity: ArrayLike, applied: ArrayLike | None = None
    ) -> tuple[float, float]:
        cloud, local_goal = to_finite_points(points).astype(np.float64), to_finite_pair("goal", goal)
        measured, planner = Velocity(*to_finite_pair("velocity", velocity).tolist()), self._planner
        previous_command = None if applied is None else Velocity(*to_finite_pair("applied", applied).tolist())
        if self._is_reset_due:
            planner.reset()
            self._pose, self._time, self._is_reset_due = Pose(0.0, 0.0, 0.0), 0.0, False
        else:
            state, period = (self._pose.x, self._pose.y, self._pose.yaw, *self._velocity), planner.robot.period
            self._pose = Pose(*advance_state(MotionModel(math.inf, math.inf), state, (*measured,), period)[:3])
            self._time += period
        self._velocity, planner.previous_command = measured, previous_command or planner.previous_command
        add_virtual_scan(planner, cloud, self._pose, self._time)
        return planner.compute_velocity_command(self._pose, measured, self._pose.to_outer(local_goal), self._time)
