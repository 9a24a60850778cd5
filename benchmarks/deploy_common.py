"""Shared by the deployment benchmarks: a `navigate_to_pose` client, and a simulated robot with 40 Hz lidars."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Joy, LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage

from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_pose_msg, to_scan_msg, to_stamp_msg, to_transform_msg
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts
from husky_coach_nodes.simulation.builtin import to_odometry_msg

TIMEOUTS = Timeouts(startup=180.0, response=30.0)
SCAN_RATE, GAMEPAD_RATE = 40, 20


@contextmanager
def run_node(executable: str, **parameters: object) -> Iterator[psutil.Popen]:
    """Run an executable of `husky_coach_nodes` until the block ends."""
    arguments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    path = Path(get_package_prefix("husky_coach_nodes"), "lib", "husky_coach_nodes", executable)
    with psutil.Popen([path, "--ros-args", *arguments], stdin=subprocess.DEVNULL, stdout=sys.stderr) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()


def from_twist_msg(message: TwistStamped) -> Velocity:
    """The planar part of a velocity command."""
    return Velocity(message.twist.linear.x, message.twist.angular.z)


class NavigationClient:
    """Sends goals, and tracks the diagnostic status of `local_planner`."""

    def __init__(self, client: SyncClient) -> None:
        self._client, self.status = client, ""
        self.action_client = ActionClient(client.node, NavigateToPose, names.NAVIGATE)
        self._reset_client = client.node.create_client(Empty, names.RESET_PLANNER)
        client.node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self._on_diagnostics, 10)

    def wait_until_ready(self, server: str = "local_planner") -> None:
        """Wait until the lifecycle node `server` is active, and `local_planner` is idle with fresh inputs."""
        client, timeout = self._client, TIMEOUTS.startup
        get_state = client.node.create_client(GetState, f"{server}/get_state")
        client.wait_for_node(server, timeout)
        while (
            client.call(get_state, GetState.Request(), server, timeout).current_state.id != State.PRIMARY_STATE_ACTIVE
        ):
            client.spin_for(0.5)
        self.status = ""
        client.wait_or_raise("local_planner to be idle", lambda: self.status.startswith("waiting for a goal"), timeout)
        client.wait_or_raise(names.NAVIGATE, self.action_client.server_is_ready, timeout)

    def reset_planner(self) -> None:
        """Clear the grid, so that an episode starts with no knowledge of the map."""
        self._client.call(self._reset_client, Empty.Request(), "local_planner", TIMEOUTS.response)

    def send_goal(self, goal: Pose, frame: str = names.ODOMETRY_FRAME) -> ClientGoalHandle:
        """Returns when the server has responded."""
        pose = PoseStamped(header=Header(frame_id=frame), pose=to_pose_msg(goal))
        future = self.action_client.send_goal_async(NavigateToPose.Goal(pose=pose))
        self._client.wait_or_raise("the goal to be accepted", future.done, TIMEOUTS.response)
        return future.result()

    def close(self) -> None:
        """Destroy the action client, which must happen before its node is destroyed."""
        self.action_client.destroy()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self.status = next((it.message for it in message.status if it.name.startswith("local_planner")), self.status)


class SimulatedRobot:
    """The built-in simulator on a Husky's topics, stepped by a timer. Topics in `muted` are not published.

    `commands` has the receive time of each command, and `scan_times` the time just before each scan was published.
    """

    def __init__(self, client: SyncClient, episode: Episode) -> None:
        node, robot = client.node, RobotConfig(control_rate=SCAN_RATE)
        self._simulator, self._rng = Simulator(robot, SimulationConfig(fixed_delay=0.04)), np.random.default_rng(0)
        self.scan_topics = [get_scan_topic(lidar) for lidar in robot.lidars]
        self.commands: list[tuple[float, Velocity]] = []
        self.scan_times: list[float] = []
        self.muted: set[str] = set()
        self.motors_disabled, self._scan_index = False, 0
        self.teleport(episode)
        types = dict.fromkeys(self.scan_topics, LaserScan) | {names.ODOMETRY: Odometry, names.JOY: Joy}
        self._publishers = {it: node.create_publisher(cls, it, qos_profile_sensor_data) for it, cls in types.items()}
        self._publishers["tf"] = node.create_publisher(TFMessage, "/tf", 10)
        mounts = [
            to_transform_msg(Header(frame_id=names.BASE_FRAME), topic, Pose(lidar.x, lidar.y, lidar.yaw))
            for topic, lidar in zip(self.scan_topics, robot.lidars, strict=True)
        ]
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=mounts))
        node.create_subscription(TwistStamped, names.COMMAND, self._on_command, 10)
        node.create_timer(1 / SCAN_RATE / len(self.scan_topics), self._publish_next_scan)
        node.create_timer(1 / GAMEPAD_RATE, lambda: self.publish(names.JOY, Joy(axes=[0.0] * 8, buttons=[0] * 13)))

    def teleport(self, episode: Episode) -> None:
        """Put the robot at rest on the episode's start."""
        self._simulator.place(episode, self._rng)
        self._command = STILL

    def publish(self, topic: str, message: Any) -> None:
        """Publish on one of the robot's topics, unless it is muted."""
        if topic not in self.muted:
            self._publishers[topic].publish(message)

    def _on_command(self, message: TwistStamped) -> None:
        self._command = from_twist_msg(message)
        self.commands.append((time.time(), self._command))

    def _publish_next_scan(self) -> None:
        """The lidars alternate, as unsynchronized ones do."""
        if self._scan_index == 0:
            self._step()
        topic = self.scan_topics[self._scan_index]
        message = to_scan_msg(self._data.scans[self._scan_index].scan, Header(stamp=self._stamp, frame_id=topic))
        self._scan_index = (self._scan_index + 1) % len(self.scan_topics)
        self.scan_times.append(time.time())
        self.publish(topic, message)

    def _step(self) -> None:
        self._simulator.command(STILL if self.motors_disabled else self._command)
        self._data, now = self._simulator.sense(), time.time_ns()
        self._stamp = to_stamp_msg(now)
        odometry = to_odometry_msg(self._data, now)
        self.publish(names.ODOMETRY, odometry)
        self.publish("tf", TFMessage(transforms=[to_transform_msg(odometry.header, names.BASE_FRAME, self._data.pose)]))
