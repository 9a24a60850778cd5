"""Detects a robot that stands still, or that drives without getting anywhere."""

import math

from husky_coach_core.config import NavigationSettings
from husky_coach_core.control.status import PlannerStatus, StopError
from husky_coach_core.geometry import Pose, wrap_angle

MIN_MOVEMENT = 0.15  # metres, of the base or of a turning corner
CONFINEMENT_RADIUS = 0.7  # metres
CONFINEMENT_FACTOR = 5.0  # times `stuck_timeout`, for which the robot may manoeuvre within that radius


class ProgressChecker:
    """Exploring leads away from the goal for a while, so a detour is limited by distance and not by time."""

    def __init__(self, radius: float, pose: Pose, timestamp: float) -> None:
        self._radius = radius
        self._anchor = self._centre = pose
        self._movement_time = self._confinement_time = self._attempt_time = self._time = timestamp
        self._best_cost = self._cost = math.inf
        self._confined_length = 0.0  # metres moved during `confinement_time`
        self._detour_length = 0.0  # metres driven since the cost-to-go last reached a new low

    @property
    def standing_time(self) -> float:
        return self._time - self._movement_time

    @property
    def confinement_time(self) -> float:
        """Seconds spent within CONFINEMENT_RADIUS of one position."""
        return self._time - self._confinement_time

    @property
    def attempt_time(self) -> float:
        """The part of `confinement_time` since the last `start_attempt`."""
        return min(self._time - self._attempt_time, self.confinement_time)

    def start_attempt(self) -> None:
        self._attempt_time = self._time

    def require_progress(self, settings: NavigationSettings, turn_rate: float) -> None:
        """Raises StopError if the robot moves without getting anywhere. Standing still does not undo that."""
        if self._detour_length > settings.detour_limit:
            raise StopError(
                PlannerStatus.NO_PROGRESS, f"the robot has driven {settings.detour_limit:g} m without coming nearer"
            )
        timeout = CONFINEMENT_FACTOR * settings.stuck_timeout / min(turn_rate, 1.0)
        if self.confinement_time > timeout and self._confined_length > 2 * self._radius:
            raise StopError(PlannerStatus.NO_PROGRESS, f"the robot has manoeuvred on one spot for {timeout:.0f} s")

    def update(self, pose: Pose, remaining_cost: float, timestamp: float) -> None:
        """`remaining_cost` is in metres."""
        self._time = timestamp
        distance = math.dist(pose.position, self._anchor.position)
        if (moved := distance + self._radius * abs(wrap_angle(pose.yaw - self._anchor.yaw))) > MIN_MOVEMENT:
            self._anchor, self._movement_time = pose, timestamp
            self._detour_length, self._confined_length = self._detour_length + moved, self._confined_length + moved
        if math.dist(pose.position, self._centre.position) > CONFINEMENT_RADIUS:
            self._centre, self._confinement_time, self._confined_length = pose, timestamp, 0.0
        if not math.isfinite(remaining_cost):
            return
        if (increase := remaining_cost - self._cost) > 1 + 4 * distance:  # a newly seen obstacle, and not a retreat
            self._best_cost += increase
        self._cost = remaining_cost
        if remaining_cost < self._best_cost - MIN_MOVEMENT:
            self._best_cost, self._detour_length = remaining_cost, 0.0
