"""The grid's record of what the lidars have hit. An obstacle stays until beams pass through it."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Pose
from husky_coach_core.robot.footprint import Edges, Footprint, compute_clearance
from husky_coach_core.sensing.beams import CONFIRMED, ISOLATED, NO_ECHO, Beams, locate_beam
from husky_coach_core.sensing.rolling import RollingWindow

RESOLUTION = 0.05
SIZE = 2048  # cells, about 100 m: enough to remember the dead ends of a building
LOCAL_SIZE = 512  # cells of the arrays that are needed only within MAPPING_RANGE
MAPPING_RANGE = 10.0  # metres from the lidar
# Evidence per cell. One scan with a surface saturates it, and two scans through it clear it.
OCCUPIED, MAX_EVIDENCE, MISS_EVIDENCE = 3, 6, 2
# Seconds for which a new and an established obstacle must be missed, however many lidars miss it at once.
RETENTION, ESTABLISHED_AGE = (0.15, 0.35), 1.0
CLEARING_WIDTH = 0.012  # a beam must pass this near to the stored position, or grazing beams would erode walls
EXACT_RANGE = 5.0  # metres; beyond it the beams on both sides suffice, or a standing robot could never clear a trail
MIN_OBSTACLE_SIZE = 0.02

Bytes = NDArray[np.uint8]
ObstacleArrays = tuple[Bytes, Bytes, NDArray[np.float64]]


class ObstacleLayer:
    """Each occupied cell holds one position: that of its hits nearest to the footprint, averaged over scans.

    Cell centres would narrow a door by up to two cells, and the mean of the hits would cut off its corners.
    """

    def __init__(self, footprint: Footprint) -> None:
        self._edges = footprint.edges
        self._evidence = RollingWindow(SIZE, RESOLUTION)
        offsets, first_hit_times = np.zeros((SIZE, SIZE, 2), np.uint8), np.zeros((LOCAL_SIZE, LOCAL_SIZE))
        self.arrays: ObstacleArrays = self._evidence.array, offsets, first_hit_times
        self._first_miss_times = np.zeros((LOCAL_SIZE, LOCAL_SIZE))
        self._nearest_beams = np.full((LOCAL_SIZE, LOCAL_SIZE), -1, np.int32)

    def update(self, beams: Beams, pose: Pose, range_noise: float) -> None:
        self._evidence.recentre(pose.x, pose.y)
        _apply_misses(self.arrays, self._first_miss_times, beams, max(range_noise, 0.01))
        _apply_hits(self.arrays, self._nearest_beams, beams, _rank_hits(beams, pose, self._edges))

    def add_points(self, points: NDArray[np.float64], timestamp: float) -> None:
        """Marks (N, 2) obstacles that no beam has hit. Beams clear them like any others."""
        (evidence, offsets, first_hit_times), (cells, fractions) = self.arrays, np.divmod(points / RESOLUTION, 1)
        columns, rows = cells.astype(np.int64).T
        evidence[rows % SIZE, columns % SIZE], offsets[rows % SIZE, columns % SIZE] = MAX_EVIDENCE, 255 * fractions
        first_hit_times[rows % LOCAL_SIZE, columns % LOCAL_SIZE] = timestamp

    def remove_points(self, points: NDArray[np.float64]) -> None:
        """Clears the cells of (N, 2) `points`."""
        columns, rows = np.floor(points / RESOLUTION).astype(np.int64).T % SIZE
        self.arrays[0][rows, columns] = 0

    def get_points(self, x: float, y: float, half_size: float) -> NDArray[np.float64]:
        """Rows of x, y and the time of the first hit, for the occupied cells in a square around (x, y)."""
        return _collect_points(self.arrays, x, y, half_size, OCCUPIED)

    def clear(self) -> None:
        self._evidence.clear()


@kernel
def get_first_hit_time(arrays: ObstacleArrays, x: float, y: float) -> float:
    """The earliest first hit among the occupied cells at and around (x, y); infinite if there is none."""
    evidence, _, first_hit_times = arrays
    earliest = math.inf
    for row in range(math.floor(y / RESOLUTION) - 1, math.floor(y / RESOLUTION) + 2):
        for column in range(math.floor(x / RESOLUTION) - 1, math.floor(x / RESOLUTION) + 2):
            if evidence[row % SIZE, column % SIZE] >= OCCUPIED:
                earliest = min(earliest, first_hit_times[row % LOCAL_SIZE, column % LOCAL_SIZE])
    return earliest


@kernel
def _collect_points(
    arrays: ObstacleArrays, x: float, y: float, half_size: float, min_evidence: int
) -> NDArray[np.float64]:
    evidence, offsets, first_hit_times = arrays
    words = evidence.view(np.uint64)  # eight cells at a time, since most are empty
    first_word, last_word = math.floor((x - half_size) / RESOLUTION / 8), math.floor((x + half_size) / RESOLUTION / 8)
    points, count = np.empty((4096, 3)), 0
    for row in range(math.floor((y - half_size) / RESOLUTION), math.floor((y + half_size) / RESOLUTION) + 1):
        if count + SIZE > len(points):
            points = np.concatenate((points, np.empty_like(points)))
        count = _collect_row(
            evidence, offsets, first_hit_times, words, row, first_word, last_word, min_evidence, points, count
        )
    return points[:count]


@kernel
def _collect_row(
    evidence: Bytes,
    offsets: Bytes,
    first_hit_times: NDArray[np.float64],
    words: NDArray[np.uint64],
    row: int,
    first_word: int,
    last_word: int,
    min_evidence: int,
    points: NDArray[np.float64],
    count: int,
) -> int:
    wrapped_row = row & (SIZE - 1)
    for word in range(first_word, last_word + 1):
        if words[wrapped_row, word & (SIZE // 8 - 1)]:
            for column in range(8 * word, 8 * word + 8):
                wrapped_column = column & (SIZE - 1)
                if evidence[wrapped_row, wrapped_column] >= min_evidence:
                    points[count, 0] = (column + (offsets[wrapped_row, wrapped_column, 0] + 0.5) / 256) * RESOLUTION
                    points[count, 1] = (row + (offsets[wrapped_row, wrapped_column, 1] + 0.5) / 256) * RESOLUTION
                    points[count, 2] = first_hit_times[row & (LOCAL_SIZE - 1), column & (LOCAL_SIZE - 1)]
                    count += 1
    return count


@kernel(fastmath=FAST_MATH)
def _apply_misses(
    arrays: ObstacleArrays, first_miss_times: NDArray[np.float64], beams: Beams, range_noise: float
) -> None:
    evidence, projection, ranges, kinds = arrays[0], beams.projection, beams.ranges, beams.kinds
    points = _collect_points(arrays, projection.x, projection.y, MAPPING_RANGE + 1, 1)
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        index, distance = locate_beam(projection, x, y)
        if index >= len(ranges):
            continue
        row, column = math.floor(y / RESOLUTION) & (SIZE - 1), math.floor(x / RESOLUTION) & (SIZE - 1)
        spacing, beyond = distance * abs(projection.angle_increment), distance + range_noise * (0.8 + 0.6 * distance)
        is_passed = is_blocked = False
        for beam in range(int(index), min(int(index) + 2, len(ranges))):
            if ranges[beam] > beyond:
                is_near = abs(beam - index) * spacing <= CLEARING_WIDTH or distance > EXACT_RANGE
                is_passed |= is_near or evidence[row, column] < OCCUPIED
            else:
                is_blocked |= kinds[beam] >= NO_ECHO
        if is_passed and not is_blocked:
            local, previous = (row & (LOCAL_SIZE - 1), column & (LOCAL_SIZE - 1)), int(evidence[row, column])
            if previous == MAX_EVIDENCE:
                first_miss_times[local] = beams.timestamp
            lifetime, missing_time = (
                first_miss_times[local] - points[point, 2],
                beams.timestamp - first_miss_times[local],
            )
            is_retained = previous >= OCCUPIED and abs(missing_time) < RETENTION[int(lifetime > ESTABLISHED_AGE)]
            evidence[row, column] = max(previous - MISS_EVIDENCE, OCCUPIED if is_retained else 0)


@kernel(fastmath=FAST_MATH)
def _rank_hits(beams: Beams, pose: Pose, edges: Edges) -> NDArray[np.float64]:
    """Lowest for the hit that the footprint would touch first. Along a wall that faces an edge, the nearest."""
    ranks, cos, sin = np.empty(len(beams.ranges)), math.cos(pose.yaw), math.sin(pose.yaw)
    for beam in range(len(ranks)):
        dx, dy = beams.endpoints[beam, 0] - pose.x, beams.endpoints[beam, 1] - pose.y
        clearance = compute_clearance(edges, cos * dx + sin * dy, cos * dy - sin * dx)
        ranks[beam] = clearance + min(max(2 * clearance, 0.0), 1.0) * math.sqrt(dx * dx + dy * dy)
    return ranks


@kernel(fastmath=FAST_MATH)
def _apply_hits(
    arrays: ObstacleArrays, nearest_beams: NDArray[np.int32], beams: Beams, ranks: NDArray[np.float64]
) -> None:
    """`nearest_beams` is scratch space, which holds -1 before and after."""
    (evidence, offsets, first_hit_times), ranges, kinds, endpoints = arrays, beams.ranges, beams.kinds, beams.endpoints
    for is_second_pass in (False, True):
        for beam in range(len(ranges)):
            if kinds[beam] < ISOLATED or ranges[beam] > MAPPING_RANGE:
                continue
            position = endpoints[beam, 0] / RESOLUTION, endpoints[beam, 1] / RESOLUTION
            cell = math.floor(position[0]), math.floor(position[1])
            local = cell[1] & (LOCAL_SIZE - 1), cell[0] & (LOCAL_SIZE - 1)
            nearest = nearest_beams[local]
            if not is_second_pass:
                if nearest < 0 or (kinds[beam], ranks[nearest]) > (kinds[nearest], ranks[beam]):
                    nearest_beams[local] = beam
            elif nearest == beam:
                nearest_beams[local] = -1
                row, column = cell[1] & (SIZE - 1), cell[0] & (SIZE - 1)
                previous = evidence[row, column]
                for axis in range(2):
                    offset = min(int(256 * (position[axis] - cell[axis])), 255)
                    offsets[row, column, axis] = (offset + offsets[row, column, axis]) // 2 if previous else offset
                if not previous:
                    first_hit_times[local] = beams.timestamp
                # Where any obstacle would meet two beams, a lone return is probably dust, and needs three scans.
                is_resolved = 2 * ranges[beam] * abs(beams.projection.angle_increment) < MIN_OBSTACLE_SIZE
                gain = MAX_EVIDENCE if kinds[beam] == CONFIRMED else 1 if is_resolved else 2
                evidence[row, column] = min(previous + gain, MAX_EVIDENCE)
