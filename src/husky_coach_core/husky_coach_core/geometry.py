"""Points, poses and velocities in the plane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
NOBODY: Floats = np.empty((0, 4))  # people are rows of x, y, vx and vy


class Point(NamedTuple):
    x: float
    y: float


class Velocity(NamedTuple):
    v: float
    w: float


STILL = Velocity(0.0, 0.0)


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    @property
    def position(self) -> Point:
        return Point(self.x, self.y)

    def to_local(self, point: Point) -> Point:
        """A point of the outer frame, as seen from this pose."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        dx, dy = point[0] - self.x, point[1] - self.y
        return Point(cos * dx + sin * dy, cos * dy - sin * dx)

    def to_outer(self, points: Floats) -> Floats:
        """(N, 2) points seen from this pose, in the outer frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        outer: Floats = points @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y)
        return outer

    def to_inner(self, points: Floats) -> Floats:
        """(N, 2) points of the outer frame, as seen from this pose."""
        return Pose(0.0, 0.0, -self.yaw).to_outer(points - (self.x, self.y))


def wrap_angle(angle: float) -> float:
    return math.remainder(angle, math.tau)


def bearing(point: Point) -> float:
    return math.atan2(point[1], point[0])
