"""A scan in the odometry frame, with every beam classified and its noise reduced."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.config import Lidar
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.robot.footprint import Edges, compute_clearance
from husky_coach_core.sensing.scan import Scan, is_return

# Kinds of beam. An invalid beam says nothing about its direction; one that hits the robot is outside the view.
INVALID, OWN_BODY, NO_ECHO, ISOLATED, CONFIRMED = range(5)
SURFACE_TOLERANCE = 0.04  # metres between the ranges of neighbouring beams on one surface, besides its slope
SMOOTHING_WIDTH = 0.012  # metres to each side over which ranges are averaged; more would round off corners
NEIGHBOUR_COUNT = 2  # on each side, so that one dropout does not isolate a return


class Projection(NamedTuple):
    """Maps a position in the odometry frame to a beam. The four factors invert the lidar's projected axes."""

    x: float
    y: float
    xx: float
    xy: float
    yx: float
    yy: float
    angle_min: float
    angle_increment: float


class Beams(NamedTuple):
    """One scan's beams. `ranges` is how far each is clear: 0 where it is invalid or hits the robot."""

    ranges: Floats
    kinds: NDArray[np.uint8]
    endpoints: NDArray[np.float64]  # (N, 2), in the odometry frame
    projection: Projection
    timestamp: float

    @classmethod
    def from_scan(cls, scan: Scan, lidar: Lidar, edges: Edges, pose: Pose, timestamp: float) -> Self:
        """`pose` is that of `base_link` at `timestamp`. Raises ZeroDivisionError for a scan plane on its edge."""
        cos, sin, mount = math.cos(pose.yaw), math.sin(pose.yaw), scan.mount
        (ax, ay), (bx, by) = ((cos * x - sin * y, sin * x + cos * y) for x, y in (mount.x_axis, mount.y_axis))
        origin = pose.x + cos * mount.x - sin * mount.y, pose.y + sin * mount.x + cos * mount.y
        scale = 1 / (ax * by - ay * bx)
        angles = float(scan.angle_min), float(scan.angle_increment)
        projection = Projection(*origin, by * scale, -bx * scale, -ay * scale, ax * scale, *angles)
        no_echo_range = math.inf if lidar.no_echo_range is None else lidar.no_echo_range
        limits = float(scan.range_min), float(scan.range_max), float(no_echo_range)
        directions, offset = scan.directions, (float(mount.x), float(mount.y))
        raw_ranges, kinds = _classify_beams(np.array(scan.ranges, np.float64), directions, offset, limits, edges)
        ranges = _confirm_returns(raw_ranges, kinds, abs(angles[1]))
        return cls(ranges, kinds, _compute_endpoints(ranges, directions, origin, cos, sin), projection, timestamp)


@kernel(inline="always", fastmath=FAST_MATH)
def locate_beam(projection: Projection, x: float, y: float) -> tuple[float, float]:
    """The fractional index of the beam through (x, y), which may lie past the last beam, and the range along it."""
    dx, dy = x - projection.x, y - projection.y
    along, across = projection.xx * dx + projection.xy * dy, projection.yx * dx + projection.yy * dy
    # A polynomial arctangent, good to 1e-5 rad. The library's would take most of a grid update's time.
    ratio = min(abs(along), abs(across)) / (max(abs(along), abs(across)) + 1e-12)
    square = ratio * ratio
    angle = ratio * (0.999866 + square * (-0.3302995 + square * (0.180141 + square * (-0.085133 + square * 0.0208351))))
    angle = math.pi / 2 - angle if abs(across) > abs(along) else angle
    angle = math.copysign(math.pi - angle if along < 0 else angle, across)
    turns = (angle - projection.angle_min) * math.copysign(1 / math.tau, projection.angle_increment)
    index = (turns - math.floor(turns)) * (math.tau / abs(projection.angle_increment))
    return index, math.sqrt(along * along + across * across)


@kernel
def _classify_beams(
    ranges: Floats, directions: Floats, origin: tuple[float, float], limits: tuple[float, float, float], edges: Edges
) -> tuple[Floats, NDArray[np.uint8]]:
    range_min, range_max, no_echo_range = limits
    kinds = np.full(len(ranges), INVALID, np.uint8)
    for beam, distance in enumerate(ranges):
        ranges[beam] = 0
        if distance == math.inf or abs(distance - no_echo_range) < 1e-4 or abs(distance - range_max) < 1e-4:
            ranges[beam], kinds[beam] = min(range_max, 1e3), NO_ECHO
        elif is_return(distance, range_min, range_max):
            x, y = origin[0] + distance * directions[beam, 0], origin[1] + distance * directions[beam, 1]
            if compute_clearance(edges, x, y) > 0:
                ranges[beam], kinds[beam] = distance, ISOLATED
            else:
                kinds[beam] = OWN_BODY
    return ranges, kinds


@kernel(fastmath=FAST_MATH)
def _confirm_returns(ranges: Floats, kinds: NDArray[np.uint8], increment: float) -> Floats:
    """Marks the returns that a neighbour confirms, and averages each with symmetric pairs of neighbours."""
    smoothed = ranges.copy()
    for beam, distance in enumerate(ranges):
        if kinds[beam] < ISOLATED:
            continue
        spacing, total, count = distance * increment, distance, 1
        tolerance = SURFACE_TOLERANCE + 3 * spacing
        for offset in range(1, NEIGHBOUR_COUNT + 1):
            left, right = beam - offset, beam + offset
            on_left = left >= 0 and kinds[left] >= ISOLATED and abs(ranges[left] - distance) < tolerance
            on_right = right < len(ranges) and kinds[right] >= ISOLATED and abs(ranges[right] - distance) < tolerance
            if on_left or on_right:
                kinds[beam] = CONFIRMED
            if on_left and on_right and offset * spacing <= SMOOTHING_WIDTH:
                total, count = total + ranges[left] + ranges[right], count + 2
        smoothed[beam] = total / count
    return smoothed


@kernel
def _compute_endpoints(
    ranges: Floats, directions: Floats, origin: tuple[float, float], cos: float, sin: float
) -> NDArray[np.float64]:
    endpoints = np.empty((len(ranges), 2))
    for beam, distance in enumerate(ranges):
        x, y = distance * directions[beam, 0], distance * directions[beam, 1]
        endpoints[beam, 0], endpoints[beam, 1] = origin[0] + cos * x - sin * y, origin[1] + sin * x + cos * y
    return endpoints


@kernel
def count_contradictions(scan: Beams, other: Beams) -> int:
    """The number of confirmed returns of `other` that a beam of `scan` passes through."""
    count = 0
    for beam in np.flatnonzero(other.kinds == CONFIRMED):
        index, distance = locate_beam(scan.projection, other.endpoints[beam, 0], other.endpoints[beam, 1])
        count += index < len(scan.ranges) and scan.ranges[int(index)] > distance + 0.5
    return count
