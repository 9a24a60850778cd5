"""Subscriptions to the scans and odometry of a robot that runs in real time."""

import time
from collections.abc import Callable
from functools import partial

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from husky_coach_core.config import RobotConfig
from husky_coach_core.config.robot_file import DriverSettings
from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.sensing.scan import Scan
from husky_coach_core.simulation.robot import StampedScan
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import NANOSECONDS, from_scan_msg, to_nanoseconds
from husky_coach_nodes.common.subscriptions import subscribe_best_effort
from husky_coach_nodes.hardware.transforms import MessageTime, StaleInputError, StaleTransformError, TransformCache

QUEUE_DEPTH = 1  # a longer queue would only add latency
MAX_SPEED_FACTOR = 3.0  # times the robot's limits; Gazebo's odometry exceeds it where the yaw wraps


class SensorSubscriber:
    """Pairs each scan with its lidar's mount and with the robot's pose at the scan's timestamp."""

    def __init__(
        self, node: Node, robot: RobotConfig, settings: DriverSettings, get_stale_after: Callable[[], float]
    ) -> None:
        self._node, self._limits, self._get_stale_after = node, robot.limits, get_stale_after
        self.transforms = TransformCache(node, get_stale_after)
        self.on_scan: Callable[[str, StampedScan], None] = lambda topic, scan: None
        self.on_velocity: Callable[[Velocity], None] = lambda velocity: None
        self.velocity = STILL
        self.scans: dict[str, Scan] = {}
        scan_topics = dict.fromkeys(filter(None, (*settings.scan_topics, settings.merged_scan_topic)))
        self.message_times: dict[str, MessageTime | None] = dict.fromkeys((names.ODOMETRY, *scan_topics))
        self._transform_errors: dict[str, str] = {}
        subscribe_best_effort(node, Odometry, names.ODOMETRY, self._on_odometry, QUEUE_DEPTH)
        for topic in scan_topics:
            subscribe_best_effort(node, LaserScan, topic, partial(self._on_scan, topic), QUEUE_DEPTH)

    def get_state(self) -> tuple[Pose, float]:
        """The robot's current pose in `odom`, and the time in seconds. Raises StaleInputError for any stale input."""
        now = self._node.get_clock().now().nanoseconds
        for topic in self.message_times:
            self.require_fresh(topic, now)
        return self.transforms.get_odometry_pose(now), now / NANOSECONDS

    def get_stale_reason(self) -> str:
        """An empty string if every input is fresh."""
        try:
            self.get_state()
        except StaleInputError as error:
            return str(error)
        return ""

    def require_fresh(self, topic: str, now: int) -> None:
        """Raise StaleInputError unless `topic` has a usable message within `stale_after` of `now`."""
        message_time, stale_after = self.message_times[topic], self._get_stale_after()
        if message_time is None:
            raise StaleInputError(f"nothing usable has arrived on {self._node.resolve_topic_name(topic)}")
        if message_time.get_age(now) > stale_after:
            raise StaleInputError(f"{topic} is stale: no message is newer than stale_after={stale_after:g} s")
        if error := self._transform_errors.get(topic):
            raise StaleTransformError(error)

    def _on_odometry(self, message: Odometry) -> None:
        velocity = Velocity(message.twist.twist.linear.x, message.twist.twist.angular.z)
        if all(abs(speed) < MAX_SPEED_FACTOR * limit for speed, limit in zip(velocity, self._limits, strict=True)):
            self.velocity = velocity
            self.message_times[names.ODOMETRY] = MessageTime(to_nanoseconds(message.header.stamp), time.monotonic())
            self.on_velocity(velocity)

    def _on_scan(self, topic: str, message: LaserScan) -> None:
        now = self._node.get_clock().now().nanoseconds
        stamp = min(to_nanoseconds(message.header.stamp), now)  # the lidar's clock may be ahead
        self.message_times[topic] = MessageTime(stamp, time.monotonic())
        try:
            self.scans[topic] = scan = from_scan_msg(message, self.transforms.get_mount(message.header.frame_id))
            pose = self.transforms.get_odometry_pose(stamp)
        except StaleTransformError as error:
            self._transform_errors[topic] = str(error)
        else:
            self._transform_errors.pop(topic, None)
            if (now - stamp) / NANOSECONDS <= self._get_stale_after():
                self.on_scan(topic, StampedScan(scan, pose, stamp / NANOSECONDS))
