"""Finds the passages between open areas in which a robot cannot turn, by a watershed of the map's clearance."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Point
from husky_coach_core.world.grid import Field, Lattice, World

Indices = NDArray[np.int32]

APPROACH_DISTANCE = 1.8  # the preferred metres from a bottleneck to its endpoints
DISTANCE_WEIGHT = 2.0  # of that preference, against an endpoint's clearance
MERGE_DISTANCE = 0.15  # metres; cells of a watershed line that are this near belong to one passage


class Bottleneck(NamedTuple):
    """The narrowest point of a passage, and a position on open floor at each end of it."""

    position: Point
    width: float
    endpoints: tuple[Point, Point]


def find_bottlenecks(world: World, open_clearance: float, width_range: tuple[float, float]) -> list[Bottleneck]:
    """The passages within `width_range` between connected regions that have `open_clearance`, by width."""
    lattice = world.build_lattice(1)
    regions = ndimage.label(lattice.clearance >= open_clearance, np.ones((3, 3)))[0].astype(np.int32)
    origins, contacts = _flood(lattice.clearance, regions, max(width_range[0] / 2 - lattice.spacing, lattice.spacing))
    pairs = np.sort(regions.take(origins.take(contacts)), axis=1)
    nodes = np.column_stack(np.unravel_index(contacts[:, 0], regions.shape))
    heights = lattice.clearance.take(contacts).min(axis=1)
    bottlenecks = []
    for pair in np.unique(pairs, axis=0):
        indices = np.flatnonzero((pairs == pair).all(axis=1))
        lines = _group_nodes(nodes[indices], math.ceil(MERGE_DISTANCE / lattice.spacing / 2))
        for line in np.unique(lines):
            saddle = indices[lines == line][heights[indices[lines == line]].argmax()]
            position, width = _measure_gap(world, *nodes[saddle].tolist())
            if width_range[0] <= width < width_range[1]:
                first, second = (
                    _choose_endpoint(lattice, origin, position, heights[saddle], open_clearance)
                    for origin in origins.take(contacts[saddle]).tolist()
                )
                bottlenecks.append(Bottleneck(position, width, (first, second)))
    return _remove_duplicates(bottlenecks)


def _remove_duplicates(bottlenecks: list[Bottleneck]) -> list[Bottleneck]:
    """Orders them by width. A tiny open region inside a passage gives two, of which the narrower is kept."""
    kept = list[Bottleneck]()
    for candidate in sorted(bottlenecks, key=lambda item: (round(item.width, 3), item.position)):
        if all(math.dist(candidate.position, other.position) > other.width / 2 for other in kept):
            kept.append(candidate)
    return kept


def _group_nodes(nodes: NDArray[np.intp], radius: int) -> Indices:
    """A label for each node, which is the same for nodes that are chained within twice `radius`."""
    rows, columns = (nodes - nodes.min(axis=0)).T
    mask = np.zeros((rows.max() + 1, columns.max() + 1), np.bool_)
    mask[rows, columns] = True
    return np.asarray(ndimage.label(ndimage.maximum_filter(mask, 2 * radius + 1))[0][rows, columns])


def _measure_gap(world: World, row: int, column: int) -> tuple[Point, float]:
    """The middle and the length of the shortest segment between blocked cells on opposite sides of a cell."""
    radius = math.ceil(world.cells_to_obstacle[row, column]) + 3
    top, left = max(row - radius, 0), max(column - radius, 0)
    cells = np.argwhere(world.blocked[top : row + radius + 1, left : column + radius + 1]) + (top - row, left - column)
    cells = cells[np.hypot(*cells.T) <= radius]
    directions = cells / np.hypot(*cells.T)[:, None]
    gaps = np.hypot(*np.maximum(abs(cells[:, None] - cells) - 1, 0).T)
    gaps[directions @ directions.T > -0.5] = math.inf
    first, second = np.unravel_index(gaps.argmin(), gaps.shape)
    if math.isinf(gap := gaps[first, second]):  # no obstacle is opposite another
        y, x, gap = row, column, 2 * world.cells_to_obstacle[row, column] - 1
    else:
        y, x = ((cells[first] + cells[second]) / 2 + (row, column)).tolist()
    position = Point(world.origin.x + (x + 0.5) * world.resolution, world.origin.y + (y + 0.5) * world.resolution)
    return position, float(gap * world.resolution)


def _choose_endpoint(lattice: Lattice, origin: int, position: Point, height: float, open_clearance: float) -> Point:
    """Open floor near the flat index `origin`, if possible APPROACH_DISTANCE from the bottleneck at `position`.

    It is on the same side, and no passage as narrow as the bottleneck, whose clearance is `height`, lies between.
    """
    origin_position = lattice.get_position(*divmod(origin, lattice.clearance.shape[1]))
    window = lattice.crop(lattice.get_window(origin_position, APPROACH_DISTANCE))
    labels = ndimage.label(window.clearance > min(height, open_clearance - 1e-3), np.ones((3, 3)))[0]
    nodes = np.argwhere((labels == labels[window.get_node(origin_position)]) & (window.clearance >= open_clearance))
    offsets = nodes[:, ::-1] * window.spacing + window.origin - position
    scores = window.clearance[tuple(nodes.T)] - abs(np.hypot(*offsets.T) - APPROACH_DISTANCE) * DISTANCE_WEIGHT
    scores[offsets @ np.subtract(origin_position, position) < 0] = -math.inf
    return window.get_position(*nodes[scores.argmax()])


@kernel
def _flood(clearance: Field, regions: Indices, min_clearance: float) -> tuple[Indices, NDArray[np.int64]]:
    """Grows the regions by descending clearance.

    Returns, as flat indices, the region's node from which each node was reached, and the (N, 2) adjacent nodes that
    were reached from different regions.
    """
    column_count, heights, labels = clearance.shape[1], clearance.ravel(), regions.ravel()
    origins = np.full(len(heights), -1, np.int32)
    queue, contacts = [(np.float32(0), 0)][:0], [(0, 0)][:0]
    offsets = (-column_count, -1, 1, column_count)
    for index in range(len(heights)):
        if labels[index]:
            origins[index] = index
            for offset in offsets:
                if not labels[index + offset]:
                    queue.append((-heights[index], index))
                    break
    heapq.heapify(queue)
    while queue:
        index = heapq.heappop(queue)[1]
        for offset in offsets:
            neighbour = index + offset
            if origins[neighbour] >= 0:
                if labels[origins[neighbour]] != labels[origins[index]]:
                    contacts.append((index, neighbour))
            elif heights[neighbour] >= min_clearance:
                origins[neighbour] = origins[index]
                heapq.heappush(queue, (-heights[neighbour], neighbour))
    pairs = np.empty((len(contacts), 2), np.int64)
    for index, (first, second) in enumerate(contacts):
        pairs[index, 0], pairs[index, 1] = first, second
    return origins, pairs
