"""Clearances between a moving footprint and many points."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.footprint import Edges
from husky_coach_core.robot.motion import compute_cos_sin

Coordinates = NDArray[np.float32]  # (2, N): all x and then all y, so that loops over points are vectorised
FAR = np.float32(1e3)
MAX_GAP, FILL_SPACING = 0.11, 0.018  # metres between the points of adjacent cells, and between those added
MAX_FILL_COUNT = 8  # for each point
RING_COUNT, RING_WIDTH = 64, 0.1  # metres
VECTOR_SIZE = 32  # rows; a remainder costs more than a whole vector
FAR_BITS = FAR.view(np.int32)
OFFSET = np.float32(4)  # metres, which make every clearance positive


@kernel
def select_points(points: Floats, pose: tuple[float, float, float], reach: float) -> Coordinates:
    """Those rows of `points` within `reach` of `pose`, in the frame of `pose`."""
    cos, sin, count = math.cos(pose[2]), math.sin(pose[2]), 0
    local = np.empty((2, len(points)), np.float32)
    for index in range(len(points)):
        dx, dy = points[index, 0] - pose[0], points[index, 1] - pose[1]
        if dx * dx + dy * dy <= reach * reach:
            local[0, count], local[1, count] = cos * dx + sin * dy, cos * dy - sin * dx
            count += 1
    return local[:, :count].copy()


@kernel(fastmath=True)
def sort_into_rings(points: Coordinates) -> tuple[Coordinates, NDArray[np.int64]]:
    """`points` ordered by their ring round the origin, and the first row of each ring with the end of the last."""
    rings = np.minimum(np.sqrt(points[0] ** 2 + points[1] ** 2) / RING_WIDTH, RING_COUNT - 1).astype(np.int64)
    starts, ordered = np.cumsum(np.bincount(rings, minlength=RING_COUNT + 1)), np.empty_like(points)
    for index, ring in enumerate(rings):
        starts[ring] -= 1
        ordered[0, starts[ring]], ordered[1, starts[ring]] = points[0, index], points[1, index]
    return ordered, starts


@kernel(allocates=False)
def get_ring_rows(ring_starts: NDArray[np.int64], distance: float, reach: float) -> tuple[int, int]:
    """A range of rows that holds every point within `reach` of a position at `distance` from the origin."""
    first = ring_starts[min(int(max(distance - reach, 0.0) / RING_WIDTH), RING_COUNT - 1)]
    end = ring_starts[min(int((distance + reach) / RING_WIDTH) + 1, RING_COUNT)]
    return first, min(first + (end - first + VECTOR_SIZE - 1) // VECTOR_SIZE * VECTOR_SIZE, ring_starts[-1])


@kernel(fastmath=True)
def fill_gaps(points: Coordinates) -> Coordinates:
    """Adds points between those of neighbouring cells, so that a corner of the footprint cannot pass between them."""
    xs, ys, count = points[0], points[1], points.shape[1]
    filled, squared = np.empty((2, count + MAX_FILL_COUNT * count), np.float32), np.empty(count, np.float32)
    filled[:, :count], neighbours = points, np.empty(count + 1, np.int64)
    for first in range(len(xs)):
        for other in range(len(xs)):
            squared[other] = (xs[other] - xs[first]) ** 2 + (ys[other] - ys[first]) ** 2
        neighbour_count = 0
        for other in range(len(xs)):
            if squared[other] < MAX_GAP**2:
                neighbours[neighbour_count], neighbour_count = other, neighbour_count + 1
        for second in neighbours[:neighbour_count]:
            is_direct = second > first  # each pair counts once, and only if no third point lies between the two
            for third in neighbours[: neighbour_count * is_direct]:
                is_direct &= (
                    squared[third] + (xs[third] - xs[second]) ** 2 + (ys[third] - ys[second]) ** 2
                    > squared[second] - 1e-6
                )
            part_count = math.ceil(math.sqrt(squared[second]) / FILL_SPACING) if is_direct else 1
            for part in range(1, min(part_count, filled.shape[1] - count + 1)):
                filled[0, count] = xs[first] + (xs[second] - xs[first]) * part / part_count
                filled[1, count] = ys[first] + (ys[second] - ys[first]) * part / part_count
                count += 1
    return filled[:, :count].copy()


@kernel(fastmath=True, allocates=False)
def compute_clearances(edges: Edges, x: float, y: float, yaw: float, points: Coordinates, result: Floats) -> float:
    """Fills `result` with `compute_clearance` of each point for the footprint at (x, y, yaw). Returns the least."""
    cos, sin = compute_cos_sin(yaw)
    return compute_row_clearances(edges, (x, y, cos, sin), points, (0, points.shape[1]), result)


@kernel(fastmath=True, allocates=False)
def compute_row_clearances(
    edges: Edges, pose: tuple[float, float, float, float], points: Coordinates, rows: tuple[int, int], result: Floats
) -> float:
    """The same for the points in the range of `rows`. `pose` is x, y, and the cosine and sine of the yaw."""
    # Minima of integers vectorise, where those of floats do not. Positive floats are ordered as their bits are.
    (x, y, cos, sin), least = pose, FAR_BITS
    for first in range(0, len(edges), 4):  # four edges in one pass, which is all of a rectangle
        a, b = _move_edge(edges, first, x, y, cos, sin), _move_edge(edges, first + 1, x, y, cos, sin)
        c, d = _move_edge(edges, first + 2, x, y, cos, sin), _move_edge(edges, first + 3, x, y, cos, sin)
        least = FAR_BITS
        for index in range(np.uint64(rows[0]), np.uint64(rows[1])):
            px, py = points[0, index], points[1, index]
            clearance = max(
                max(a[0] * px + a[1] * py - a[2], b[0] * px + b[1] * py - b[2]),
                max(c[0] * px + c[1] * py - c[2], d[0] * px + d[1] * py - d[2]),
            )
            result[index] = clearance = max(clearance, result[index]) if first else clearance
            least = min(least, np.float32(clearance + OFFSET).view(np.int32))
    return np.float64(np.int32(least).view(np.float32) - OFFSET)


@kernel(inline="always")
def _move_edge(edges: Edges, index: int, x: float, y: float, cos: float, sin: float) -> tuple[np.float32, ...]:
    edge = min(index, len(edges) - 1)
    normal_x, normal_y = cos * edges[edge, 0] - sin * edges[edge, 1], sin * edges[edge, 0] + cos * edges[edge, 1]
    return np.float32(normal_x), np.float32(normal_y), np.float32(edges[edge, 2] + normal_x * x + normal_y * y)
