"""The node that runs the core's trainer behind the `Train` action."""

import shlex
import threading
import traceback
from contextlib import closing

from husky_coach_interfaces.action import Train
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import Executor, MultiThreadedExecutor
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn

from husky_coach_core.common.errors import HuskyCoachError, LinkLostError
from husky_coach_nodes.common import names
from husky_coach_nodes.common.faults import create_fault
from husky_coach_nodes.common.managed_node import ManagedNode
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError
from husky_coach_nodes.training.job import TrainingJob
from husky_coach_nodes.training.node_client import CLIENT_TIMEOUTS

FEEDBACK_INTERVAL = 0.5  # also while paused or waiting, so that a client can detect a dead learner
RESULT_LIFETIME = 10**9  # seconds; some releases count it from when the goal was accepted, in simulated time
RESUME_COMMAND = "ros2 launch husky_coach_bringup train.launch.py resume:="


class Learner(ManagedNode):
    """Serves one `Train` goal at a time."""

    def __init__(self) -> None:
        super().__init__("learner", CLIENT_TIMEOUTS)
        self._goal_lock = threading.Lock()  # held from the acceptance of a goal until its result
        self._feedback_lock = threading.Lock()  # feedback must not be sent for a goal that has just ended
        self._current: tuple[ServerGoalHandle, TrainingJob] | None = None
        self._is_cleaning_up = False
        # These entities survive cleanup, so that the client of a paused goal still receives its result.
        group = ReentrantCallbackGroup()
        self._server = ActionServer(
            self,
            Train,
            names.TRAIN,
            self._train,
            goal_callback=self._accept_goal,
            cancel_callback=lambda goal: CancelResponse.ACCEPT,
            callback_group=group,
            result_timeout=RESULT_LIFETIME,
        )
        self.create_timer(FEEDBACK_INTERVAL, self._publish_feedback, group, Clock(clock_type=ClockType.STEADY_TIME))

    def create_executor(self) -> Executor:
        return MultiThreadedExecutor(4)  # training, a transition that waits for it, feedback, and a cancel

    def configure(self) -> None:
        self._is_cleaning_up = False
        self.resources.callback(self._abort_goal)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Blocks until the current episode has ended and the run is saved."""
        self.active.clear()
        if current := self._current:
            current[1].wait_until_saved()
        return TransitionCallbackReturn.SUCCESS

    def _abort_goal(self) -> None:
        self._is_cleaning_up = True
        if self._current:
            with self._goal_lock:
                pass

    def _accept_goal(self, goal: Train.Goal) -> GoalResponse:
        return (
            GoalResponse.ACCEPT
            if self.active.is_set() and self._goal_lock.acquire(blocking=False)
            else GoalResponse.REJECT
        )

    def _train(self, handle: ServerGoalHandle) -> Train.Result:
        job, result = TrainingJob(self.active), Train.Result()
        self._current, finish_goal = (handle, job), handle.abort
        try:
            with closing(self.create_sync_client()) as client:
                complete = job.run(handle.request, client, lambda: handle.is_cancel_requested or self._is_cleaning_up)
            if not (complete or handle.is_cancel_requested):
                raise (
                    ShutdownRequestedError
                    if SHUTDOWN_REQUESTED.is_set()
                    else LinkLostError("the learner was cleaned up or shut down")
                )
            finish_goal = handle.succeed if complete else handle.canceled
            if not complete:
                self._log_resume_command(job)
        except (HuskyCoachError, OSError) as error:
            result.fault = create_fault(error)
            if isinstance(error, LinkLostError):
                self._log_resume_command(job)
        except Exception as error:  # rclpy would abort the goal without a cause, and leave the node busy
            result.fault = create_fault(HuskyCoachError(f"the learner failed: {error!r}"))
            self.get_logger().error(traceback.format_exc())
        result.run, result.step = job.run_directory, job.progress.step
        with self._feedback_lock:
            self._current = None
            finish_goal()
        self._goal_lock.release()
        return result

    def _log_resume_command(self, job: TrainingJob) -> None:
        self.get_logger().info(
            f"Saved at step {job.progress.step:,}. To resume: {RESUME_COMMAND}{shlex.quote(job.run_directory)}"
        )

    def _publish_feedback(self) -> None:
        with self._feedback_lock:
            if self._current:
                handle, job = self._current
                handle.publish_feedback(job.get_feedback())
