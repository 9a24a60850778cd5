"""What the planner is doing, and why the robot is stopped."""

import math
from enum import StrEnum
from typing import NamedTuple

from husky_coach_core.geometry import Point


class PlannerStatus(StrEnum):
    """Every status but DRIVING comes with the stop command."""

    IDLE = "idle"
    DRIVING = "driving"
    PLANNING = "planning"
    GOAL_REACHED = "goal_reached"
    OBSTACLE = "obstacle"
    UNOBSERVED = "unobserved"
    UNREACHABLE = "unreachable"
    NO_PROGRESS = "no_progress"
    STALE_SCAN = "stale_scan"
    INVALID_SCAN = "invalid_scan"
    STALE_POSE = "stale_pose"
    INVALID_POSE = "invalid_pose"
    INVALID_GOAL = "invalid_goal"


class StatusReport(NamedTuple):
    """A status with its details."""

    status: PlannerStatus
    message: str
    obstacle: Point | None = None  # in the odometry frame: what stops or slows the robot
    obstacle_distance: float | None = None  # from the footprint
    remaining_distance: float = math.inf
    has_failed: bool = False  # a timeout or the detour limit has passed, so the caller should give the goal up


class StopError(Exception):
    """Raised within the planner when an input does not allow driving. It becomes the status."""

    def __init__(self, status: PlannerStatus, message: str) -> None:
        super().__init__(message)
        self.report = StatusReport(status, message)
