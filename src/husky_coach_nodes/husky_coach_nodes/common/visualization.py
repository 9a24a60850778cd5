"""RViz messages for an episode. Per-step messages are built only if their topic has a subscriber."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point as Point3
from geometry_msgs.msg import PointStamped, Vector3
from numpy.typing import ArrayLike
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import Pose
from husky_coach_core.simulation.robot import Robot
from husky_coach_core.task.environment import Info, NavigationEnv
from husky_coach_core.task.step import Observation
from husky_coach_core.teachers.base import Correction
from husky_coach_core.world.episodes import EpisodeSource
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_point_msg, to_pose_msg

ARROW_HEIGHT = 0.6
ARROW_COLOR = ColorRGBA(r=1.0, g=0.45, a=1.0)


class VisualizedEnv(NavigationEnv):
    """Publishes the goal and the points in the episode's `frame`, so that RViz needs no transform."""

    def __init__(self, task: TaskConfig, robot: Robot, episodes: EpisodeSource, node: Node, frame: str) -> None:
        super().__init__(task, robot, episodes)
        self._header = Header(frame_id=frame)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._goal_publisher = node.create_publisher(PointStamped, names.GOAL, latched)
        self._points_publisher = node.create_publisher(PointCloud2, names.POINTS, 1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        result = super().reset(seed=seed, options=options)
        self._goal_publisher.publish(PointStamped(header=self._header, point=to_point_msg(self.episode.goal)))
        self._publish_points()
        return result

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        result = super().step(action)
        self._publish_points()
        return result

    def _publish_points(self) -> None:
        if not self._points_publisher.get_subscription_count():
            return
        cloud = np.pad(self.sensor_data.pose.to_outer(self.sensor_data.points), ((0, 0), (0, 1))).astype("<f4")
        fields = [
            PointField(name=axis, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, axis in enumerate("xyz")
        ]
        message = PointCloud2(header=self._header, fields=fields, height=1, width=len(cloud))
        message.point_step, message.row_step, message.data = 12, cloud.nbytes, array.array("B", cloud.tobytes())
        self._points_publisher.publish(message)


class CorrectionVisualizer:
    """An arrow over the robot for each sign: forwards or backwards for v, left or right for w."""

    def __init__(self, node: Node, frame: str) -> None:
        self._header = Header(frame_id=frame)
        self._arrows = node.create_publisher(MarkerArray, names.CORRECTIONS, 10)

    def show(self, pose: Pose, corrections: Sequence[Correction]) -> None:
        """Publish two arrows for each correction."""
        if not self._arrows.get_subscription_count():
            return
        for correction in corrections:
            v, w = (float(sign or 0) for sign in correction.signs)
            arrows = [_create_arrow(self._header, "v", pose, v, 0.0), _create_arrow(self._header, "w", pose, 0.0, w)]
            self._arrows.publish(MarkerArray(markers=arrows))


def _create_arrow(header: Header, name: str, pose: Pose, x: float, y: float) -> Marker:
    return Marker(
        header=header,
        ns=name,
        type=Marker.ARROW,
        action=Marker.ADD if x or y else Marker.DELETE,
        pose=to_pose_msg(pose),
        points=[Point3(z=ARROW_HEIGHT), Point3(x=x, y=y, z=ARROW_HEIGHT)],
        scale=Vector3(x=0.08, y=0.2, z=0.25),
        color=ARROW_COLOR,
    )
