"""Travel costs over a lattice by fast marching, and the route down them.

Unlike a search over eight neighbours, this has no preferred directions, so a route across open ground is straight.
"""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel

Field = NDArray[np.float32]
Node = tuple[int, int]  # row, column
STRIDE = 0.5  # nodes between the poses of a descent
BUCKET_COUNT = 1 << 12  # of the circular queue
BUCKETS_PER_NODE = 4  # in the cost of the cheapest node; nodes within one bucket are settled in any order


class FastMarching:
    """A search that can be continued in steps of bounded length.

    Crossing a node costs its value in `node_costs`, which is at least `unit`. Border nodes are never entered.
    `costs` holds the sources' initial costs, and infinity elsewhere; it is updated in place.
    """

    def __init__(self, node_costs: Field, costs: Field, unit: float = 1.0) -> None:
        self.costs, self._scale = costs, BUCKETS_PER_NODE / unit
        self._node_costs = node_costs.copy()  # a settled node's is set to infinity
        self._node_costs[[0, -1]] = self._node_costs[:, [0, -1]] = np.inf
        self._buckets = np.full(BUCKET_COUNT, -1, np.int32)
        self._entries = np.empty((4 * costs.size, 2), np.int32)  # linked lists of nodes
        self._state = np.array([0, 0, 0, math.inf])  # bucket, entries used, entries queued, cost limit
        _queue_sources(costs.ravel(), self._node_costs.ravel(), self._buckets, self._entries, self._state, self._scale)

    def advance(
        self, target: Node = (-1, -1), slack: float = 0.0, limit: float = math.inf, max_nodes: int = 1 << 62
    ) -> bool:
        """Settles up to `max_nodes`. Returns True once all are settled up to `limit`, or to `slack` beyond `target`."""
        self._state[3] = min(self._state[3], limit)
        width, queue = self.costs.shape[1], (self._buckets, self._entries, self._state)
        target_index = target[0] * width + target[1]
        costs, node_costs = self.costs.ravel(), self._node_costs.ravel()
        return _settle_nodes(costs, node_costs, width, *queue, self._scale, target_index, float(slack), max_nodes)


def compute_costs(node_costs: Field, source: Node, limit: float, target: Node = (-1, -1), slack: float = 0.0) -> Field:
    """The cost from `source` to each node, up to `limit` or to `slack` beyond `target`; infinite where not reached."""
    costs = np.full(node_costs.shape, np.inf, np.float32)
    costs[source] = 0
    search = FastMarching(node_costs, costs, float(node_costs.min()))
    search.advance(target, slack, limit)
    costs[costs > limit] = np.inf
    return costs


@kernel
def _queue_sources(
    costs: Field, node_costs: Field, buckets: NDArray[np.int32], entries: NDArray[np.int32], state: Field, scale: float
) -> None:
    count, lowest = 0, math.inf
    for node in range(len(costs)):
        if costs[node] < math.inf:
            if node_costs[node] == math.inf:
                costs[node] = math.inf
                continue
            slot, lowest = int(costs[node] * scale) & (BUCKET_COUNT - 1), min(lowest, costs[node])
            entries[count, 0], entries[count, 1], buckets[slot] = node, buckets[slot], count
            count += 1
    state[0], state[1], state[2] = int(lowest * scale) if count else 0, count, count


