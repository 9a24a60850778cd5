"""The diagnostic status that says why the robot is, or is not, moving."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from husky_coach_core.geometry import STILL
from husky_coach_nodes.common import names
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.navigation.goal_server import GoalServer

UPDATE_INTERVAL, REPEAT_INTERVAL = 0.2, 1.0  # seconds between messages if the status changes, and if it does not
IDLE = "waiting for a goal"


class DiagnosticsPublisher:
    """Publishes the status `local_planner: Motion`."""

    def __init__(self, node: Node, driver: RobotDriver, goals: GoalServer, is_active: Callable[[], bool]) -> None:
        self._node, self._driver, self._goals, self._is_active = node, driver, goals, is_active
        self._publisher = node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 10)
        self._last_message, self._last_publish_time = "", 0.0
        node.create_timer(UPDATE_INTERVAL, self._update, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _get_status(self) -> tuple[bytes, str]:
        driver, result = self._driver, self._goals.last_result
        if not self._is_active():
            return DiagnosticStatus.WARN, "stopped: the node is not active"
        if reason := driver.interlocks.cause:
            return DiagnosticStatus.WARN, f"stopped: {reason}"
        if reason := driver.sensors.get_stale_reason():
            return DiagnosticStatus.ERROR, f"stopped: {reason}"
        if not self._goals.task:
            if result and result.error_code:
                return DiagnosticStatus.WARN, f"{IDLE}; the last was given up: {result.message}"
            return DiagnosticStatus.OK, IDLE
        if driver.limit_reason and driver.last_command == STILL:
            return DiagnosticStatus.WARN, f"stopped: {driver.limit_reason}"
        return DiagnosticStatus.OK, f"slowed: {driver.limit_reason}" if driver.limit_reason else "driving"

    def _get_values(self) -> list[KeyValue]:
        planner, report = self._driver.planner, self._driver.planner.get_report()
        numbers = self._driver.last_command._asdict() | {"speed_cap": planner.settings.speed_cap}
        if report.obstacle is not None:
            x, y = report.obstacle
            numbers |= {"obstacle_x": x, "obstacle_y": y, "obstacle_distance": report.obstacle_distance}
        values = [KeyValue(key=key, value=f"{number:.2f}") for key, number in numbers.items()]
        return [*values, KeyValue(key="status", value=report.status.name)]

    def _update(self) -> None:
        (level, message), now = self._get_status(), time.monotonic()
        if message == self._last_message and now - self._last_publish_time < REPEAT_INTERVAL:
            return
        if level == DiagnosticStatus.ERROR:
            self._node.get_logger().warning(message, throttle_duration_sec=5.0)
        elif message == IDLE != self._last_message:
            self._node.get_logger().info(message)
        self._last_message, self._last_publish_time = message, now
        status = DiagnosticStatus(level=level, name="local_planner: Motion", message=message, values=self._get_values())
        status.hardware_id = self._node.get_namespace()
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
