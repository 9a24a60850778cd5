"""The latest scans and odometry from Gazebo."""

from functools import partial

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from husky_coach_core.config import RobotConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import Pose, Velocity
from husky_coach_core.sensing.scan import Mount, Scan
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_pose_msg, from_scan_msg, to_nanoseconds


class LockstepSensors:
    """Stores the latest message and timestamp of each sensor topic."""

    def __init__(self, node: Node, robot: RobotConfig) -> None:
        self._mounts = {get_scan_topic(lidar): Mount.from_lidar(lidar) for lidar in robot.lidars}
        self._latest: dict[str, LaserScan | Odometry] = {}
        message_types = {names.ODOMETRY: Odometry} | dict.fromkeys(self._mounts, LaserScan)
        self.stamps = dict.fromkeys(message_types, -1)  # in nanoseconds, by topic
        for topic, message_type in message_types.items():
            node.create_subscription(message_type, topic, partial(self._store_message, topic), qos_profile_sensor_data)

    def get_topics_older_than(self, nanoseconds: int) -> list[str]:
        """The topics whose latest timestamp is before `nanoseconds`."""
        return [topic for topic, stamp in self.stamps.items() if stamp < nanoseconds]

    @property
    def scans(self) -> list[Scan]:
        return [from_scan_msg(self._latest[topic], mount) for topic, mount in self._mounts.items()]

    @property
    def pose(self) -> Pose:
        return from_pose_msg(self._latest[names.ODOMETRY].pose.pose)

    @property
    def velocity(self) -> Velocity:
        twist = self._latest[names.ODOMETRY].twist.twist
        return Velocity(twist.linear.x, twist.angular.z)

    def _store_message(self, topic: str, message: LaserScan | Odometry) -> None:
        self._latest[topic], self.stamps[topic] = message, to_nanoseconds(message.header.stamp)
