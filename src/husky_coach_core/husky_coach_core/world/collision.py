"""Exact distances between a convex footprint and blocked cells."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.footprint import compute_distance
from husky_coach_core.world.grid import CELL_DIAGONAL, Field, Triple

Polygon = NDArray[np.float64]  # (N, 2) corners, counter-clockwise


@kernel
def transform_corners(corners: Floats, pose: Triple, scale: float) -> Polygon:
    """`corners` multiplied by `scale`, and then placed at `pose`."""
    cos, sin = math.cos(pose[2]) * scale, math.sin(pose[2]) * scale
    polygon = np.empty((len(corners), 2))
    for index in range(len(corners)):
        x, y = corners[index, 0], corners[index, 1]
        polygon[index, 0], polygon[index, 1] = pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y
    return polygon


@kernel
def compute_cell_distance(polygon: Polygon, x: float, y: float, limit: float) -> float:
    """From a counter-clockwise polygon to the unit square centred on (x, y): 0 if they touch, and at most `limit`."""
    left = bottom = math.inf
    right = top = -math.inf
    is_separated = False  # two convex shapes are disjoint if an edge of either separates them
    for index in range(len(polygon)):
        dx, dy = polygon[index, 0] - x, polygon[index, 1] - y
        normal_x, normal_y = polygon[index, 1] - polygon[index - 1, 1], polygon[index - 1, 0] - polygon[index, 0]
        separation = -(normal_x * dx + normal_y * dy) - (abs(normal_x) + abs(normal_y)) / 2
        if separation > 0:
            if separation**2 >= limit**2 * (normal_x**2 + normal_y**2):
                return limit
            is_separated = True
        left, right, bottom, top = min(left, dx), max(right, dx), min(bottom, dy), max(top, dy)
    if not is_separated and max(left, -right, bottom, -top) <= 0.5:
        return 0.0
    distance = limit
    for index in range(len(polygon)):
        dx, dy = max(abs(polygon[index, 0] - x) - 0.5, 0.0), max(abs(polygon[index, 1] - y) - 0.5, 0.0)
        distance = min(distance, math.sqrt(dx * dx + dy * dy))
    for dx, dy in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)):
        distance = min(distance, compute_distance(polygon, x + dx, y + dy))
    return distance


@kernel
def compute_map_clearance(field: Field, grid: Triple, pose: Triple, corners: Floats, max_clearance: float) -> float:
    """Metres from the footprint at `pose` to the nearest blocked cell: 0 on contact, and at most `max_clearance`.

    `field` and `grid` are a world's `cells_to_obstacle` and `placement`.
    """
    x, y = (pose[0] - grid[0]) / grid[2], (pose[1] - grid[1]) / grid[2]
    if not (0 <= x < field.shape[1] and 0 <= y < field.shape[0]) or field[int(y), int(x)] == 0:
        return 0.0
    polygon = transform_corners(corners, (x, y, pose[2]), 1 / grid[2])
    limit = min(max_clearance / grid[2], field[int(y), int(x)] + CELL_DIAGONAL)
    left, right, bottom, top = polygon[:, 0].min(), polygon[:, 0].max(), polygon[:, 1].min(), polygon[:, 1].max()
    distance = limit
    for row in range(max(int(bottom - limit), 0), min(int(top + limit) + 1, field.shape[0])):
        column, end = max(int(left - distance), 0), min(int(right + distance) + 1, field.shape[1])
        while column < end:
            if field[row, column] == 0 and distance > 0:
                distance = compute_cell_distance(polygon, column + 0.5, row + 0.5, distance)
            column += max(int(field[row, column]), 1)
    return float(distance * grid[2])
