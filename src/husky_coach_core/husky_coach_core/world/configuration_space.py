"""Where a footprint fits on a map and at which headings, and the routes that it can follow there.

A differential drive can approximate any collision-free motion of its footprint by manoeuvring, so two poses are joined
by a route exactly when they are connected in (x, y, heading).
"""

import heapq
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig, TaskConfig
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.world.collision import compute_cell_distance, transform_corners
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import Field, Lattice, Window, World

Masks = NDArray[np.uint64]  # bit i stands for the heading i * HEADING_STEP

HEADING_COUNT = 64
HEADING_STEP = math.tau / HEADING_COUNT
ALL_HEADINGS = np.uint64(2**HEADING_COUNT - 1)
MIN_SPACING, MAX_SPACING = 0.025, 0.06  # metres between nodes; other maps are resampled
MAX_NODE_COUNT = 25_000_000
MOVES = np.array([(dy, dx) for dy in range(-2, 3) for dx in range(-2, 3) if math.gcd(dy, dx) == 1])
PREFERRED_CLEARANCE = 0.4  # metres beyond the circumscribed radius within which `find_path` adds a cost
PROXIMITY_COST = 8.0  # that cost per metre at no clearance
SMOOTHING_WIDTH = 5  # nodes


class ConfigurationSpace:
    """`headings` holds, for each node of `lattice`, the headings at which the footprint has `margin` of clearance."""

    def __init__(self, world: World, robot: RobotConfig, margin: float) -> None:
        self.world, self._radius = _resample(world), robot.circumscribed_radius
        self.lattice = self.world.build_lattice(1)
        stencil = _get_stencil(robot, margin, self.lattice.spacing)
        self.headings = _compute_free_headings(self.world.blocked, stencil)

    def label_regions(self) -> NDArray[np.int32]:
        """Labels the nodes where the footprint fits, from 1. No route joins nodes with different labels."""
        is_passable = self.headings > 0
        # A move may skip one node, so nodes that are two apart must share a label.
        return np.asarray(ndimage.label(ndimage.maximum_filter(is_passable, 2), np.ones((3, 3)))[0] * is_passable)

    def compute_route_lengths(self, start: Pose, max_length: float) -> tuple[Lattice, Field]:
        """The nodes around `start`, and the length of the shortest route to each; infinite beyond `max_length`."""
        distance = min(max_length, max(self.headings.shape) * self.lattice.spacing) + 3 * self.lattice.spacing
        return self.search_window(self.lattice.get_window(start.position, distance), start, max_length)

    def search_window(self, window: Window, start: Pose, max_length: float = math.inf) -> tuple[Lattice, Field]:
        """As `compute_route_lengths`, for routes that stay within the rows and columns of `window`."""
        lattice, headings = self.lattice.crop(window), np.ascontiguousarray(self.headings[window])
        costs = np.full(headings.shape, lattice.spacing, np.float32)
        return lattice, _search(headings, costs, _get_source(lattice, start), max_length, (0.0, 0.0, -1.0))[0]

    def find_path(self, start: Pose, goal: Point, tolerance: float, *, shortest: bool = False) -> Floats | None:
        """(N, 2) positions from `start` to `goal`, or None if no route comes within `tolerance` of it.

        Unless it is to be the shortest, the path keeps away from obstacles as a global planner's does.
        """
        lattice = self.lattice
        proximity = np.maximum(1 - lattice.clearance / np.float32(self._radius + PREFERRED_CLEARANCE), 0)
        costs = (lattice.spacing * (1 + (0 if shortest else PROXIMITY_COST) * proximity)).astype(np.float32)
        column, row = (np.subtract(goal, lattice.origin) / lattice.spacing).tolist()
        target = row, column, max(tolerance / lattice.spacing, 1.0)
        nodes = _search(self.headings, costs, _get_source(lattice, start), math.inf, target)[1]
        if not len(nodes):
            return None
        positions = nodes[::-1, ::-1] * lattice.spacing + lattice.origin
        smoothed = ndimage.uniform_filter1d(positions, SMOOTHING_WIDTH, axis=0, mode="nearest")
        final_count = math.ceil(math.dist(smoothed[-1], goal) / lattice.spacing)
        return np.vstack([start.position, smoothed[1:-1], np.linspace(smoothed[-1], goal, final_count + 1)])

    def sample_heading(self, row: int, column: int, rng: np.random.Generator) -> float:
        """A uniformly random heading among those that fit at a node."""
        mask = int(self.headings[row, column])
        if mask == ALL_HEADINGS:
            return rng.uniform(-math.pi, math.pi)
        bits = [bit for bit in range(HEADING_COUNT) if mask >> bit & 1]
        return math.remainder(HEADING_STEP * bits[rng.integers(len(bits))], math.tau)


