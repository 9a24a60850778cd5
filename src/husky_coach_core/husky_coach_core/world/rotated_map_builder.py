"""Draws obstacles and openings of exact sizes on a floor that is rotated against the grid."""

import math

import numpy as np

from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Floats, Point, Pose, wrap_angle
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.world.grid import World

RESOLUTION = 0.05
SIDE_RANGE = (8.0, 11.0)  # metres, for a robot of up to 1.2 m in diameter
DOOR_EXCESS = (0.1, 0.7)  # metres by which doors and dead ends are wider than the robot
AXIS_ALIGNED_PROBABILITY = 0.25


class RotatedMapBuilder:
    """A square floor from -half_side to half_side on both axes of its own frame, which is rotated in the world."""

    def __init__(self, robot: RobotConfig, rng: np.random.Generator) -> None:
        self.rng, self.footprint, self.radius = rng, Footprint.from_robot(robot), robot.circumscribed_radius
        self.half_side = rng.uniform(*SIDE_RANGE) * max(1.0, self.radius / 0.6) / 2
        yaw = rng.integers(4) * math.pi / 2 if rng.random() < AXIS_ALIGNED_PROBABILITY else rng.uniform(0, math.tau)
        self.frame = Pose(0.0, 0.0, float(yaw))
        # A cell is drawn by its centre, and its corners protrude this much further along the frame's axes.
        self.protrusion = RESOLUTION / 2 * (abs(math.cos(yaw)) + abs(math.sin(yaw)))
        self._half_count = math.ceil(self.half_side * 2 * self.protrusion / RESOLUTION**2) + 2
        self._centres = (np.arange(-self._half_count, self._half_count) + 0.5) * RESOLUTION
        self._free = np.zeros((len(self._centres), len(self._centres)), np.bool_)
        self.draw_box(-self.half_side, -self.half_side, self.half_side, self.half_side, free=True)

    def draw_box(self, left: float, bottom: float, right: float, top: float, *, free: bool = False) -> None:
        """A free box is entirely free, so an opening is never narrower than it is drawn."""
        centre = Pose((left + right) / 2, (bottom + top) / 2, 0.0)
        self.draw_rotated_box(centre, abs(right - left), abs(top - bottom), free=free)

    def draw_rotated_box(self, centre: Pose, length: float, width: float, *, free: bool = False) -> None:
        """As `draw_box`, with `length` along the heading of `centre`."""
        window, x, y = self._get_cells(centre, math.hypot(length, width) / 2)
        padding = self.protrusion - 1e-9 if free else 0.0
        self._free[window][(abs(x) <= length / 2 + padding) & (abs(y) <= width / 2 + padding)] = free

    def draw_disc(self, centre: Pose, radius: float, *, free: bool = False) -> None:
        """A disc of any radius covers at least one cell."""
        window, x, y = self._get_cells(centre, radius)
        distances = np.hypot(x, y)
        self._free[window][distances <= max(radius, min(distances.min(initial=math.inf), RESOLUTION))] = free

    def sample_pose(self, x_range: tuple[float, float] | None = None, margin: float = 0.0) -> Pose:
        """A uniformly random pose, at least `margin` from the floor's edges and from the ends of `x_range`."""
        left, right = x_range or (-self.half_side, self.half_side)
        x = (left + right) / 2 + self.rng.uniform(-1, 1) * max((right - left) / 2 - margin, 0)
        return Pose(x, self.rng.uniform(-1, 1) * (self.half_side - margin), self.rng.uniform(-math.pi, math.pi))

    def sample_opening(self) -> float:
        """The width of a door or a dead end."""
        return self.footprint.min_width + self.rng.uniform(*DOOR_EXCESS)

    def to_world(self, pose: Pose) -> Pose:
        """A pose of the floor's frame, in the world's frame."""
        x, y = self.frame.to_outer(np.array(pose.position)).tolist()
        return Pose(x, y, wrap_angle(pose.yaw + self.frame.yaw))

    def build_world(self, name: str) -> World:
        """The world as it is drawn so far."""
        corner = -self._half_count * RESOLUTION
        return World.from_free_cells(name, self._free, RESOLUTION, Point(corner, corner))

    def _get_cells(self, centre: Pose, radius: float) -> tuple[tuple[slice, slice], Floats, Floats]:
        """The cells within `radius` of `centre`, and their coordinates in its frame."""
        x, y, yaw = self.to_world(centre)
        bounds = np.array([-1, 1]) * (radius + 2 * RESOLUTION)
        rows, columns = slice(*self._centres.searchsorted(y + bounds)), slice(*self._centres.searchsorted(x + bounds))
        dx, dy, cos, sin = self._centres[columns] - x, self._centres[rows, None] - y, math.cos(yaw), math.sin(yaw)
        return (rows, columns), cos * dx + sin * dy, cos * dy - sin * dx
