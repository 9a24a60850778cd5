"""The goal, feedback and error codes of the two Nav2 actions that `local_planner` can serve."""

from collections.abc import Callable
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowPath, NavigateToPose
from rclpy.duration import Duration
from std_msgs.msg import Header

from husky_coach_core.common.errors import InputError
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_pose_msg
from husky_coach_nodes.hardware.transforms import StaleInputError, StaleTransformError, TransformCache
from husky_coach_nodes.navigation.goal import NavigationGoal
from husky_coach_nodes.navigation.task import NavigationTask, NoProgressError, TakeoverError

Codes = FollowPath.Result
# NavigateToPose defines no codes, and Nav2 returns FollowPath's in it too. The first matching type applies.
ERROR_CODES: dict[type[Exception], int] = {
    TakeoverError: Codes.INVALID_CONTROLLER,  # Nav2's default trees run no recovery or retry for this code
    StaleTransformError: Codes.TF_ERROR,
    StaleInputError: Codes.CONTROLLER_TIMED_OUT,
    InputError: Codes.INVALID_PATH,
    NoProgressError: Codes.FAILED_TO_MAKE_PROGRESS,
    Exception: Codes.UNKNOWN,
}
MIN_SPEED = 0.01  # m/s, below which no remaining time is estimated


def get_error_code(error: Exception) -> int:
    """The `error_code` of a goal that `error` aborted."""
    return next(code for error_type, code in ERROR_CODES.items() if isinstance(error, error_type))


def _parse_pose_goal(request: NavigateToPose.Goal, transforms: TransformCache) -> NavigationGoal:
    if request.behavior_tree:
        raise InputError("mode 'mapless' runs no behavior tree: leave behavior_tree empty")
    return NavigationGoal.from_pose_msg(request.pose, transforms)


def _parse_path_goal(request: FollowPath.Goal, transforms: TransformCache) -> NavigationGoal:
    return NavigationGoal.from_path_msg(request.path.poses, request.path.header.frame_id, transforms)


def _create_pose_feedback(task: NavigationTask, header: Header) -> NavigateToPose.Feedback:
    remaining_time = task.remaining_distance / task.speed if task.speed > MIN_SPEED else 0
    return NavigateToPose.Feedback(
        current_pose=PoseStamped(header=header, pose=to_pose_msg(task.pose)),
        navigation_time=Duration(seconds=task.elapsed_time).to_msg(),
        estimated_time_remaining=Duration(seconds=remaining_time).to_msg(),
        distance_remaining=task.remaining_distance,
    )


def _create_path_feedback(task: NavigationTask, header: Header) -> FollowPath.Feedback:
    return FollowPath.Feedback(distance_to_goal=task.remaining_distance, speed=task.speed)


class Mode(NamedTuple):
    """One value of the parameter `mode`."""

    action_type: Any
    action_name: str
    parse_goal: Callable[[Any, TransformCache], NavigationGoal]
    create_feedback: Callable[[NavigationTask, Header], Any]
    result_timeout: int  # seconds; a path arrives every second, and stays in memory as long as its result


MODES = {
    "mapless": Mode(NavigateToPose, names.NAVIGATE, _parse_pose_goal, _create_pose_feedback, 900),
    "controller": Mode(FollowPath, names.FOLLOW_PATH, _parse_path_goal, _create_path_feedback, 10),
}
