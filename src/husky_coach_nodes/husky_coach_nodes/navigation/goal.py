"""A goal pose or a path from a Nav2 action, and its transformation to the odometry frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from geometry_msgs.msg import PoseStamped

from husky_coach_core.common.errors import InputError
from husky_coach_core.geometry import Floats, Pose, wrap_angle
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_pose_msg
from husky_coach_nodes.hardware.transforms import TransformCache

MAX_COORDINATE = 1e7  # metres, which admits UTM
REPLAN_TOLERANCE = 0.25  # metres between the goals of a path and of its replan
MIN_ALIGNMENT = 0.7  # the absolute cosine between a pose's yaw and the path's direction
MIN_ALIGNED_FRACTION = 0.9


class NavigationGoal(NamedTuple):
    """`path` has rows of (x, y), or of (x, y, yaw) if the global planner computed headings."""

    frame: str
    pose: Pose
    path: Floats | None

    @classmethod
    def from_pose_msg(cls, message: PoseStamped, transforms: TransformCache) -> Self:
        """Raises InputError for a malformed pose, and StaleTransformError for an unknown frame."""
        goal = cls.from_path_msg([message], message.header.frame_id, transforms)
        return goal._replace(path=None)

    @classmethod
    def from_path_msg(cls, poses: Sequence[PoseStamped], frame: str, transforms: TransformCache) -> Self:
        """Raises InputError for a malformed path, and StaleTransformError for an unknown frame."""
        if not poses:
            raise InputError("the path is empty")
        if not frame:
            raise InputError("the goal has no frame_id")
        path = np.array([from_pose_msg(stamped.pose) for stamped in poses])
        if not (np.abs(path) < MAX_COORDINATE).all():
            raise InputError(f"the goal has a value that is not finite, or is beyond {MAX_COORDINATE:g} m")
        goal = cls(frame, Pose(*path[-1].tolist()), path if has_headings(path) else path[:, :2])
        # A goal that moved with the robot would never be reached.
        return goal.transform_to_odometry(transforms) if transforms.is_attached_to_robot(frame) else goal

    def transform_to_odometry(self, transforms: TransformCache) -> Self:
        """The same goal in `odom`, by the latest transform. Raises StaleTransformError."""
        origin = transforms.get_pose(names.ODOMETRY_FRAME, self.frame)
        x, y, yaw = _transform_rows(origin, np.array([self.pose]))[0].tolist()
        path = None if self.path is None else _transform_rows(origin, self.path)
        return self._replace(frame=names.ODOMETRY_FRAME, pose=Pose(x, y, wrap_angle(yaw)), path=path)

    def is_replan_of(self, other: "NavigationGoal") -> bool:
        """Whether both end at the same position."""
        return self.frame == other.frame and math.dist(self.pose.position, other.pose.position) < REPLAN_TOLERANCE


def has_headings(path: Floats) -> bool:
    """Whether the yaws of an (N, 3) path were planned: they vary, and point forwards or backwards along it.

    A 2D planner such as NavFn gives every pose but the last the same orientation.
    """
    steps, yaws = np.diff(path[:, :2], axis=0), path[:-1, 2]
    is_translation = np.hypot(*steps.T) > 1e-6
    if not is_translation.any() or np.ptp(yaws) < 1e-6:
        return False
    alignment = np.abs(np.cos(np.arctan2(steps[:, 1], steps[:, 0]) - yaws))[is_translation]
    return bool(np.mean(alignment > MIN_ALIGNMENT) >= MIN_ALIGNED_FRACTION)


def _transform_rows(origin: Pose, rows: Floats) -> Floats:
    return np.column_stack([origin.to_outer(rows[:, :2]), rows[:, 2:] + origin.yaw])
