"""Random training worlds. Gaps are measured in robot diameters, so that every robot meets tight ones."""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.grid import World

RESOLUTION = 0.1
SIDE_RANGE = (11.0, 19.0)


class MapBuilder:
    """A walled rectangle to draw obstacles on, in metres from its lower left corner."""

    def __init__(self, rng: np.random.Generator, robot_radius: float) -> None:
        self.rng, self.diameter = rng, 2 * robot_radius
        self.width, self.height = rng.uniform(*SIDE_RANGE, 2) * max(1.0, self.diameter / 1.2)
        self.image = Image.new("1", (round(self.width / RESOLUTION), round(self.height / RESOLUTION)), 1)
        self._draw = ImageDraw.Draw(self.image)

    def sample_pose(self) -> Pose:
        """A uniformly random pose, aligned with the axes half of the time."""
        x, y, turn = self.rng.random(3)
        square = self.rng.random() < 0.5
        return Pose(x * self.width, y * self.height, (math.floor(4 * turn) / 4 if square else turn) * math.tau)

    def sample_count(self, min_density: float, max_density: float) -> int:
        """A number of obstacles, from densities per 100 square metres."""
        return round(float(self.rng.uniform(min_density, max_density) * self.width * self.height / 100))

    def sample_gap(self, max_factor: float = 2.0) -> float:
        """A gap of up to `max_factor` times the robot's diameter."""
        return self.diameter * self.rng.uniform(1.12, max_factor)

    def draw_box(self, frame: Pose, left: float, bottom: float, right: float, top: float, free: bool = False) -> None:
        """A rectangle in `frame`: an obstacle, or else free floor."""
        corners = frame.to_outer(np.array([(left, bottom), (right, bottom), (right, top), (left, top)]))
        self._draw.polygon((corners / RESOLUTION).ravel().tolist(), fill=free)

    def draw_disc(self, centre: Pose, radius: float) -> None:
        """A round obstacle of at least one cell."""
        x, y, extent = centre.x / RESOLUTION, centre.y / RESOLUTION, radius / RESOLUTION
        self._draw.ellipse((x - extent, y - extent, x + extent, y + extent), fill=0)
        self._draw.point((x, y), fill=0)


def draw_clutter(builder: MapBuilder, min_density: float = 4, max_density: float = 14) -> None:
    """Boxes and discs of up to 3 m."""
    max_size = builder.rng.uniform(1.0, 3.0)
    for _ in range(builder.sample_count(min_density, max_density)):
        length, width = builder.rng.uniform(0.2, max_size, 2)
        if builder.rng.random() < 0.3:
            builder.draw_disc(builder.sample_pose(), length / 2.5)
        else:
            builder.draw_box(builder.sample_pose(), 0, 0, length, 0.7 * width)


def draw_posts(builder: MapBuilder, min_density: float = 8, max_density: float = 26) -> None:
    """Thin discs."""
    max_radius = builder.rng.uniform(0.05, 0.4)
    for _ in range(builder.sample_count(min_density, max_density)):
        builder.draw_disc(builder.sample_pose(), builder.rng.uniform(0, max_radius))


def draw_aisles(builder: MapBuilder) -> None:
    """Parallel rows of shelves, with gaps."""
    rng = builder.rng
    frame = builder.sample_pose()._replace(x=builder.width / 2, y=builder.height / 2)
    extent = math.hypot(builder.width, builder.height) / 2
    y, max_length = -extent, rng.uniform(4, 12)
    while y < extent:
        depth, x = rng.uniform(0.2, 1.3), -extent - rng.uniform(0, max_length)
        while x < extent:
            length = rng.uniform(2, max_length)
            builder.draw_box(frame, x, y, x + length, y + depth)
            x += length + builder.sample_gap(2.4)
        y += depth + builder.sample_gap(2.8) + 0.2


def draw_rooms(builder: MapBuilder) -> None:
    """Split the floor recursively, with a door or two in each new wall."""
    rng = builder.rng
    min_size, thickness = builder.diameter * rng.uniform(2.2, 4.2), rng.uniform(0.03, 0.3)
    floors, doors = [(0.0, 0.0, builder.width, builder.height)], []
    while floors:
        x, y, width, height = floors.pop()
        across, length = max(width, height), min(width, height)
        if across < 2 * min_size:
            continue
        cut = rng.uniform(min_size, across - min_size)
        if width > height:
            wall = Pose(x + cut, y, math.pi / 2)
            floors += [(x, y, cut, height), (x + cut, y, width - cut, height)]
        else:
            wall = Pose(x, y + cut, 0.0)
            floors += [(x, y, width, cut), (x, y + cut, width, height - cut)]
        builder.draw_box(wall, 0, 0, length, thickness)
        for part in range(parts := max(1, round(length / rng.uniform(4, 10)))):
            door = builder.sample_gap() + RESOLUTION
            doors.append((wall, (part + rng.random()) * (length - door - 0.4) / parts + 0.2, door))
    for wall, offset, door in doors:  # last, so that no later wall ends in a doorway
        builder.draw_box(wall, offset, -0.8, offset + door, thickness + 0.8, free=True)


def draw_dead_ends(builder: MapBuilder) -> None:
    """Long walls, corners and pockets."""
    rng = builder.rng
    for _ in range(builder.sample_count(1.5, 3.5)):
        frame, length, thickness = builder.sample_pose(), rng.uniform(2, 7.5), rng.uniform(0.03, 0.4)
        builder.draw_box(frame, -length / 2, 0, length / 2, thickness)
        for end in (-length / 2, length / 2 - thickness):
            if rng.random() < 0.55:
                builder.draw_box(frame, end, 0, end + thickness, rng.uniform(1, 4))


def draw_corridors(builder: MapBuilder) -> None:
    """Passages and halls cut out of solid ground, as in the map of a building."""
    rng = builder.rng
    builder.draw_box(Pose(0, 0, 0), -1, -1, builder.width + 1, builder.height + 1)
    for index in range(builder.sample_count(2.5, 4.5)):
        frame = builder.sample_pose()._replace(yaw=index * math.pi / 2 + (rng.random() < 0.2) * rng.uniform(-0.8, 0.8))
        half_width = builder.sample_gap(3.0) / 2 + RESOLUTION
        builder.draw_box(frame, -rng.uniform(3, 14), -half_width, rng.uniform(3, 14), half_width, free=True)
        if rng.random() < 0.4:
            builder.draw_box(frame, 0, 0, rng.uniform(2.5, 6), rng.uniform(2.5, 6), free=True)


LAYOUT_PROBABILITIES: dict[Callable[[MapBuilder], None], float] = {
    draw_clutter: 0.17,
    draw_posts: 0.11,
    draw_aisles: 0.18,
    draw_rooms: 0.27,
    draw_dead_ends: 0.17,
    draw_corridors: 0.10,
}


def generate_world(rng: np.random.Generator, robot_radius: float) -> World:
    """A random world, named after its layout."""
    builder = MapBuilder(rng, robot_radius)
    layout = list(LAYOUT_PROBABILITIES)[rng.choice(len(LAYOUT_PROBABILITIES), p=list(LAYOUT_PROBABILITIES.values()))]
    layout(builder)
    if rng.random() < 0.4:
        draw_clutter(builder, 0, 1.5)
        draw_posts(builder, 0, 2.5)
    corner = Point(-round(builder.width / 2, 1), -round(builder.height / 2, 1))
    return World.from_free_cells(
        layout.__name__.removeprefix("draw_"), np.asarray(builder.image, np.uint8) > 0, RESOLUTION, corner
    )
