"""The action server. It needs no thread: each goal awaits a future while a timer runs the control cycle."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.navigation.modes import Mode, get_error_code
from husky_coach_nodes.navigation.task import NavigationTask, TakeoverError


class GoalResult(NamedTuple):
    """The `error_msg` and `error_code` of an action result."""

    message: str
    error_code: int = 0


SUCCEEDED, CANCELLED, PREEMPTED = GoalResult("arrived"), GoalResult("cancelled"), GoalResult("replaced by a newer goal")


class GoalServer:
    """Executes one goal at a time. A new goal preempts the current one without stopping the robot."""

    def __init__(self, node: Node, mode: Mode, driver: RobotDriver, is_active: Callable[[], bool]) -> None:
        self._node, self._mode, self._driver, self._is_active = node, mode, driver, is_active
        self._current: tuple[ServerGoalHandle, Future] | None = None
        self.task: NavigationTask | None = None
        self.last_result: GoalResult | None = None
        self.pending_count = 0  # of goals whose result has not been sent
        driver.on_error = self.abort
        driver.interlocks.callbacks.append(lambda: self.abort(TakeoverError(driver.interlocks.cause)))
        node.create_timer(driver.planner.robot.period, self._run_control_cycle)
        self._server = ActionServer(
            node,
            mode.action_type,
            mode.action_name,
            self._execute,
            goal_callback=lambda goal: GoalResponse.ACCEPT if is_active() else GoalResponse.REJECT,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=mode.result_timeout,
        )

    def abort(self, error: Exception) -> None:
        """Stop the robot, and abort the current goal, if any, with the code and message of `error`."""
        self._driver.stop()
        if not (is_expected := isinstance(error, HuskyCoachError)):
            self._node.get_logger().error("".join(traceback.format_exception(error)), throttle_duration_sec=5.0)
        if self._current:
            message = str(error) if is_expected else f"local_planner failed: {error!r}"
            self._finish(GoalResult(message, get_error_code(error)))

    def close(self) -> None:
        """Destroy the server. If a result is pending, it is destroyed with the node instead."""
        if not self.pending_count:
            self._server.destroy()

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        self._set_result(PREEMPTED)
        self._current = handle, (future := Future())
        self.pending_count += 1
        try:
            self._start_task(handle)
        except Exception as error:
            self.abort(error)
        result: GoalResult = await future
        (handle.succeed if result is SUCCEEDED else handle.canceled if handle.is_cancel_requested else handle.abort)()
        self.pending_count -= 1
        message = "" if result is SUCCEEDED else result.message
        return self._mode.action_type.Result(error_code=result.error_code, error_msg=message)

    def _start_task(self, handle: ServerGoalHandle) -> None:
        if handle.is_cancel_requested:
            self._finish(CANCELLED)
            return
        if error := self._driver.get_start_error() if self._is_active() else "local_planner is not active":
            raise TakeoverError(error)
        goal = self._mode.parse_goal(handle.request, self._driver.sensors.transforms)
        if self.task and goal.is_replan_of(self.task.goal):
            self.task.goal = goal
        else:
            self.task = NavigationTask(self._driver, self._node.get_clock(), goal)
            self._node.get_logger().info(f"driving to ({goal.pose.x:.2f}, {goal.pose.y:.2f}) in {goal.frame}")

    def _run_control_cycle(self) -> None:
        if not (self._current and self.task):
            return
        try:
            if self.task.step():
                self._finish(SUCCEEDED)
            else:
                header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self.task.goal.frame)
                self._current[0].publish_feedback(self._mode.create_feedback(self.task, header))
        except Exception as error:
            self.abort(error)

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if self._current and self._current[0] is handle:
            self._finish(CANCELLED)
        return CancelResponse.ACCEPT

    def _finish(self, result: GoalResult) -> None:
        self._driver.stop()
        self.task, self.last_result = None, result
        self._set_result(result)
        if result.error_code:
            self._node.get_logger().warning(f"aborted the goal: {result.message}")
        else:
            self._node.get_logger().info(result.message)

    def _set_result(self, result: GoalResult) -> None:
        if self._current:
            self._current[1].set_result(result)
            self._current = None
