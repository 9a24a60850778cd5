"""The one place where ranges become points."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import Lidar
from husky_coach_core.geometry import Floats

Points = NDArray[np.float32]


class Mount(NamedTuple):
    """A lidar's position in `base_link`, and the x and y axes of its own frame projected onto the ground."""

    x: float
    y: float
    x_axis: tuple[float, float]
    y_axis: tuple[float, float]

    @classmethod
    def from_lidar(cls, lidar: Lidar) -> Self:
        cos, sin, hand = math.cos(lidar.yaw), math.sin(lidar.yaw), -1 if lidar.upside_down else 1
        return cls(lidar.x, lidar.y, (cos, sin), (-hand * sin, hand * cos))

    @classmethod
    def from_transform(cls, x: float, y: float, quaternion: tuple[float, float, float, float]) -> Self:
        """From a translation and an (x, y, z, w) rotation, as TF gives them."""
        i, j, k, w = quaternion
        return cls(x, y, (1 - 2 * (j * j + k * k), 2 * (i * j + k * w)), (2 * (i * j - k * w), 1 - 2 * (i * i + k * k)))


@dataclass(frozen=True)
class Scan:
    """The fields of a `LaserScan` that matter, and where it was taken from."""

    ranges: Floats
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    mount: Mount

    @classmethod
    def from_ranges(cls, ranges: ArrayLike, lidar: Lidar) -> Self:
        """For ranges that are spread evenly over the lidar's field of view, from its first beam to its last."""
        array = np.asarray(ranges, np.float64)
        increment = lidar.field_of_view / max(array.size - 1, 1)
        return cls(
            array, -lidar.field_of_view / 2, increment, lidar.range_min, lidar.range_max, Mount.from_lidar(lidar)
        )

    @property
    def directions(self) -> NDArray[np.float64]:
        """(N, 2) in `base_link`: where each beam is after one metre."""
        return beam_directions(self.mount, self.angle_min, self.angle_increment, len(self.ranges))


@lru_cache(maxsize=64)
def beam_directions(mount: Mount, angle_min: float, angle_increment: float, beams: int) -> NDArray[np.float64]:
    angles = angle_min + angle_increment * np.arange(beams)
    return np.asarray(np.outer(np.cos(angles), mount.x_axis) + np.outer(np.sin(angles), mount.y_axis), np.float64)


def scan_to_points(scan: Scan, half_size: tuple[float, float]) -> Points:
    """(N, 2) points in `base_link`. Invalid readings, and returns from inside the footprint, give none."""
    ranges = np.asarray(scan.ranges, np.float64)
    limits = float(scan.range_min), float(scan.range_max)
    return _compute_points(ranges, scan.directions, (float(scan.mount.x), float(scan.mount.y)), limits, half_size)


@kernel(inline="always")
def is_return(distance: float, range_min: float, range_max: float) -> bool:
    """Whether a reading is a distance to something. Some drivers report exactly `range_max` for no echo."""
    return distance > 0 and range_min <= distance < range_max - 1e-4


@kernel
def _compute_points(
    ranges: Floats,
    directions: Floats,
    origin: tuple[float, float],
    limits: tuple[float, float],
    half_size: tuple[float, float],
) -> Points:
    points = np.empty((len(ranges), 2), np.float32)
    count = 0
    for beam, distance in enumerate(ranges):
        if is_return(distance, limits[0], limits[1]):
            x, y = origin[0] + distance * directions[beam, 0], origin[1] + distance * directions[beam, 1]
            if abs(x) > half_size[0] or abs(y) > half_size[1]:
                points[count, 0], points[count, 1] = x, y
                count += 1
    return points[:count]


@kernel
def clearance(points: Points, half_size: tuple[float, float]) -> float:
    """From the footprint to the nearest point; infinite if there is none."""
    nearest = math.inf
    for index in range(len(points)):
        dx, dy = max(abs(points[index, 0]) - half_size[0], 0.0), max(abs(points[index, 1]) - half_size[1], 0.0)
        nearest = min(nearest, dx * dx + dy * dy)
    return math.sqrt(nearest)
