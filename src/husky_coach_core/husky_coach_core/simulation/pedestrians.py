"""The pedestrians of an episode: their state, their legs and their contact with the robot."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Floats, Pose, Velocity, wrap_angle
from husky_coach_core.robot.footprint import Footprint, compute_distance
from husky_coach_core.simulation.pedestrian_motion import advance_pedestrians
from husky_coach_core.world.collision import transform_corners
from husky_coach_core.world.episodes import Episode, Pedestrian
from husky_coach_core.world.grid import Triple

CONTACT_CHECK_COUNT = 10  # in each period
# These three are fractions of the body's radius: 0.06, 0.1 and 0.16 m for the default of 0.25 m.
LEG_RADIUS, LEG_OFFSET, LEG_SWING = 0.24, 0.4, 0.64
FULL_SWING_SPEED = 1.0  # m/s
GAIT_FREQUENCY = 0.9  # strides of each leg per second


class Crowd:
    """`people` has a row of x, y, vx and vy for each pedestrian. Each `step` makes a new array."""

    def __init__(self, episode: Episode, robot: RobotConfig) -> None:
        assert episode.world is not None, "pedestrians need a world"
        pedestrians, self._robot, self._corners = episode.pedestrians, robot, Footprint.from_robot(robot).corners
        self._radius, self._has_legs = pedestrians[0].radius, pedestrians[0].has_legs
        self._map = episode.world.cells_to_obstacle, episode.world.placement
        people, waypoints, counts, parameters = pack_pedestrians(pedestrians)
        self.people = self._previous = people
        self._plans = self.people.copy(), waypoints, counts, parameters
        self._headings = np.arctan2(*(waypoints[np.arange(len(counts)), counts - 1] - waypoints[:, 0]).T[::-1])
        self._time = 0.0

    def step(self, pose: Pose, velocity: Velocity) -> None:
        """Advance one control period, given the robot's pose and velocity at its start."""
        x, y, yaw = self._start_pose = float(pose.x), float(pose.y), float(pose.yaw)
        self._previous, self.people = self.people, self.people.copy()
        state = np.array([x, y, velocity.v * math.cos(yaw), velocity.v * math.sin(yaw)])
        robot = state, transform_corners(self._corners, self._start_pose, 1.0), self._robot.length / 2
        advance_pedestrians(self.people, self._plans, self._map, robot, self._radius, (self._time, self._robot.period))
        vx, vy = self.people[:, 2:].T
        self._headings = np.where((vx != 0) | (vy != 0), np.arctan2(vy, vx), self._headings)
        self._time += self._robot.period

    def compute_clearance(self, pose: Pose) -> float:
        """The minimum distance from the footprint to a body during the last `step`, which ended at `pose`."""
        x, y, yaw = self._start_pose
        motion = pose.x - x, pose.y - y, wrap_angle(pose.yaw - yaw)
        distance = compute_min_distance(self._previous, self.people, self._start_pose, motion, self._corners)
        return max(distance - self._radius, 0.0)

    def get_visible_discs(self, age: float = 0.0) -> tuple[Floats, float]:
        """The (N, 2) centres and the radius of what lidars saw `age` seconds ago: legs, or else bodies."""
        centres = self.people[:, :2] - age * self.people[:, 2:]
        if not self._has_legs:
            return centres, self._radius
        phases = math.tau * GAIT_FREQUENCY * (self._time - age) + np.arange(len(centres))
        swings = LEG_SWING * np.minimum(np.hypot(*self.people[:, 2:].T) / FULL_SWING_SPEED, 1) * np.sin(phases)
        offsets = self._radius * (swings + 1j * LEG_OFFSET) * np.exp(1j * self._headings)
        left_legs = np.column_stack([offsets.real, offsets.imag])
        return np.vstack([centres + left_legs, centres - left_legs]), LEG_RADIUS * self._radius


def pack_pedestrians(pedestrians: Sequence[Pedestrian]) -> tuple[Floats, Floats, NDArray[np.int64], Floats]:
    """The first `people` of `advance_pedestrians`, and its padded waypoints, their counts and its parameters."""
    counts = np.array([len(pedestrian.waypoints) for pedestrian in pedestrians])
    waypoints = np.zeros((len(pedestrians), counts.max(), 2))
    for row, pedestrian in zip(waypoints, pedestrians, strict=True):
        row[: len(pedestrian.waypoints)] = pedestrian.waypoints
    parameters = np.array([(p.speed, p.start_time, p.gives_way, p.yield_delay) for p in pedestrians], float)
    return np.column_stack([waypoints[:, 0], np.zeros((len(pedestrians), 2))]), waypoints, counts, parameters


@kernel
def compute_min_distance(before: Floats, after: Floats, pose: Triple, motion: Triple, corners: Floats) -> float:
    """The least distance between people who walk from `before` to `after` and a footprint that moves by `motion`."""
    distance = math.inf
    for check in range(1, CONTACT_CHECK_COUNT + 1):
        fraction = check / CONTACT_CHECK_COUNT
        current = pose[0] + fraction * motion[0], pose[1] + fraction * motion[1], pose[2] + fraction * motion[2]
        polygon = transform_corners(corners, current, 1.0)
        for index in range(len(before)):
            x = before[index, 0] + fraction * (after[index, 0] - before[index, 0])
            y = before[index, 1] + fraction * (after[index, 1] - before[index, 1])
            distance = min(distance, compute_distance(polygon, x, y))
    return distance
