"""The first level of the cost-to-go: over positions, for everything that the grid remembers."""

import math
from typing import NamedTuple

import numpy as np

from husky_coach_core.geometry import Floats, Point
from husky_coach_core.planning.costmap import SPACING, Costmap
from husky_coach_core.planning.marching import FastMarching, Field, descend

NODES_PER_UPDATE = 70_000  # bounds the time of one update; a larger search continues in the next ones
PADDING = 4.0  # metres of open ground around the robot and all obstacles
SLACK = 5.0  # metres of cost by which the search goes past the robot, which moves before the next search ends
MAX_FAILURES = 3  # searches in a row without a route, so that a phantom in a doorway does not stop the robot


class CostField(NamedTuple):
    """Costs in nodes of open ground. `costs[0, 0]` is at `origin`."""

    costs: Field
    origin: Point
    target: Point


class NavigationFunction:
    """The cost of reaching a target from any position. The previous result stays in use while a search runs."""

    def __init__(self, costmap: Costmap) -> None:
        self._costmap = costmap
        self.clear()

    @property
    def is_searching(self) -> bool:
        return self._search is not None

    @property
    def has_failed(self) -> bool:
        """Whether the last search found no route."""
        return self._failure_count > 0

    def clear(self) -> None:
        self.field: CostField | None = None
        self.has_no_route = False
        self._search: tuple[FastMarching, CostField, tuple[int, int]] | None = None
        self._failure_count = 0

    def update(self, position: Point, target: Point, tolerance: float, radius: float) -> None:
        """Continues the current search, or starts one. The robot may begin up to `radius` from a passable node.

        The route ends within `tolerance` of `target`.
        """
        search, field, start = self._search or self._start_search(position, target, tolerance, radius)
        self._search = search, field, start
        if not search.advance(start, SLACK / SPACING, max_nodes=NODES_PER_UPDATE):
            return
        self._search = None
        if math.isfinite(field.costs[start]):
            self.field, self.has_no_route, self._failure_count = field, False, 0
        else:
            self._failure_count += 1
            if self._failure_count >= MAX_FAILURES or self.field is None:
                self.field, self.has_no_route = None, True

    def get_route(self, position: Point, radius: float, length: float) -> tuple[Floats, float]:
        """The next `length` metres from `position` as (N, 2) points, and the cost in metres. N is 0 without a route."""
        if self.field is None:
            return np.empty((0, 2)), math.inf
        costs, origin, _ = self.field
        row, column = _find_nearest_node(costs, origin, position, radius)
        if not math.isfinite(costs[row, column]):
            return np.empty((0, 2)), math.inf
        return descend(costs, float(column), float(row), length / SPACING) * SPACING + origin, float(
            costs[row, column]
        ) * SPACING

    def _start_search(
        self, position: Point, target: Point, tolerance: float, radius: float
    ) -> tuple[FastMarching, CostField, tuple[int, int]]:
        bounds = self._costmap.get_bounds(*position, PADDING)
        slowness, origin = self._costmap.get_slowness(bounds), Point(bounds[0] * SPACING, bounds[1] * SPACING)
        costs = np.full(slowness.shape, np.inf, np.float32)
        window, distances = _get_distances(costs, origin, target, tolerance)
        # Ending off the target costs more than driving on to it, so only a blocked target is missed.
        costs[window] = np.where(distances <= max(tolerance, SPACING), 4 * distances / SPACING, np.inf)
        _seed_facing_sides(costs, (target.x - origin.x) / SPACING, (target.y - origin.y) / SPACING)
        start = _find_nearest_node(slowness, origin, position, radius)
        return FastMarching(slowness, costs), CostField(costs, origin, target), start


def _get_distances(field: Field, origin: Point, centre: Point, reach: float) -> tuple[tuple[slice, slice], Floats]:
    """The nodes of `field` in a square around `centre`, and their distances from it in metres."""
    slices, offsets = [], []
    for coordinate, count in zip((centre.y - origin.y, centre.x - origin.x), field.shape, strict=True):
        first, last = (
            min(max(math.floor((coordinate + side) / SPACING), 0), count) for side in (-reach, reach + 2 * SPACING)
        )
        slices.append(slice(first, last))
        offsets.append(np.arange(first, last) * SPACING - coordinate)
    return (slices[0], slices[1]), np.hypot(offsets[0][:, None], offsets[1])


def _find_nearest_node(field: Field, origin: Point, position: Point, radius: float) -> tuple[int, int]:
    """The nearest node within `radius` with a finite value; if there is none, the corner, which is never finite."""
    window, distances = _get_distances(field, origin, position, radius)
    distances[~np.isfinite(field[window])] = np.inf
    if not distances.size or distances.min() > radius + SPACING / 2:
        return 0, 0
    row, column = divmod(int(distances.argmin()), distances.shape[1])
    return window[0].start + row, window[1].start + column


def _seed_facing_sides(costs: Field, x: float, y: float) -> None:
    """For a target at column `x` and row `y` outside the window, the sides that face it start at their distances."""
    for lines, across, along in ((costs, y, x), (costs.T, x, y)):
        nearest = min(max(across, 1), len(lines) - 2)
        if nearest != across:
            lines[int(nearest)] = np.hypot(np.arange(lines.shape[1]) - along, across - nearest)
