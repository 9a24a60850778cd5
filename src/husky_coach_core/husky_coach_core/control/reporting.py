"""Status reports for the planner's decisions."""

import math

import numpy as np

from husky_coach_core.config import NavigationSettings
from husky_coach_core.control.final_approach import is_at_rest
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.control.status import PlannerStatus, StatusReport
from husky_coach_core.geometry import STILL, Point
from husky_coach_core.robot.footprint import compute_distance
from husky_coach_core.safety.guard import GuardResult, StopReason

CAUSES = {
    StopReason.OBSTACLE: (PlannerStatus.OBSTACLE, "an obstacle is in the way"),
    StopReason.MOVING_OBSTACLE: (PlannerStatus.OBSTACLE, "a moving obstacle is in the way"),
    StopReason.DARK_GROUND: (PlannerStatus.UNOBSERVED, "only invalid beams cross the ground"),
    StopReason.UNKNOWN_GROUND: (PlannerStatus.UNOBSERVED, "no lidar has seen the ground"),
    StopReason.STALE_GROUND: (PlannerStatus.UNOBSERVED, "no lidar has lately seen the ground"),
}
INPUT_FAULTS = (
    PlannerStatus.STALE_SCAN,
    PlannerStatus.INVALID_SCAN,
    PlannerStatus.STALE_POSE,
    PlannerStatus.INVALID_POSE,
)
NEAR_DISTANCE = 1.5  # metres beyond the robot's radius within which something can be why a policy waits
DRIVING = StatusReport(PlannerStatus.DRIVING, "driving")


def build_report(result: GuardResult, now: Snapshot, is_at_goal: bool, is_stuck: bool) -> StatusReport:
    """Names what the guard objected to or, if the policy itself chose to stop, the nearest obstacle."""
    if is_at_goal:
        return StatusReport(PlannerStatus.GOAL_REACHED, "the goal is reached") if is_at_rest(now.velocity) else DRIVING
    reason, position = result.reason, result.position
    if reason is StopReason.NONE and (result.command == STILL or is_stuck):
        reason, position = _find_nearest_cause(now, now.footprint.circumscribed_radius + NEAR_DISTANCE)
    if reason is StopReason.NONE:
        return DRIVING
    (status, cause), distance = CAUSES[reason], compute_distance(now.footprint.corners, *position)
    x, y = now.pose.to_outer(np.array(position)).tolist()
    message = f"{cause} at ({x:.2f}, {y:.2f}), {distance:.2f} m from the footprint"
    return StatusReport(status if result.command == STILL else PlannerStatus.DRIVING, message, Point(x, y), distance)


def check_timeouts(
    report: StatusReport, settings: NavigationSettings, input_age: float, standing_time: float
) -> StatusReport:
    """Marks `report` as failed if its cause has lasted too long. `input_age` is the time since usable input."""
    if report.status in INPUT_FAULTS:
        return report._replace(has_failed=input_age > settings.stale_timeout)
    if report.status in (PlannerStatus.INVALID_GOAL, PlannerStatus.NO_PROGRESS):
        return report._replace(has_failed=True)
    if report.status is PlannerStatus.GOAL_REACHED or standing_time <= settings.stuck_timeout:
        return report
    cause = "" if report.message == DRIVING.message else f": {report.message}"
    return report._replace(message=f"the robot has not moved for {settings.stuck_timeout:g} s{cause}", has_failed=True)


def _find_nearest_cause(now: Snapshot, reach: float) -> tuple[StopReason, Point]:
    candidates = (
        (StopReason.MOVING_OBSTACLE, now.local_tracks[:, :2]),
        (StopReason.DARK_GROUND, now.pose.to_inner(now.surroundings.dark)),
        (StopReason.OBSTACLE, now.pose.to_inner(now.surroundings.obstacles[:, :2])),
    )
    for reason, points in candidates:
        if len(points) and math.hypot(*(nearest := points[np.hypot(*points.T).argmin()].tolist())) < reach:
            return reason, Point(*nearest)
    return StopReason.NONE, Point(0.0, 0.0)
