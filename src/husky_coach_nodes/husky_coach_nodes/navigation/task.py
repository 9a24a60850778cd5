"""The execution of one goal, including its replans."""

import math
import time

from rclpy.clock import Clock

from husky_coach_core.common.errors import HuskyCoachError, InputError
from husky_coach_core.control.reporting import INPUT_FAULTS
from husky_coach_core.control.status import PlannerStatus
from husky_coach_nodes.common.messages import NANOSECONDS
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.hardware.transforms import StaleInputError
from husky_coach_nodes.navigation.goal import NavigationGoal


class TakeoverError(HuskyCoachError):
    """Control was revoked. The goal is aborted, so that the robot does not resume by itself."""


class NoProgressError(HuskyCoachError):
    """The planner reports that the goal cannot be reached."""


class NavigationTask:
    """Runs the planner on `goal`, which a replan may replace."""

    def __init__(self, driver: RobotDriver, clock: Clock, goal: NavigationGoal) -> None:
        self._driver, self._clock, self.goal = driver, clock, goal
        self._start_time = clock.now().nanoseconds
        self._last_cycle_time = time.monotonic()  # of the last cycle with valid inputs
        self._input_error: StaleInputError | None = None
        self.pose = driver.sensors.transforms.get_pose(goal.frame)  # the robot's, in the goal's frame
        self.remaining_distance = math.dist(self.pose.position, goal.pose.position)

    @property
    def elapsed_time(self) -> float:
        return float(self._clock.now().nanoseconds - self._start_time) / NANOSECONDS

    @property
    def speed(self) -> float:
        return abs(self._driver.sensors.velocity.v)

    def step(self) -> bool:
        """Run one control cycle. Returns whether the goal is reached, or raises the reason to abort it."""
        planner = self._driver.planner
        if time.monotonic() - self._last_cycle_time > planner.settings.stale_timeout + planner.robot.period:
            raise self._input_error or StaleInputError("the node or its clock was paused, and may have missed a stop")
        try:
            is_reached = self._run_planner()
        except StaleInputError as error:
            self._input_error = error
            self._driver.hold_position(str(error))
            return False
        self._last_cycle_time, self._input_error = time.monotonic(), None
        return is_reached

    def _run_planner(self) -> bool:
        transforms = self._driver.sensors.transforms
        goal = self.goal.transform_to_odometry(transforms)
        report = self._driver.drive_to_goal(goal.pose, goal.path)
        if report.status in INPUT_FAULTS:
            raise StaleInputError(report.message)
        if report.status is PlannerStatus.INVALID_GOAL:
            raise InputError(report.message)
        if report.has_failed:
            raise NoProgressError(report.message)
        self.pose = transforms.get_pose(self.goal.frame)
        if math.isfinite(report.remaining_distance):
            self.remaining_distance = report.remaining_distance
        return report.status is PlannerStatus.GOAL_REACHED
