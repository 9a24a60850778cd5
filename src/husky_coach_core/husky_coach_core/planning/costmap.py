"""The cost of driving through each position, for a robot that is lined up with the gap there."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.sensing.obstacle_layer import MAPPING_RANGE
from husky_coach_core.sensing.rolling import RollingWindow

SPACING = 0.1  # metres; node (column, row) is at (column, row) * SPACING in the odometry frame
SIZE = 1024
MARGINAL, LETHAL = 254, 255
NODE_TOLERANCE = 0.06  # a gap's centre line can be this far from the nearest chain of nodes
GAP_ALLOWANCE = 0.02  # metres of a gap that noise takes, besides the margins
MARGINAL_GAP = 0.06  # a gap that seems this much too narrow is tried if there is no other route
NARROW_GAP = 0.1  # a gap with less than this to spare is slow and uncertain to pass
NARROW = 200  # costs up to this are for closeness, and those above it for narrow gaps
CLOSE_SLOWNESS, NARROW_SLOWNESS, MARGINAL_SLOWNESS = 3.0, 60.0, 200.0
# The time to cross a node of each cost, relative to open ground.
SLOWNESS = np.array(
    [
        *np.linspace(1, CLOSE_SLOWNESS, NARROW),
        *np.geomspace(CLOSE_SLOWNESS, NARROW_SLOWNESS, MARGINAL - NARROW),
        MARGINAL_SLOWNESS,
        np.inf,
    ],
    np.float32,
)

Bounds = tuple[int, int, int, int]  # first column, first row, last column and last row


class Costmap:
    """Unknown ground costs the same as open ground, so that no prior map is needed."""

    def __init__(self) -> None:
        self._window = RollingWindow(SIZE, SPACING)
        self._obstacle_bounds: Bounds | None = None

    def update(self, x: float, y: float, points: Floats, passage_width: float, preferred_clearance: float) -> None:
        """Recomputes the nodes within MAPPING_RANGE of (x, y). `passage_width` is the footprint's plus its margins."""
        self._window.recentre(x, y)
        column, row, half_size = round(x / SPACING), round(y / SPACING), round(MAPPING_RANGE / SPACING)
        gap = passage_width + GAP_ALLOWANCE
        _update_costs(
            self._window.array, column - half_size, row - half_size, 2 * half_size, points, gap, preferred_clearance
        )
        if len(points):
            nodes = points.T / SPACING
            bounds = *(math.floor(axis.min()) for axis in nodes), *(math.ceil(axis.max()) for axis in nodes)
            self._obstacle_bounds = _merge_bounds(bounds, self._obstacle_bounds or bounds)

    def get_bounds(self, x: float, y: float, padding: float) -> Bounds:
        """The nodes that a route from (x, y) may need: it and all obstacles, with `padding` metres around them."""
        column, row, pad, limit = round(x / SPACING), round(y / SPACING), round(padding / SPACING), SIZE // 2 - 2
        own = column, row, column, row
        left, bottom, right, top = _merge_bounds(own, self._obstacle_bounds or own)
        return (
            max(left - pad, column - limit),
            max(bottom - pad, row - limit),
            min(right + pad, column + limit),
            min(top + pad, row + limit),
        )

    def get_slowness(self, bounds: Bounds) -> NDArray[np.float32]:
        """A copy of the nodes within `bounds`, with an impassable border."""
        return _copy_slowness(self._window.array, bounds, SLOWNESS)

    def is_passable(self, points: Floats) -> NDArray[np.bool_]:
        """For each of (N, 2) `points`, whether the robot's centre can be there."""
        columns, rows = np.round(points / SPACING).astype(np.int64).T % SIZE
        return np.asarray(self._window.array[rows, columns] < MARGINAL)

    def clear(self) -> None:
        self._window.clear()
        self._obstacle_bounds = None


def _merge_bounds(a: tuple[int, ...], b: tuple[int, ...]) -> Bounds:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@kernel
def _copy_slowness(costs: NDArray[np.uint8], bounds: Bounds, table: NDArray[np.float32]) -> NDArray[np.float32]:
    slowness = np.full((bounds[3] - bounds[1] + 1, bounds[2] - bounds[0] + 1), np.inf, np.float32)
    for row in range(1, slowness.shape[0] - 1):
        source, target = costs[(bounds[1] + row) & (SIZE - 1)], slowness[row]
        for column in range(1, len(target) - 1):
            target[np.uint64(column)] = table[source[np.uint64((bounds[0] + column) & (SIZE - 1))]]
    return slowness


@kernel(fastmath=FAST_MATH)
def _update_costs(
    costs: NDArray[np.uint8], left: int, bottom: int, size: int, points: Floats, gap: float, preferred_clearance: float
) -> None:
    """Compares the distance between the obstacles on both sides with `gap`, which is exact whatever the spacing."""
    xs, ys = (points[:, 0] / SPACING - left).astype(np.float32), (points[:, 1] / SPACING - bottom).astype(np.float32)
    reach = (gap / 2 + preferred_clearance) / SPACING
    squared, nearest = _find_nearest_points(xs, ys, size, reach)
    lethal_distance = max(gap / 2 - NODE_TOLERANCE - MARGINAL_GAP / 2, 0.75 * SPACING)
    for row in range(1, size - 1):
        target = costs[(bottom + row) & (SIZE - 1)]
        for column in range(1, size - 1):
            cost, own = 0, nearest[row, column]
            if own >= 0:
                distance = math.sqrt(squared[row, column]) * SPACING
                cost = int(NARROW * min(1 - (distance - gap / 2) / preferred_clearance, 1.0) ** 2)
                if distance < lethal_distance:
                    cost = LETHAL
                elif distance < gap / 2 + SPACING:
                    cost = MARGINAL if distance < gap / 2 - NODE_TOLERANCE else cost
                    for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                        other = nearest[r, c]
                        if other >= 0 and (xs[own] - column) * (xs[other] - c) + (ys[own] - row) * (ys[other] - r) < 0:
                            width = math.sqrt((xs[own] - xs[other]) ** 2 + (ys[own] - ys[other]) ** 2) * SPACING
                            cost = max(cost, _get_gap_cost(width - gap))
            target[(left + column) & (SIZE - 1)] = cost


@kernel(inline="always")
def _get_gap_cost(spare_width: float) -> int:
    if spare_width < 0:
        return LETHAL if spare_width < -MARGINAL_GAP else MARGINAL
    return int(MARGINAL - 1 - (MARGINAL - NARROW) * spare_width / NARROW_GAP) if spare_width < NARROW_GAP else 0


@kernel(fastmath=FAST_MATH)
def _find_nearest_points(
    xs: NDArray[np.float32], ys: NDArray[np.float32], size: int, reach: float
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """For each node, the squared distance to the nearest point within `reach` nodes, and its index or -1."""
    squared, nearest = np.full(size * size, reach * reach, np.float32), np.full(size * size, -1, np.int32)
    for point in range(len(xs)):
        x, y, index = xs[point], ys[point], np.int32(point)
        first, last = max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, size)
        for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, size)):
            across = (np.float32(row) - y) * (np.float32(row) - y)
            for column in range(first, last):
                node, along = np.uint64(row * size + column), np.float32(column) - x
                candidate, best = along * along + across, squared[node]
                nearest[node] = index if candidate < best else nearest[node]
                squared[node] = min(candidate, best)
    return squared.reshape(size, size), nearest.reshape(size, size)
