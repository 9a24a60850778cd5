"""TF lookups that reject stale transforms."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_core.geometry import Pose, wrap_angle
from husky_coach_core.sensing.scan import Mount
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import NANOSECONDS, from_transform_msg, to_nanoseconds

LATEST = Time()
MIN_BASELINE, MAX_BASELINE = 40_000_000, 250_000_000  # nanoseconds between the two poses of an extrapolation


class StaleInputError(HuskyCoachError):
    """A scan or the odometry is missing, invalid or older than `stale_after`."""


class StaleTransformError(StaleInputError):
    """A transform is missing or older than `stale_after`."""


class MessageTime(NamedTuple):
    """When a message was stamped, in ROS nanoseconds, and when it was received, in monotonic seconds."""

    stamp: int
    received: float

    def get_age(self, now: int) -> float:
        """The stamp detects a delayed message. The receive time detects silence, even if the ROS clock is wrong."""
        return max((now - self.stamp) / NANOSECONDS, time.monotonic() - self.received)


class TransformCache:
    """Its lookups raise StaleTransformError."""

    def __init__(self, node: Node, get_stale_after: Callable[[], float]) -> None:
        self._clock, self._get_stale_after, self._buffer = node.get_clock(), get_stale_after, Buffer()
        self._listener = TransformListener(self._buffer, node)
        self._update_times: dict[tuple[str, str], MessageTime] = {}
        self._pose_history: deque[tuple[int, Pose]] = deque(maxlen=64)

    def get_mount(self, frame: str) -> Mount:
        """The mount of the lidar whose scans are in `frame`."""
        transform = self._lookup_latest(names.BASE_FRAME, frame).transform
        translation, rotation = transform.translation, transform.rotation
        return Mount.from_transform(translation.x, translation.y, (rotation.x, rotation.y, rotation.z, rotation.w))

    def get_pose(self, parent: str, child: str = names.BASE_FRAME) -> Pose:
        """The latest pose of frame `child` in frame `parent`."""
        return Pose(0.0, 0.0, 0.0) if parent == child else from_transform_msg(self._lookup_latest(parent, child))

    def get_odometry_pose(self, stamp: int) -> Pose:
        """The robot's pose in `odom` at `stamp`, which may be slightly later than the latest transform.

        Extrapolation uses recent poses and not the reported twist, so that the planner can compare the two.
        """
        frames, history = (names.ODOMETRY_FRAME, names.BASE_FRAME), self._pose_history
        latest = self._lookup_latest(*frames)
        if stamp < (latest_stamp := to_nanoseconds(latest.header.stamp)):
            return from_transform_msg(self._lookup(*frames, Time(nanoseconds=stamp)))
        if not history or history[-1][0] != latest_stamp:
            history.append((latest_stamp, from_transform_msg(latest)))
        while len(history) > 1 and abs(latest_stamp - history[1][0]) >= MIN_BASELINE:
            history.popleft()
        (old_stamp, old), new = history[0], history[-1][1]
        if not MIN_BASELINE <= latest_stamp - old_stamp <= MAX_BASELINE:
            return new
        ratio = min(stamp - latest_stamp, MAX_BASELINE) / (latest_stamp - old_stamp)
        turn = wrap_angle(new.yaw - old.yaw)
        return Pose(new.x + ratio * (new.x - old.x), new.y + ratio * (new.y - old.y), new.yaw + ratio * turn)

    def is_attached_to_robot(self, frame: str) -> bool:
        """Whether only static transforms connect `frame` to `base_link`."""
        if frame == names.BASE_FRAME:
            return True
        return not to_nanoseconds(self._lookup(frame, names.BASE_FRAME, LATEST).header.stamp)

    def _lookup(self, parent: str, child: str, stamp: Time) -> TransformStamped:
        try:
            return self._buffer.lookup_transform(parent, child, stamp)
        except TransformException as error:
            raise StaleTransformError(f"no transform from '{child}' to '{parent}'") from error

    def _lookup_latest(self, parent: str, child: str) -> TransformStamped:
        transform = self._lookup(parent, child, LATEST)
        if stamp := to_nanoseconds(transform.header.stamp):  # a static transform has stamp 0 and never expires
            update_time = self._update_times.get((parent, child))
            if not update_time or update_time.stamp != stamp:
                self._update_times[parent, child] = update_time = MessageTime(stamp, time.monotonic())
            if update_time.get_age(self._clock.now().nanoseconds) > self._get_stale_after():
                raise StaleTransformError(f"the transform from '{child}' to '{parent}' is stale")
        return transform