@lru_cache(maxsize=2)
def get_configuration_space(world: World, robot: RobotConfig, margin: float) -> ConfigurationSpace:
    """A cached `ConfigurationSpace`, for consecutive episodes on one world."""
    return ConfigurationSpace(world, robot, margin)


def find_global_path(episode: Episode, task: TaskConfig, *, shortest: bool = False) -> Floats | None:
    """The path that a global planner with the true map would give. It keeps `episodes.route_margin` if it can."""
    assert episode.world is not None, "a global path needs a world"
    for margin in (task.episodes.route_margin, 0.0):
        space = get_configuration_space(episode.world, task.robot, margin)
        if (
            path := space.find_path(episode.start, episode.goal, task.episodes.goal_tolerance, shortest=shortest)
        ) is not None:
            return path
    return None


def compute_path_length(path: Floats) -> float:
    """The length of the polyline through the first two columns of `path`."""
    return float(np.hypot(*np.diff(path[:, :2], axis=0).T).sum())


def _resample(world: World) -> World:
    """The world with cells from MIN_SPACING to MAX_SPACING. A merged cell is blocked if any part of it is."""
    blocked, resolution = world.blocked, world.resolution
    if (factor := math.ceil(MIN_SPACING / resolution - 1e-6)) > 1:
        blocked = np.pad(blocked, [(0, -size % factor) for size in blocked.shape], constant_values=True)
        blocked = np.asarray(blocked.reshape(len(blocked) // factor, factor, -1, factor).any(axis=(1, 3)))
        return World(world.name, blocked, resolution * factor, world.origin)
    if (factor := min(math.ceil(resolution / MAX_SPACING), math.isqrt(MAX_NODE_COUNT // blocked.size))) > 1:
        return World(world.name, blocked.repeat(factor, 0).repeat(factor, 1), resolution / factor, world.origin)
    return world


def _get_source(lattice: Lattice, start: Pose) -> tuple[int, int, int]:
    return *lattice.get_node(start.position), round(start.yaw / HEADING_STEP) % HEADING_COUNT


@lru_cache(maxsize=16)
def _get_stencil(robot: RobotConfig, margin: float, spacing: float) -> Masks:
    radius = math.ceil((robot.circumscribed_radius + margin) / spacing + 0.5)
    return _compute_stencil(Footprint.from_robot(robot).corners / spacing, margin / spacing + 1e-6, radius)


@kernel
def _compute_stencil(corners: Floats, margin: float, radius: int) -> Masks:
    """For each node around a blocked cell at the centre, the headings at which the footprint is within `margin`."""
    stencil = np.zeros((2 * radius + 1, 2 * radius + 1), np.uint64)
    for bit in range(HEADING_COUNT):
        polygon = transform_corners(corners, (0.0, 0.0, bit * HEADING_STEP), 1.0)
        for row in range(len(stencil)):
            for column in range(len(stencil)):
                if compute_cell_distance(polygon, float(radius - column), float(radius - row), margin) < margin:
                    stencil[row, column] |= np.uint64(1) << np.uint64(bit)
    return stencil


@kernel
def _compute_free_headings(blocked: NDArray[np.bool_], stencil: Masks) -> Masks:
    (row_count, column_count), radius = blocked.shape, len(stencil) // 2
    headings = np.zeros(blocked.shape, np.uint64)
    for row in range(row_count):
        for column in range(column_count):
            if not blocked[row, column]:
                headings[row, column] = ALL_HEADINGS
    for row in range(row_count):
        for column in range(column_count):
            above, below = max(row - 1, 0), min(row + 1, row_count - 1)
            left, right = max(column - 1, 0), min(column + 1, column_count - 1)
            is_interior = blocked[above, column] & blocked[below, column] & blocked[row, left] & blocked[row, right]
            if blocked[row, column] and not is_interior:
                for y in range(max(row - radius, 0), min(row + radius + 1, row_count)):
                    for x in range(max(column - radius, 0), min(column + radius + 1, column_count)):
                        headings[y, x] &= ~stencil[y - row + radius, x - column + radius]
    return headings


@kernel
def _dilate_headings(mask: np.uint64) -> np.uint64:
    one, last = np.uint64(1), np.uint64(HEADING_COUNT - 1)
    return mask | mask << one | mask >> last | mask >> one | mask << last


@kernel
def _fill_headings(mask: np.uint64, free: np.uint64) -> np.uint64:
    """The headings that can be reached from those of `mask` by turning on the spot."""
    if free == ALL_HEADINGS:
        return free
    while _dilate_headings(mask) & free != mask:
        mask = _dilate_headings(mask) & free
    return mask


@kernel
def _search(
    headings: Masks, costs: Field, source: tuple[int, int, int], max_cost: float, target: tuple[float, float, float]
) -> tuple[Field, NDArray[np.int64]]:
    """Dijkstra's algorithm over nodes, each visited once for every run of headings that it can turn through.

    `source` is a row, a column and a heading's bit, and `target` a row, a column and a radius. Returns the cost of
    each node, and the (row, column) nodes from the target back to the source, or none if it was not reached.
    """
    (row_count, column_count), empty = headings.shape, np.uint64(0)
    totals = np.full(headings.shape, np.inf, np.float32)
    visited, queued = np.zeros(headings.shape, np.uint64), np.zeros(headings.shape, np.uint64)
    visits = [(0, 0, -1)]  # row, column, and the index of the previous visit
    queue = [(0.0, 0, empty, 0)][:0]
    # The start lies between nodes and between headings, so its neighbours are sources too.
    for row in range(max(source[0] - 1, 0), min(source[0] + 2, row_count)):
        for column in range(max(source[1] - 1, 0), min(source[1] + 2, column_count)):
            cost = math.hypot(row - source[0], column - source[1]) * costs[row, column]
            mask = _dilate_headings(np.uint64(1) << np.uint64(source[2])) & headings[row, column]
            heapq.heappush(queue, (cost, row * column_count + column, mask, 0))
    while queue:
        cost, node, mask, previous = heapq.heappop(queue)
        row, column = divmod(node, column_count)
        mask &= ~visited[row, column]
        if mask == empty:
            continue
        mask = _fill_headings(mask, headings[row, column])
        visited[row, column] |= mask
        totals[row, column] = min(totals[row, column], cost)
        visits.append((row, column, previous))
        if target[2] > 0 and (row - target[0]) ** 2 + (column - target[1]) ** 2 <= target[2] ** 2:
            path, index = [(row, column)], previous
            while index > 0:
                path.append(visits[index][:2])
                index = visits[index][2]
            return totals, np.array(path)
        mask = _dilate_headings(mask)
        for move in range(len(MOVES)):
            y, x = row + MOVES[move, 0], column + MOVES[move, 1]
            if not (0 <= y < row_count and 0 <= x < column_count):
                continue
            unvisited = mask & headings[y, x] & ~visited[y, x]
            if unvisited == empty:
                continue
            total = cost + math.sqrt(MOVES[move, 0] ** 2 + MOVES[move, 1] ** 2) * costs[y, x]
            if total <= max_cost and (total < totals[y, x] or unvisited & ~queued[y, x] != empty):
                queued[y, x] |= unvisited
                totals[y, x] = min(totals[y, x], total)
                heapq.heappush(queue, (total, y * column_count + x, unvisited, len(visits) - 1))
    return totals, np.empty((0, 2), np.int64)
