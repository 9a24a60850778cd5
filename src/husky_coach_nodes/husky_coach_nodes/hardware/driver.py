"""Connects the core's LocalPlanner to a robot that runs in real time."""

import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from husky_coach_core.config.robot_file import DriverSettings
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.control.status import PlannerStatus, StatusReport
from husky_coach_core.geometry import STILL, Floats, Pose, Velocity
from husky_coach_core.sensing.scan import Points, scan_to_points
from husky_coach_core.simulation.robot import StampedScan
from husky_coach_nodes.common import names
from husky_coach_nodes.common.commands import CommandPublisher
from husky_coach_nodes.common.messages import NANOSECONDS
from husky_coach_nodes.hardware.interlocks import Interlocks
from husky_coach_nodes.hardware.sensors import SensorSubscriber
from husky_coach_nodes.hardware.stop_detector import ExternalStopDetector
from husky_coach_nodes.hardware.transforms import StaleInputError

WATCHDOG_INTERVAL = 0.05
COMMAND_LIFETIME = 2  # control periods
NORMAL_STATUSES = (PlannerStatus.IDLE, PlannerStatus.DRIVING, PlannerStatus.PLANNING, PlannerStatus.GOAL_REACHED)
BLOCKED_STATUSES = (PlannerStatus.OBSTACLE, PlannerStatus.UNOBSERVED)
EXTERNAL_STOP = "the robot slowed down without a command, as after a brief emergency stop or a collision"


class RobotDriver:
    """Passes every scan to the planner, and is the only publisher of velocity commands.

    It holds the last requested command for one control period, and passes it through the planner's guard again at
    each scan. Without a command it publishes nothing. Its methods may be called from any thread while `node` spins.
    `get_veto_reason` returns an additional reason to stop, or an empty string.
    """

    def __init__(
        self,
        node: Node,
        planner: LocalPlanner,
        settings: DriverSettings,
        get_veto_reason: Callable[[], str] = lambda: "",
    ) -> None:
        self._node, self.planner, self._get_veto_reason = node, planner, get_veto_reason
        self._lock = threading.RLock()  # the planner is not thread-safe
        self._scan_topics = settings.scan_topics
        self._requested: Velocity | None = None
        self._expiry_time = 0.0
        self._stop_detector = ExternalStopDetector(planner.robot.circumscribed_radius)
        self.on_error: Callable[[Exception], None] = _raise_error
        self.last_command = STILL
        self.limit_reason = ""  # why `last_command` is slower than requested
        self.guard_stop_count = 0
        self.commands = CommandPublisher(node, stamped=settings.stamped_commands)
        self.interlocks = Interlocks(node, settings, self.stop)
        self.sensors = SensorSubscriber(node, planner.robot, settings, lambda: planner.settings.stale_after)
        self.sensors.on_scan = self._on_scan
        if settings.detect_external_stops:
            self.sensors.on_velocity = self._check_external_stop
        node.create_timer(WATCHDOG_INTERVAL, self._run_watchdog, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def get_start_error(self) -> str:
        """Why no goal may start, or an empty string."""
        if self._node.count_publishers(self._node.resolve_topic_name(names.ODOMETRY)) > 1:
            return f"two robots or simulators publish {names.ODOMETRY} in this namespace, and both would drive"
        return self.interlocks.cause

    def update_settings(self, changes: dict[str, Any]) -> None:
        """Change the planner's settings. Raises InputError for an invalid value."""
        with self._lock:
            self.planner.update_settings(**changes)

    def get_points(self, pose: Pose) -> Points:
        """The latest scans in `base_link`."""
        with self._lock:
            return self.planner.get_points(pose)

    def drive_to_goal(self, goal: Pose, path: Floats | None) -> StatusReport:
        """Run one control cycle. `goal` and `path` are in `odom`. Raises StaleInputError."""
        with self._lock:
            pose, timestamp = self.sensors.get_state()
            command = self.planner.compute_velocity_command(pose, self.sensors.velocity, goal, timestamp, path=path)
            report = self.planner.get_report()
            self._hold(Velocity(*command))
            if reason := self._get_stop_reason():
                self._publish(STILL, reason)
            else:
                self._publish(Velocity(*command), _get_limit_reason(report))
            return report

    def drive(self, command: Velocity) -> None:
        """Request `command`, subject to the guard. It must be repeated every control period."""
        with self._lock:
            self._hold(command)
            self._publish_filtered(command)

    def hold_position(self, reason: str) -> None:
        """Publish a zero command, and keep the planner's goal."""
        with self._lock:
            self._hold(STILL)
            self._publish(STILL, reason)

    def stop(self) -> None:
        """Publish a zero command if the robot is being driven, and end the planner's goal."""
        with self._lock:
            if self._requested is not None:
                self._requested = None
                self._publish(STILL, "")
                self.planner.clear_goal()

    def reset(self) -> None:
        """Clear the planner's grid and tracks."""
        with self._lock:
            self.planner.reset()

    def _hold(self, command: Velocity) -> None:
        self._requested = command
        self._expiry_time = time.monotonic() + COMMAND_LIFETIME * self.planner.robot.period

    def _on_scan(self, topic: str, stamped: StampedScan) -> None:
        try:
            with self._lock:
                if topic in self._scan_topics:
                    self.planner.add_scan(self._scan_topics.index(topic), *stamped)
                    if self._requested is not None and self._requested != STILL:
                        self._publish_filtered(self._requested)
                else:  # a merged scan's rays are not physical beams, so they must not clear the grid
                    points = scan_to_points(stamped.scan, self.planner.robot.half_size)
                    self.planner.add_points(points, stamped.pose, stamped.timestamp)
        except Exception as error:
            self.stop()
            self.on_error(error)

    def _publish_filtered(self, requested: Velocity) -> None:
        try:
            pose, timestamp = self.sensors.get_state()
        except StaleInputError as error:
            self._publish(STILL, str(error))
            return
        if reason := self._get_stop_reason():
            self._publish(STILL, reason)
            return
        command = Velocity(*self.planner.filter_command(pose, self.sensors.velocity, requested, timestamp))
        report = self.planner.get_report()
        self._publish(command, _get_limit_reason(report))
        is_stopped = command == STILL or (command.v == 0 and requested.v != 0)
        self.guard_stop_count += is_stopped and report.status in BLOCKED_STATUSES

    def _check_external_stop(self, velocity: Velocity) -> None:
        with self._lock:
            timestamp = self._node.get_clock().now().nanoseconds / NANOSECONDS
            is_stopped = self._stop_detector.update(velocity, timestamp, self.planner.settings.delay)
        if is_stopped:
            self.interlocks.trigger(EXTERNAL_STOP)

    def _run_watchdog(self) -> None:
        """Stops the robot when no scan arrives to trigger a command."""
        with self._lock:
            if self.last_command != STILL and (reason := self.sensors.get_stale_reason() or self._get_stop_reason()):
                self._publish(STILL, reason)

    def _get_stop_reason(self) -> str:
        expired = "the policy's command is overdue" if time.monotonic() > self._expiry_time else ""
        return self.interlocks.cause or self._get_veto_reason() or expired

    def _publish(self, command: Velocity, limit_reason: str) -> None:
        now = self._node.get_clock().now().nanoseconds
        self.commands.send(command, now)
        self._stop_detector.add_command(command, now / NANOSECONDS)
        self.last_command, self.limit_reason = command, limit_reason


def _get_limit_reason(report: StatusReport) -> str:
    return "" if report.status in NORMAL_STATUSES and report.obstacle is None else report.message


def _raise_error(error: Exception) -> None:
    raise error
