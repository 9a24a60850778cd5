"""Exact ranges to blocked cells and to discs. `field` and `grid` are a world's `cells_to_obstacle` and `placement`."""

import math

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.world.grid import CELL_DIAGONAL, Field, Pair, Triple

EDGE_EPSILON = 1e-6  # cells by which a ray passes a cell's edge
MIN_COMPONENT = 1e-7  # the minimum component of a direction, so that its reciprocal is finite


@kernel(fastmath={"nnan", "nsz", "contract"})
def cast_rays(field: Field, grid: Triple, pose: Triple, mount: Pair, directions: Floats, max_range: float) -> Floats:
    """The exact distance along each direction to a blocked cell, or infinity beyond `max_range`.

    Rays advance by the distance field in open space, and cell by cell near obstacles.
    """
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    x = (pose[0] + cos * mount[0] - sin * mount[1] - grid[0]) / grid[2]
    y = (pose[1] + sin * mount[0] + cos * mount[1] - grid[1]) / grid[2]
    ranges = np.zeros(len(directions))
    if not (0 <= x < field.shape[1] and 0 <= y < field.shape[0]):
        return ranges
    rays = np.empty((len(directions), 6))
    for beam in range(len(directions)):
        dx = cos * directions[beam, 0] - sin * directions[beam, 1]
        dy = sin * directions[beam, 0] + cos * directions[beam, 1]
        dx, dy = dx if abs(dx) > MIN_COMPONENT else MIN_COMPONENT, dy if abs(dy) > MIN_COMPONENT else MIN_COMPONENT
        rays[beam, 0], rays[beam, 1], rays[beam, 2], rays[beam, 3] = dx, dy, 1 / dx, 1 / dy
        rays[beam, 4], rays[beam, 5] = (dx > 0) - x, (dy > 0) - y
    # All rays advance together and without branches, so the processor overlaps them. Unsigned indices skip a check.
    active, count, limit = np.arange(len(rays), dtype=np.uint64), len(rays), max_range / grid[2]
    while count:
        active_count = 0
        for slot in range(count):
            ray = active[slot]
            travelled = ranges[ray]
            column, row = int(x + travelled * rays[ray, 0]), int(y + travelled * rays[ray, 1])
            distance = field[np.uint64(row), np.uint64(column)]
            cell_exit = min((column + rays[ray, 4]) * rays[ray, 2], (row + rays[ray, 5]) * rays[ray, 3])
            is_active = (distance > 0) & (travelled <= limit)
            ranges[ray] = travelled + is_active * (
                max(distance - CELL_DIAGONAL, cell_exit - travelled, 0.0) + EDGE_EPSILON
            )
            active[np.uint64(active_count)] = ray
            active_count += is_active
        count = active_count
    for beam in range(len(ranges)):
        ranges[beam] = ranges[beam] * grid[2] if ranges[beam] <= limit else math.inf
    return ranges


@kernel
def apply_occlusion(
    ranges: Floats, pose: Triple, mount: Pair, directions: Floats, discs: Floats, radius: float
) -> None:
    """Shorten, in place, the beams that hit a disc. `discs` has a row of x and y for each."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for disc in range(len(discs)):
        dx, dy = discs[disc, 0] - pose[0], discs[disc, 1] - pose[1]
        x, y = cos * dx + sin * dy - mount[0], cos * dy - sin * dx - mount[1]
        tangent_squared = x * x + y * y - radius * radius
        for beam in range(len(ranges)):
            along = x * directions[beam, 0] + y * directions[beam, 1]
            if (along > 0) & (along * along > tangent_squared):
                ranges[beam] = min(ranges[beam], max(along - math.sqrt(along * along - tangent_squared), 0.0))
