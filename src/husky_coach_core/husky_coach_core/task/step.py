"""What happened in one control period."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Point, Pose, Velocity
from husky_coach_core.sensing.scan import Points
from husky_coach_core.simulation.robot import SensorData


class Observation(TypedDict):
    """All that a policy sees, in `base_link`."""

    points: Points
    goal: NDArray[np.float32]
    velocity: NDArray[np.float32]


class Outcome(StrEnum):
    """The state of an episode."""

    RUNNING = "running"
    SUCCESS = "success"
    COLLISION = "collision"
    TIMEOUT = "timeout"
    ABORTED = "aborted"  # the LocalPlanner gave up; an environment never reports this, nor the next
    UNREACHABLE = "unreachable"  # the episode has no route for this robot


@dataclass(frozen=True)
class Step:
    """The input of a reward term."""

    robot: RobotConfig
    before: SensorData
    after: SensorData
    goal: Point
    applied: Velocity
    clearance: float  # from the footprint to the nearest point, after the step
    outcome: Outcome
    side: str = "right"  # that the robot is to keep to

    def distance_to_goal(self, pose: Pose) -> float:
        return math.dist(pose.position, self.goal)

    @property
    def progress(self) -> float:
        """Metres gained on the goal, in a straight line."""
        return self.distance_to_goal(self.before.pose) - self.distance_to_goal(self.after.pose)
