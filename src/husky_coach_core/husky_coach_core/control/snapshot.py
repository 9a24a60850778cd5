"""Everything that one decision is based on."""

import math
from typing import NamedTuple

import numpy as np

from husky_coach_core.config import PlannerSettings
from husky_coach_core.control.speed_limits import SpeedLimits
from husky_coach_core.geometry import Floats, Point, Pose, Velocity
from husky_coach_core.planning.trajectories import TrajectoryGenerator
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.robot.motion import RobotState
from husky_coach_core.robot.sweep import select_points
from husky_coach_core.safety.guard import CREEP_SPEED, SLOWDOWNS, Guard, GuardResult
from husky_coach_core.sensing.grid import Surroundings

REVERSE_DISTANCE = 0.6  # metres of observed ground behind the robot, for reversing to be planned
SHADOW_GAP = 0.12  # metres from the footprint within which dark ground is left to the guard


class Snapshot(NamedTuple):
    """The robot and its surroundings at one moment, with the settings that apply."""

    pose: Pose
    velocity: Velocity
    previous_command: Velocity
    timestamp: float
    surroundings: Surroundings
    tracks: Floats  # rows of x, y, vx, vy and the seconds spent standing, in the odometry frame
    local_tracks: Floats  # the first four columns in base_link
    footprint: Footprint
    settings: PlannerSettings
    limits: SpeedLimits
    guard: Guard
    generator: TrajectoryGenerator

    @property
    def state(self) -> RobotState:
        return RobotState(self.pose, self.velocity, self.previous_command)

    def select_command(self, commands: Floats) -> GuardResult:
        """The first of `commands` that the guard allows."""
        return self.guard.select_command(commands, self.surroundings, self.local_tracks, self.state)

    def filter_command(self, command: Velocity) -> GuardResult:
        """`command` within the speed limits, and slowed until the guard allows it."""
        return self.select_command(SLOWDOWNS * self.limits.scale_command(command))

    def get_dark_obstacles(self, target: Point) -> Floats:
        """The dark ground to plan round. That beside the footprint or at `target` is mostly a shadow, which moves."""
        if not len(dark := self.surroundings.dark):
            return dark
        edges, radius = self.footprint.edges, self.footprint.circumscribed_radius
        clearances = (self.pose.to_inner(dark) @ edges[:, :2].T - edges[:, 2]).max(axis=1)
        is_kept = (clearances > SHADOW_GAP) & (np.hypot(*(dark - target).T) > radius + SHADOW_GAP)
        return np.compress(is_kept, dark, axis=0)

    def get_reverse_speed(self) -> float:
        """The limit, but a creep towards ground that is only remembered, and zero towards ground never seen."""
        surroundings, limit = self.surroundings, self.limits.reverse_speed
        unknown, stale = map(self._measure_space_behind, (surroundings.unknown, surroundings.stale))
        if min(unknown, stale) >= REVERSE_DISTANCE:
            return limit
        distance = min(self._measure_space_behind(surroundings.obstacles) - 0.1, REVERSE_DISTANCE)
        return 0.0 if unknown < distance else min(limit, CREEP_SPEED) if stale < distance else limit

    def _measure_space_behind(self, points: Floats) -> float:
        """How far the robot can reverse straight before it comes near one of `points`."""
        x, y = select_points(points, self.pose, self.footprint.circumscribed_radius + REVERSE_DISTANCE + 0.1)
        if not len(x):
            return math.inf
        rear, right, _, left = self.footprint.bounds
        return float(rear - x[(x < 0) & (right - 0.03 < y) & (y < left + 0.03)].max(initial=-math.inf))