@kernel(fastmath=FAST_MATH)
def _settle_nodes(
    costs: Field,
    node_costs: Field,
    width: int,
    buckets: NDArray[np.int32],
    entries: NDArray[np.int32],
    state: Field,
    scale: float,
    target: int,
    slack: float,
    max_nodes: int,
) -> bool:
    """A cost more than BUCKET_COUNT buckets ahead goes round the queue again when its slot comes up."""
    bucket, used, queued, limit = int(state[0]), int(state[1]), int(state[2]), state[3]
    deferred = -1
    while queued and bucket <= limit * scale and (max_nodes > 0 or deferred >= 0):
        entry = buckets[bucket & (BUCKET_COUNT - 1)]
        if entry < 0:
            buckets[bucket & (BUCKET_COUNT - 1)], deferred, bucket = deferred, -1, bucket + 1
            continue
        node, buckets[bucket & (BUCKET_COUNT - 1)] = np.int64(entries[entry, 0]), entries[entry, 1]
        if node_costs[np.uint64(node)] < np.inf and int(costs[np.uint64(node)] * scale) > bucket + 1:
            entries[entry, 1], deferred = deferred, entry
            continue
        queued -= 1
        if node_costs[np.uint64(node)] == np.inf:
            continue
        node_costs[np.uint64(node)], max_nodes = np.inf, max_nodes - 1
        if node == target:
            limit = min(limit, costs[node] + slack)
        for other in (node - 1, node + 1, node - width, node + width):
            step = node_costs[np.uint64(other)]
            if step == np.inf:
                continue
            a = min(costs[np.uint64(other - 1)], costs[np.uint64(other + 1)])
            b = min(costs[np.uint64(other - width)], costs[np.uint64(other + width)])
            gap, old = abs(a - b), costs[np.uint64(other)]
            offer = (
                min(a, b) + step
                if gap >= step
                else (a + b + np.sqrt(step * (step + step) - gap * gap)) * np.float32(0.5)
            )
            if offer < old:
                costs[np.uint64(other)], new_bucket = offer, max(int(offer * scale), bucket)
                if old == np.inf or new_bucket < int(old * scale):
                    slot = new_bucket & (BUCKET_COUNT - 1)
                    entries[used, 0], entries[used, 1], buckets[slot] = other, buckets[slot], used
                    used, queued = used + 1, queued + 1
    state[0], state[1], state[2], state[3] = bucket, used, queued, limit
    return not queued or bucket > limit * scale


@kernel(inline="always")
def interpolate_cost(costs: Field, x: float, y: float) -> float:
    """Bilinear, at column `x` and row `y`. It is not finite beside a node that was not reached."""
    column, row = math.floor(x), math.floor(y)
    if not (0 <= row < costs.shape[0] - 1 and 0 <= column < costs.shape[1] - 1):
        return math.nan
    right, up = x - column, y - row
    below = costs[row, column] * (1 - right) + costs[row, column + 1] * right
    above = costs[row + 1, column] * (1 - right) + costs[row + 1, column + 1] * right
    return float(below * (1 - up) + above * up)


@kernel
def find_cheapest_node(costs: Field, x: float, y: float, reach: int) -> tuple[float, float, float]:
    """The cost, column and row of the cheapest node within `reach` nodes of (x, y) on both axes."""
    best = (math.inf, x, y)
    for row in range(max(round(y) - reach, 0), min(round(y) + reach + 1, costs.shape[0])):
        for column in range(max(round(x) - reach, 0), min(round(x) + reach + 1, costs.shape[1])):
            if costs[row, column] < best[0]:
                best = (np.float64(costs[row, column]), float(column), float(row))
    return best


@kernel
def descend(costs: Field, x: float, y: float, max_length: float = math.inf) -> NDArray[np.float64]:
    """(column, row) positions from (x, y) to a source, or for `max_length` nodes. Empty if (x, y) was not reached."""
    path = [(x, y)]
    level, length = math.inf, 0.0
    while length < max_length:
        slope_x = interpolate_cost(costs, x + 0.5, y) - interpolate_cost(costs, x - 0.5, y)
        slope_y = interpolate_cost(costs, x, y + 0.5) - interpolate_cost(costs, x, y - 0.5)
        slope = math.hypot(slope_x, slope_y)
        lower, next_x, next_y = math.nan, x, y
        if 0 < slope < math.inf:
            next_x, next_y = x - STRIDE * slope_x / slope, y - STRIDE * slope_y / slope
            lower = interpolate_cost(costs, next_x, next_y)
        if not lower < level - 1e-3:  # beside a wall, on a ridge or at the source, the slope is no guide
            lower, next_x, next_y = find_cheapest_node(costs, x, y, 1)
            if lower == math.inf:
                return np.empty((0, 2))
            if lower >= level:
                break
        level, length, x, y = lower, length + math.hypot(next_x - x, next_y - y), next_x, next_y
        path.append((x, y))
    return np.array(path)
