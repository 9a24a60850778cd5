"""Checks the topics, rates, mounts and lidars of a stationary robot. It publishes no command."""

import time
from collections import Counter
from collections.abc import Callable, Iterator

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_core.config import NavigationSettings
from husky_coach_core.config.robot_file import DriverSettings
from husky_coach_core.control.expert import EXPERT
from husky_coach_nodes.common import names
from husky_coach_nodes.common.parameters import ParameterSection
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError, ros_process
from husky_coach_nodes.common.run_config import read_config
from husky_coach_nodes.common.sync_client import POLL_INTERVAL
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.hardware.lidar_checks import CheckResult, check_lidars
from husky_coach_nodes.hardware.planner_loader import load_planner
from husky_coach_nodes.hardware.transforms import StaleInputError

SAMPLING_DURATION = 3.0  # seconds
MIN_MESSAGE_COUNT = 2  # within `stale_after`, so that one lost message does not stop the robot


class RobotCheck(Node):
    """Receives the robot's topics through the same driver and planner as `local_planner`."""

    def __init__(self) -> None:
        super().__init__("check")
        self._robot = read_config(self.declare_parameter("config", "").value).robot
        self.startup_timeout = self.declare_parameter("startup_timeout", 10.0).value
        self._settings = ParameterSection(self, DriverSettings).read()
        planner = load_planner(EXPERT, self._robot, self._settings, NavigationSettings())
        self._driver = RobotDriver(self, planner, self._settings)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)

    def run_checks(self) -> Iterator[CheckResult]:
        """Wait for the inputs, sample them for SAMPLING_DURATION, and yield the result of each check."""
        sensors = self._driver.sensors
        self._count_messages(self.startup_timeout, until=lambda: not sensors.get_stale_reason())
        counts, now = self._count_messages(SAMPLING_DURATION), self.get_clock().now().nanoseconds
        results = [self._check_topic(topic, counts[topic] / SAMPLING_DURATION, now) for topic in sensors.message_times]
        yield from dict.fromkeys([*results, self._check_pose()])  # a missing transform fails every scan topic
        yield from self._check_platform()
        scans = {topic: scan for topic in self._settings.scan_topics if (scan := sensors.scans.get(topic))}
        yield from check_lidars(scans, self._robot, self._settings)

    def _check_topic(self, topic: str, rate: float, now: int) -> CheckResult:
        try:
            self._driver.sensors.require_fresh(topic, now)
        except StaleInputError as error:
            return CheckResult(False, str(error))
        min_rate = MIN_MESSAGE_COUNT / self._settings.stale_after
        return CheckResult(rate >= min_rate, f"{topic} comes at {rate:.0f} Hz; it needs {min_rate:.0f}")

    def _check_pose(self) -> CheckResult:
        try:
            pose = self._driver.sensors.transforms.get_pose(names.ODOMETRY_FRAME)
        except StaleInputError as error:
            return CheckResult(False, str(error))
        return CheckResult(True, f"TF has the robot at ({pose.x:.2f}, {pose.y:.2f}) in odom")

    def _check_platform(self) -> Iterator[CheckResult]:
        publisher = self._driver.commands.publisher
        type_name, topic = publisher.msg_type.__name__, self.resolve_topic_name(names.COMMAND)
        if publisher.get_subscription_count():
            yield CheckResult(True, f"the robot takes {type_name} on {names.COMMAND}")
        else:
            yield CheckResult(False, f"nothing takes {type_name} on {topic}: check the namespace and stamped_commands")
        if locks := [it for it in self._settings.lock_topics if self.count_publishers(self.resolve_topic_name(it))]:
            yield CheckResult(True, f"a goal ends on {', '.join(locks)}")
        else:
            yield CheckResult(False, "nothing publishes any of lock_topics, so an emergency stop would not end a goal")
        error = self._driver.get_start_error()
        yield CheckResult(not error, error or "nothing locks or overrides cmd_vel")

    def _count_messages(self, timeout: float, until: Callable[[], bool] = lambda: False) -> Counter[str]:
        message_times, counts, deadline = self._driver.sensors.message_times, Counter[str](), time.monotonic() + timeout
        while time.monotonic() < deadline and not until():
            if SHUTDOWN_REQUESTED.is_set():
                raise ShutdownRequestedError
            previous = dict(message_times)
            self._executor.spin_once(POLL_INTERVAL)
            counts.update(topic for topic, current in message_times.items() if current is not previous[topic])
        return counts


def main() -> None:
    """The `check` executable. It exits with 0 only if every check passes."""
    with ros_process():
        results = list(RobotCheck().run_checks())
        for result in results:
            print("ok   " if result.passed else "FAULT", result.text)
        if failure_count := sum(not result.passed for result in results):
            raise HuskyCoachError(f"{failure_count} of {len(results)} checks failed")
        print("Ready to drive.")
