"""The interface between the task and a robot, simulated or real."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from husky_coach_core.geometry import NOBODY, Floats, Pose, Velocity
from husky_coach_core.sensing.scan import Points, Scan
from husky_coach_core.world.episodes import Episode


class StampedScan(NamedTuple):
    """The arguments of `LocalPlanner.add_scan` for one lidar."""

    scan: Scan  # as the driver reports it
    pose: Pose  # in the odometry frame, at `timestamp`
    timestamp: float


@dataclass(frozen=True)
class SensorData:
    """The robot's state at the end of a control period. Only a simulator knows `people` and `clearance`."""

    pose: Pose  # the true pose, in the frame of the episode's start and goal
    velocity: Velocity  # as odometry reports it
    points: Points  # of all scans, in `base_link`
    contact: bool  # at any moment of the period
    people: Floats = field(default_factory=NOBODY.copy)  # rows of x, y, vx and vy in the frame of `pose`
    scans: tuple[StampedScan, ...] = ()  # in the order of `robot.lidars`
    timestamp: float = 0.0
    odometry_pose: Pose | None = None  # None if odometry equals `pose`
    clearance: float = math.inf  # the minimum during the period, from the footprint to the map and to people
    person_contact: bool = False  # whether `contact` was with a person


class Robot(Protocol):
    """A robot that is stepped one control period at a time."""

    def place(self, episode: Episode, rng: np.random.Generator) -> None:
        """Come to rest at the episode's start."""

    def command(self, velocity: Velocity) -> Velocity:
        """Drive for one control period, and return the command that was really applied."""

    def sense(self) -> SensorData:
        """The state at the end of the last `place` or `command`."""
