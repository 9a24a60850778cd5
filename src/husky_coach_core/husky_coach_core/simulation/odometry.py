"""Wheel odometry that drifts."""

import math

import numpy as np

from husky_coach_core.geometry import Pose, Velocity, wrap_angle


class Odometry:
    """Measures distance and rotation each `drift` too large or too small. The two signs are random."""

    def __init__(self, start: Pose, drift: float, rng: np.random.Generator) -> None:
        self._true_pose = self._pose = start
        signs = rng.choice((-1, 1), 2) if drift else (0, 0)
        self._distance_gain, self._rotation_gain = 1 + drift * int(signs[0]), 1 + drift * int(signs[1])

    def update(self, true_pose: Pose) -> None:
        """Add the motion since the last update. The yaw of `true_pose` is not wrapped."""
        previous, self._true_pose = self._true_pose, true_pose
        yaw = self._pose.yaw + self._rotation_gain * (true_pose.yaw - previous.yaw)
        error = (self._pose.yaw - previous.yaw + yaw - true_pose.yaw) / 2
        cos, sin = self._distance_gain * math.cos(error), self._distance_gain * math.sin(error)
        dx, dy = true_pose.x - previous.x, true_pose.y - previous.y
        self._pose = Pose(self._pose.x + cos * dx - sin * dy, self._pose.y + sin * dx + cos * dy, yaw)

    def measure_velocity(self, v: float, w: float) -> Velocity:
        """The velocity that odometry reports for the true (v, w)."""
        return Velocity(v * self._distance_gain, w * self._rotation_gain)

    @property
    def pose(self) -> Pose:
        return Pose(self._pose.x, self._pose.y, wrap_angle(self._pose.yaw))
