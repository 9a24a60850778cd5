"""Turns a global path into a moving target, with a stop at each cusp."""

import math

import numpy as np

from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.planning.costmap import Costmap
from husky_coach_core.planning.heading_cost import Target

MIN_SPACING = 0.1  # metres between the poses kept, so that a grid planner's jitter is not taken for cusps
MAX_LOOKAHEAD = 5.0  # metres along the path
MAX_DEVIATION = 0.35  # metres by which the straight line to the target may cut the path
MAX_DETOUR_LENGTH = 40.0  # metres of blocked path that are searched for the next passable pose
JOINING_DISTANCE = 0.6
SAME_PATH_DISTANCE = 0.3  # by which a path may shift, as it does when localisation corrects the odometry
CUSP_COSINE = -0.7


class PathFollower:
    """Progress only moves forwards and only as far as the target, so a path that crosses itself is driven in order."""

    def __init__(self) -> None:
        self._path: Floats = np.empty((0, 2))

    @property
    def remaining_length(self) -> float:
        return float(self._lengths[-1] - self._lengths[self._index])

    def set_path(self, path: Floats, pose: Pose) -> None:
        """`path` has rows of x, y and optionally yaw. One that has only shifted keeps its progress."""
        previous, self._path = self._path, path
        if previous.shape == path.shape and np.abs(previous[:, :2] - path[:, :2]).max() < SAME_PATH_DISTANCE:
            self._poses = self._resample()
            return
        lengths = np.concatenate([[0], np.hypot(*np.diff(path[:, :2], axis=0).T).cumsum()])
        # Kept poses are fractional indices into `path`: evenly spaced ones, and every reversal itself.
        count = min(math.ceil(lengths[-1] / MIN_SPACING), 100_000) + 1
        self._lengths = np.linspace(0, lengths[-1], count)
        self._indices = np.interp(self._lengths, lengths, np.arange(len(path)))
        self._poses = poses = self._resample()
        self._cusps = _find_cusps(poses)
        distances = np.hypot(*(poses - pose.position).T)
        self._index = self._target_index = int(np.argmax(distances <= distances.min() + JOINING_DISTANCE))
        self._cusps = [cusp for cusp in self._cusps if cusp > self._index]
        self._in_reverse = path.shape[1] > 2 and self._is_behind(path[round(self._indices[self._index]), 2])

    def get_target(self, pose: Pose, goal: Target, costmap: Costmap, has_stopped: bool, tolerance: float) -> Target:
        """Advances to `pose`. A cusp is passed once the robot `has_stopped` within `tolerance` of it."""
        poses = self._poses
        is_stopped_for_cusp = has_stopped and self._cusps[:1] == [self._target_index]
        if is_stopped_for_cusp and math.dist(pose.position, poses[self._target_index]) <= tolerance:
            self._index = self._cusps.pop(0)
            self._in_reverse = self._is_behind(pose.yaw)
        self._index += int(
            np.hypot(*(poses[self._index : max(self._target_index, self._index) + 1] - pose.position).T).argmin()
        )
        end = self._cusps[0] if self._cusps else len(poses) - 1
        index = self._find_straight_end(end)
        passable = costmap.is_passable(poses[index : min(index + round(MAX_DETOUR_LENGTH / MIN_SPACING), end) + 1])
        index += int(passable.argmax()) if passable.any() else len(passable) - 1
        self._target_index = index
        if index == len(poses) - 1:
            return goal._replace(in_reverse=self._in_reverse)
        if index == end and not passable.any():  # a blocked cusp is skipped
            self._index, self._in_reverse = self._cusps.pop(0), False
        return Target(Point(*poses[index].tolist()), None, index == end, self._in_reverse)

    def get_point_ahead(self, distance: float) -> Point:
        """The position `distance` metres further along, or the next cusp or the end."""
        end = self._cusps[0] if self._cusps else len(self._poses) - 1
        index = min(int(self._lengths.searchsorted(self._lengths[self._index] + distance)), end)
        return Point(*self._poses[index].tolist())

    def _resample(self) -> Floats:
        indices = np.arange(len(self._path))
        return np.column_stack([np.interp(self._indices, indices, axis) for axis in self._path.T[:2]])

    def _is_behind(self, yaw: float) -> bool:
        dx, dy = self._poses[min(self._index + 3, len(self._poses) - 1)] - self._poses[self._index]
        return bool(dx * math.cos(yaw) + dy * math.sin(yaw) < 0)

    def _find_straight_end(self, end: int) -> int:
        """The last pose up to which the path stays within MAX_DEVIATION of the straight line from the current one."""
        stretch = self._poses[self._index : min(self._index + round(MAX_LOOKAHEAD / MIN_SPACING), end) + 1]
        offsets = (stretch - stretch[0]) @ (1, 1j)
        deviations = np.abs(np.tril((offsets * np.exp(-1j * np.angle(offsets))[:, None]).imag)).max(axis=1)
        return self._index + int(np.logical_and.accumulate(deviations <= MAX_DEVIATION).sum()) - 1


def _find_cusps(poses: Floats) -> list[int]:
    """The indices at which the direction over two poses reverses."""
    before, after = poses[2:-2] - poses[:-4], poses[4:] - poses[2:-2]
    products = (before * after).sum(axis=1)
    cusps: list[int] = []
    for index in np.flatnonzero(products < CUSP_COSINE * np.hypot(*before.T) * np.hypot(*after.T)).tolist():
        if products[index] == products[max(index - 2, 0) : index + 3].min() and index not in cusps[-1:]:
            cusps.append(index + 2)
    return [cusp for previous, cusp in zip([-9, *cusps], cusps, strict=False) if cusp - previous > 2]
