"""A convex footprint, and distances from it."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig

Edges = NDArray[np.float32]  # one row per edge: the outward unit normal (x, y), and the distance from base_link


@dataclass(frozen=True, eq=False)
class Footprint:
    """A convex polygon in `base_link`."""

    corners: NDArray[np.float64]  # (N, 2), counter-clockwise
    edges: Edges
    circumscribed_radius: float
    bounds: tuple[float, float, float, float]  # the least x and y, and the greatest x and y
    min_width: float  # the narrowest gap that it can drive through

    @classmethod
    @cache
    def from_robot(cls, robot: RobotConfig) -> Self:
        corners = np.array(robot.corners, np.float64)
        dx, dy = (np.roll(corners, -1, axis=0) - corners).T
        normals = np.column_stack([dy, -dx]) / np.hypot(dx, dy)[:, None]
        edges = np.column_stack([normals, (normals * corners).sum(axis=1)]).astype(np.float32)
        (rear, right), (front, left) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return cls(corners, edges, robot.circumscribed_radius, (rear, right, front, left), left - right)


@kernel(inline="always")
def compute_clearance(edges: Edges, x: float, y: float) -> float:
    """A lower bound on the distance to (x, y): exact beside an edge, less off a corner, and negative inside."""
    clearance = -math.inf
    for edge in range(len(edges)):
        clearance = max(clearance, edges[edge, 0] * x + edges[edge, 1] * y - edges[edge, 2])
    return clearance


@kernel
def compute_distance(corners: NDArray[np.float64], x: float, y: float) -> float:
    """The exact distance from the footprint to (x, y); 0 inside it."""
    squared, inside = math.inf, True
    for index in range(len(corners)):
        start_x, start_y = corners[index - 1, 0], corners[index - 1, 1]
        edge_x, edge_y, dx, dy = corners[index, 0] - start_x, corners[index, 1] - start_y, x - start_x, y - start_y
        fraction = min(max((dx * edge_x + dy * edge_y) / (edge_x**2 + edge_y**2), 0.0), 1.0)
        squared = min(squared, (dx - fraction * edge_x) ** 2 + (dy - fraction * edge_y) ** 2)
        inside &= edge_x * dy >= edge_y * dx
    return 0.0 if inside else math.sqrt(squared)
