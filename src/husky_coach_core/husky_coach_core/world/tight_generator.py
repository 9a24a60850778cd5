"""Random worlds with little clearance, scaled to the robot and rotated by any angle."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import Pose
from husky_coach_core.world.configuration_space import ConfigurationSpace, compute_path_length
from husky_coach_core.world.episodes import MAX_ATTEMPTS, Episode, NoSpaceError
from husky_coach_core.world.rotated_map_builder import RotatedMapBuilder

CYLINDER_RADIUS = 0.075

Layout = Callable[[RotatedMapBuilder], tuple[Pose, Pose]]  # draws obstacles, and returns the start and the goal


def draw_doors(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """Three rooms in a row, with one door in each wall between them."""
    rng, half_side = builder.rng, builder.half_side
    walls = half_side * rng.uniform(0.18, 0.45, 2) * (-1, 1)
    _draw_clutter(builder, rng.uniform(0, 0.1))
    start = _sample_open_pose(builder, (-half_side, walls[0] - 0.15))
    goal = _sample_open_pose(builder, (walls[1] + 0.15, half_side))
    for x in walls:
        half_thickness, width = rng.uniform(0.04, 0.15), builder.sample_opening()
        y = rng.uniform(-half_side, half_side - width)
        builder.draw_box(x - half_thickness, -half_side - 1, x + half_thickness, half_side + 1)
        builder.draw_box(x - builder.radius, y, x + builder.radius, y + width, free=True)
    return start, goal


def draw_corridors(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """Three corridors in a Z between two chambers. The robot may start in the first, facing either way."""
    rng, half_side, radius = builder.rng, builder.half_side, builder.radius
    builder.draw_box(-half_side - 1, -half_side - 1, half_side + 1, half_side + 1)
    end, bend = half_side - radius - 0.6, half_side * rng.uniform(-0.1, 0.3)
    first_y, last_y = end * rng.choice((-1, 1)) * rng.uniform((0.2, -1), (1, 0.2))
    corners = [(-end, first_y), (bend, first_y), (bend, last_y), (end, last_y)]
    for index, (x, y) in enumerate(corners):
        size = 2 * radius + (rng.uniform(0.5, 1.2) if index in (0, 3) else rng.uniform(-0.1, 0.5))
        builder.draw_rotated_box(Pose(x, y, 0.0), size, size, free=True)
    for (left, bottom), (right, top) in itertools.pairwise(corners):
        half = builder.sample_opening() / 2 + 0.05
        builder.draw_box(left - half, min(bottom, top) - half, right + half, max(bottom, top) + half, free=True)
    start = Pose(-end, first_y, rng.uniform(-math.pi, math.pi))
    if rng.random() < 0.5:
        start = _align_footprint(builder, rng.uniform(-end, bend), first_y, math.pi * rng.integers(2))
    return start, Pose(end, last_y, 0.0)


def draw_dead_end(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """The robot starts inside a dead end, and usually faces the closed end."""
    rng, radius, half_side = builder.rng, builder.radius, builder.half_side
    half_width, thickness = builder.sample_opening() / 2, rng.uniform(0.08, 0.3)
    entrance = -half_side + 2 * radius + rng.uniform(0.5, 1.5)
    end = entrance + 2 * radius + rng.uniform(0.3, 2.5)
    _draw_clutter(builder, rng.uniform(0, 0.1))
    goal = _sample_open_pose(builder, (end + thickness, half_side) if rng.random() < 0.6 else (-half_side, entrance))
    builder.draw_box(entrance, -half_width - thickness - 0.05, end + thickness, half_width + thickness + 0.05)
    builder.draw_box(entrance - 2 * radius, -half_width, end, half_width, free=True)
    x = end - radius - rng.uniform(0, 0.6)
    return _align_footprint(builder, x, 0.0, math.pi * (rng.random() < 0.25)), goal


def draw_wall(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """The robot starts a few centimetres beside a long wall, and the goal is on either side of it."""
    rng, half_side = builder.rng, builder.half_side
    half_length = rng.uniform(0.3, 1.0) * (half_side - 2 * builder.radius - 0.3)
    goal = _sample_open_pose(
        builder, (-half_side, -half_side / 3) if rng.random() < 0.7 else (half_side / 2, half_side)
    )
    builder.draw_box(-rng.uniform(0.08, 0.3), -half_length, 0.0, half_length)
    x = builder.footprint.min_width / 2 + builder.protrusion + rng.uniform(0.04, 0.2)
    return _align_footprint(builder, x, rng.uniform(-half_length, half_length), rng.choice((-1, 1)) * math.pi / 2), goal


def draw_clutter(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """Posts and boxes between the start and the goal."""
    _draw_clutter(builder, builder.rng.uniform(0.25, 0.55))
    half_side = builder.half_side
    return _sample_open_pose(builder, (-half_side, -half_side / 2)), _sample_open_pose(
        builder, (half_side / 2, half_side)
    )


def draw_cylinders(builder: RotatedMapBuilder) -> tuple[Pose, Pose]:
    """A dense field of short rows of cylinders, across the whole floor."""
    rng, half_side = builder.rng, builder.half_side
    field = half_side - 2 * builder.radius - 0.6
    excluded_area = math.pi * (builder.footprint.min_width / 2 + 3 * CYLINDER_RADIUS) ** 2
    for _ in range(round(rng.uniform(0.5, 1.0) * 4 * field * half_side / excluded_area)):
        x, y, yaw = builder.sample_pose((-field, field))
        for offset in 2 * CYLINDER_RADIUS * np.arange(rng.integers(1, 4)):
            builder.draw_disc(Pose(x + offset * math.cos(yaw), y + offset * math.sin(yaw), 0.0), CYLINDER_RADIUS)
    return _sample_open_pose(builder, (-half_side, -field)), _sample_open_pose(builder, (field, half_side))


LAYOUT_PROBABILITIES: dict[Layout, float] = {
    draw_doors: 0.3,
    draw_corridors: 0.15,
    draw_dead_end: 0.15,
    draw_wall: 0.07,
    draw_clutter: 0.15,
    draw_cylinders: 0.18,
}


class TightEpisodes:
    """Each episode in a new world, which is named after its layout. The layout sets the start and the goal."""

    def __init__(self, robot: RobotConfig, rules: EpisodeRules) -> None:
        self._robot, self._rules = robot, rules

    def sample(self, rng: np.random.Generator) -> Episode:
        """The layout is chosen first, so that those which often have no route are not under-represented."""
        layout = list(LAYOUT_PROBABILITIES)[rng.choice(len(LAYOUT_PROBABILITIES), p=[*LAYOUT_PROBABILITIES.values()])]
        name, margin = layout.__name__.removeprefix("draw_"), self._rules.route_margin
        for _ in range(MAX_ATTEMPTS):
            builder = RotatedMapBuilder(self._robot, rng)
            start, goal = map(builder.to_world, layout(builder))
            world = builder.build_world(name)
            path = ConfigurationSpace(world, self._robot, margin).find_path(start, goal.position, 0, shortest=True)
            if path is not None:
                return Episode(world, start, goal.position, route_length=compute_path_length(path))
        raise NoSpaceError(f"tight worlds of layout '{name}' have no route with episodes.route_margin={margin:g} m")


def _draw_clutter(builder: RotatedMapBuilder, density: float) -> None:
    """`density` is the number of obstacles on a square whose side is the robot's width plus 0.35 m."""
    rng = builder.rng
    for _ in range(round(density * (2 * builder.half_side / (builder.footprint.min_width + 0.35)) ** 2)):
        if rng.random() < 0.55:
            builder.draw_disc(builder.sample_pose(), rng.uniform(0.01, 0.12))
        else:
            builder.draw_rotated_box(builder.sample_pose(), *rng.uniform(0.2, (1.2, 0.7)))


def _sample_open_pose(builder: RotatedMapBuilder, x_range: tuple[float, float]) -> Pose:
    """Samples a pose, and clears enough floor around it for the robot to turn."""
    radius = builder.radius + builder.rng.uniform(0.1, 0.3)
    pose = builder.sample_pose(x_range, radius)
    builder.draw_disc(pose, radius, free=True)
    return pose


def _align_footprint(builder: RotatedMapBuilder, x: float, y: float, yaw: float) -> Pose:
    """The pose at which the footprint's centre line passes through (x, y), for footprints that are off centre too."""
    offset = builder.footprint.corners[:, 1].max() - builder.footprint.min_width / 2
    return Pose(x + offset * math.sin(yaw), y - offset * math.cos(yaw), float(yaw))
