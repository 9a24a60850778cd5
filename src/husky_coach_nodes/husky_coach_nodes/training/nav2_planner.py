"""The core's Planner, implemented by Nav2's planner server."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose
from rclpy.action import ActionClient
from std_msgs.msg import Header

from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_pose_msg
from husky_coach_nodes.common.sync_client import POLL_INTERVAL, Deadline, SyncClient

Result = ComputePathToPose.Result
NO_PATH_CODES = (
    Result.START_OUTSIDE_MAP,
    Result.GOAL_OUTSIDE_MAP,
    Result.START_OCCUPIED,
    Result.GOAL_OCCUPIED,
    Result.NO_VALID_PATH,
)
ATTEMPT_COUNT = 3  # per timeout; occasionally Nav2 accepts a goal and never returns a result


class Nav2Planner:
    """A synchronous client of `compute_path_to_pose`."""

    def __init__(self, client: SyncClient) -> None:
        self._client, self._timeout = client, client.timeouts.startup
        self._action_client = ActionClient(client.node, ComputePathToPose, names.COMPUTE_PATH)

    def plan(self, episode: Episode, start: Point) -> Floats | None:
        """Return an (N, 2) path from `start` to the episode's goal, or None if there is none."""
        goal = ComputePathToPose.Goal(start=_to_map_pose(start), goal=_to_map_pose(episode.goal), use_start=True)
        deadline = Deadline(self._client.node, self._timeout)
        while (result := self._request_path(goal)) is None or result.error_code not in (Result.NONE, *NO_PATH_CODES):
            last_error = f" (its last error code was {result.error_code})" if result else ""
            deadline.raise_if_expired(f"Nav2's planner to respond on {names.COMPUTE_PATH}{last_error}")
            self._client.spin_for(POLL_INTERVAL)
        self._timeout = self._client.timeouts.response
        if result.error_code in NO_PATH_CODES:
            return None
        return np.array([(stamped.pose.position.x, stamped.pose.position.y) for stamped in result.path.poses])

    def close(self) -> None:
        """Destroy the action client."""
        self._action_client.destroy()

    def _request_path(self, goal: ComputePathToPose.Goal) -> ComputePathToPose.Result | None:
        """Returns None if the server is unavailable, rejects the goal or times out."""
        client, timeout = self._client, self._client.timeouts.response / ATTEMPT_COUNT
        if not client.wait_until(self._action_client.server_is_ready, timeout):
            return None
        goal_future = self._action_client.send_goal_async(goal)
        if not client.wait_until(goal_future.done, timeout) or not goal_future.result().accepted:
            return None
        result_future = goal_future.result().get_result_async()
        if not client.wait_until(result_future.done, timeout):
            return None
        result = result_future.result().result
        return result if result.error_code or result.path.poses else None  # a goal that was dropped has neither


def _to_map_pose(point: Point) -> PoseStamped:
    return PoseStamped(header=Header(frame_id=names.MAP_FRAME), pose=to_pose_msg(Pose(*point, 0.0)))
