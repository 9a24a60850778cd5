"""The parts of a Husky's base that Gazebo's drive lacks: the twist mux with its locks, and a command timeout.

It runs in a separate process, so that it still stops the wheels after the controlling node crashes.
"""

import math
import time
from contextlib import closing
from functools import partial

from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool

from husky_coach_core.config.robot_file import EMERGENCY_STOP, LOCKS, TAKEOVERS
from husky_coach_nodes.common import names
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ros_process
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts

COMMAND_TIMEOUT = 0.5
WATCHDOG_INTERVAL = 0.02


class SimulatedPlatform:
    """Forwards the highest-priority velocity command to Gazebo."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(TwistStamped, names.WHEEL_COMMAND, 1)
        self._last_command_times = dict.fromkeys((*TAKEOVERS, names.COMMAND), -math.inf)  # highest priority first
        self._locked = dict.fromkeys(LOCKS, False)
        self._stop_time = math.inf
        for topic in self._last_command_times:
            node.create_subscription(TwistStamped, topic, partial(self._on_command, topic), 1)
        for topic in self._locked:
            node.create_subscription(Bool, topic, partial(self._on_lock, topic), qos_profile_sensor_data)
        node.create_publisher(Bool, EMERGENCY_STOP, 1).publish(Bool(data=False))
        node.create_timer(WATCHDOG_INTERVAL, self._check_timeout)

    def _on_command(self, topic: str, message: TwistStamped) -> None:
        self._last_command_times[topic] = now = time.monotonic()
        active_topic = next(
            source for source, received in self._last_command_times.items() if now - received < COMMAND_TIMEOUT
        )
        if topic == active_topic and not any(self._locked.values()):
            self._publisher.publish(message)
            self._stop_time = now + COMMAND_TIMEOUT

    def _on_lock(self, topic: str, message: Bool) -> None:
        self._locked[topic] = message.data
        if message.data:
            self._stop()

    def _check_timeout(self) -> None:
        if time.monotonic() > self._stop_time:
            self._stop()

    def _stop(self) -> None:
        self._publisher.publish(TwistStamped())
        self._stop_time = math.inf


def main() -> None:
    """Run the node until a shutdown is requested."""
    with ros_process(), closing(SyncClient("simulated_platform", Timeouts(0, 0))) as client:
        SimulatedPlatform(client.node)
        client.wait_until(SHUTDOWN_REQUESTED.is_set, math.inf)
