"""Checks of the reported pose and velocity against each other."""

import math
from collections import deque

from numpy.typing import ArrayLike

from husky_coach_core.config import RobotConfig
from husky_coach_core.control.status import PlannerStatus, StopError
from husky_coach_core.geometry import Pose, Velocity, wrap_angle

MAX_COORDINATE = 1e8  # metres, which leaves room for UTM
MAX_SPEED_FACTOR = 3.0  # times a speed limit; anything faster is a fault in the odometry
MAX_JUMP = 0.5  # metres or radians beyond that speed
WINDOW = 0.19  # seconds over which the poses give a velocity
MISMATCH = 0.08, 0.2  # a velocity is corrected if it is off by more than this much plus this fraction
MOVING_SPEED = 0.1  # m/s or rad/s


def parse_numbers(values: ArrayLike, lengths: tuple[int, ...], name: str, status: PlannerStatus) -> list[float]:
    """`values` as floats. Raises StopError unless they are finite and their count is one of `lengths`."""
    try:
        numbers = [float(value) for value in values]  # type: ignore[union-attr, arg-type]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in lengths or not all(abs(number) < MAX_COORDINATE for number in numbers):
        raise StopError(status, f"{name} must be {' or '.join(map(str, lengths))} finite numbers, not {values!r:.80}")
    return numbers


class OdometryMonitor:
    """Some drivers report a velocity of zero with a moving pose, and a failed one repeats its last message."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot = robot
        self._history: deque[tuple[float, Pose, Velocity]] = deque(maxlen=256)
        self._last: tuple[float, Pose] | None = None
        self._change_time = -math.inf

    def has_jumped(self, pose: Pose, timestamp: float) -> bool:
        """Whether the robot cannot have driven to `pose` from the last one, or the clock has been set back."""
        (time, last), self._last = self._last or (timestamp, pose), (timestamp, pose)
        allowance = MAX_SPEED_FACTOR * abs(timestamp - time)
        return (
            timestamp < time - 2.0
            or math.dist(pose.position, last.position) > MAX_JUMP + allowance * self._robot.max_speed
            or abs(wrap_angle(pose.yaw - last.yaw)) > MAX_JUMP + allowance * self._robot.max_turn_rate
        )

    def estimate_velocity(self, pose: Pose, reported: Velocity, timestamp: float, stale_after: float) -> Velocity:
        """`reported`, corrected where the recent poses contradict it. Raises StopError if neither can be trusted."""
        history = self._history
        if any(
            abs(speed) > MAX_SPEED_FACTOR * limit for speed, limit in zip(reported, self._robot.limits, strict=True)
        ):
            raise StopError(PlannerStatus.INVALID_POSE, f"the velocity ({reported.v:g}, {reported.w:g}) is implausible")
        if not history or history[-1][1] != pose or max(map(abs, reported)) < MOVING_SPEED:
            self._change_time = timestamp
        elif timestamp - self._change_time >= min(stale_after, WINDOW):
            raise StopError(PlannerStatus.STALE_POSE, "the pose does not change, although the velocity is not zero")
        history.append((timestamp, pose, reported))
        while len(history) > 2 and timestamp - history[1][0] >= WINDOW:
            history.popleft()
        time, old_pose, old_velocity = history[0]
        if not WINDOW <= (dt := timestamp - time) <= 1.5 * max(self._robot.period, WINDOW):
            return reported
        turn = wrap_angle(pose.yaw - old_pose.yaw)
        distance = Pose(old_pose.x, old_pose.y, old_pose.yaw + turn / 2).to_local(pose.position).x
        estimate = []
        for now, before, actual in zip(reported, old_velocity, (distance / dt, turn / dt), strict=True):
            error = actual - (now + before) / 2
            estimate.append(now + error if abs(error) > MISMATCH[0] + MISMATCH[1] * abs(now) else now)
        return Velocity(*estimate)

    def clear(self) -> None:
        self._history.clear()
