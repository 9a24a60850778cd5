"""The grid's record of which ground near the robot the lidars have seen to be free."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Pose
from husky_coach_core.robot.footprint import Edges, Footprint, compute_clearance
from husky_coach_core.sensing.beams import INVALID, NO_ECHO, Beams, locate_beam
from husky_coach_core.sensing.obstacle_layer import LOCAL_SIZE, MIN_OBSTACLE_SIZE, RESOLUTION
from husky_coach_core.sensing.rolling import RollingWindow

# Cell states. DARK is behind a run of invalid beams that is too long for chance, so it may hold a dark object.
# ASSUMED is the turning circle at start-up. FREE_COARSE was seen by beams too far apart to rule out a thin object.
UNKNOWN, DARK, ASSUMED, FREE_COARSE, FREE = range(5)
FRESH_DURATION = 2.0  # seconds for which an observation outweighs invalid beams, and allows full speed
DARK_THRESHOLD, MAX_DARK_SCORE = 9.0, 15.0  # log-likelihoods against random dropouts
MIN_DROPOUT_RATE = 1e-3
CELL_RADIUS = 0.6 * RESOLUTION

VisibilityArrays = tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.float32]]
Cells = NDArray[np.float64]


class VisibilityLayer:
    """Each scan updates the cells within `radius` of the robot."""

    def __init__(self, footprint: Footprint) -> None:
        self._footprint, self._states = footprint, RollingWindow(LOCAL_SIZE, RESOLUTION)
        shape = LOCAL_SIZE, LOCAL_SIZE
        self._arrays: VisibilityArrays = self._states.array, np.zeros(shape), np.zeros(shape, np.float32)
        self._is_empty = True

    def update(self, beams: Beams, pose: Pose, radius: float) -> None:
        footprint = self._footprint
        self._states.recentre(pose.x, pose.y)
        # A robot with a blind side has never seen the ground beside it, and could not turn without this assumption.
        reach = footprint.circumscribed_radius + RESOLUTION
        _mark_footprint(self._arrays, footprint.edges, tuple(pose), reach, beams.timestamp, self._is_empty)
        _apply_beams(self._arrays, beams, pose.x, pose.y, radius)
        self._is_empty = False

    def get_frontiers(self, x: float, y: float, half_size: float, timestamp: float) -> tuple[Cells, Cells, Cells]:
        """Three (N, 2) arrays for a square around (x, y), each limited to the cells that border on better ones.

        They are the corners of dark cells, the centres of unknown cells, and those of free cells not seen lately.
        """
        return _collect_frontiers(self._arrays, x, y, half_size, timestamp)

    def clear(self) -> None:
        self._states.clear()
        self._arrays[2].fill(0)
        self._is_empty = True


@kernel(inline="always")
def _get_cell_range(centre: float, half_size: float) -> range:
    return range(math.floor((centre - half_size) / RESOLUTION), math.floor((centre + half_size) / RESOLUTION) + 1)


@kernel
def _mark_footprint(
    arrays: VisibilityArrays, edges: Edges, pose: tuple[float, ...], reach: float, timestamp: float, assume_free: bool
) -> None:
    (states, times, dark_scores), cos, sin = arrays, math.cos(pose[2]), math.sin(pose[2])
    for row in _get_cell_range(pose[1], reach):
        for column in _get_cell_range(pose[0], reach):
            dx, dy = (column + 0.5) * RESOLUTION - pose[0], (row + 0.5) * RESOLUTION - pose[1]
            cell = row & (LOCAL_SIZE - 1), column & (LOCAL_SIZE - 1)
            if compute_clearance(edges, cos * dx + sin * dy, cos * dy - sin * dx) <= 0:
                states[cell], times[cell], dark_scores[cell] = FREE, timestamp, 0
            elif assume_free and dx * dx + dy * dy <= reach * reach:
                states[cell] = ASSUMED


@kernel
def _measure_invalid_runs(kinds: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.int32], float]:
    """The length of the invalid run at each beam, the cumulative count of beams without data, and the dropout rate."""
    run_lengths, totals = np.zeros(len(kinds), np.int32), np.zeros(len(kinds) + 1, np.int32)
    length = run_count = 0
    for beam in range(len(kinds) + 1):
        if beam < len(kinds) and kinds[beam] == INVALID:
            length += 1
        elif length:
            run_lengths[beam - length : beam] = length
            length, run_count = 0, run_count + 1
        if beam < len(kinds):
            totals[beam + 1] = totals[beam] + (kinds[beam] < NO_ECHO)
    # One long run is an object and not a high rate, so the rate is that at which runs begin.
    return run_lengths, totals, min(max((run_count - 1) / (len(kinds) - totals[-1] + 1), MIN_DROPOUT_RATE), 1.0)


@kernel(fastmath=FAST_MATH)
def _apply_beams(arrays: VisibilityArrays, beams: Beams, x: float, y: float, radius: float) -> None:
    (states, times, dark_scores), ranges, kinds, projection = arrays, beams.ranges, beams.kinds, beams.projection
    run_lengths, totals, dropout_rate = _measure_invalid_runs(kinds)
    surprise, beam_count, timestamp = -math.log(dropout_rate), len(ranges), beams.timestamp
    indices, distances = np.empty(LOCAL_SIZE), np.empty(LOCAL_SIZE)
    for row in _get_cell_range(y, radius):
        cell_y = (row + 0.5) * RESOLUTION
        columns = _get_cell_range(x, math.sqrt(max(radius**2 - (cell_y - y) ** 2, 0.0)))
        for slot in range(len(columns)):  # a loop of its own, so that it is vectorised
            indices[slot], distances[slot] = locate_beam(projection, (columns.start + slot + 0.5) * RESOLUTION, cell_y)
        for slot in range(len(columns)):
            index, distance = indices[slot], distances[slot]
            if index >= beam_count:
                continue
            cell = row & (LOCAL_SIZE - 1), (columns.start + slot) & (LOCAL_SIZE - 1)
            beams_per_metre = 1 / (distance * abs(projection.angle_increment) + 1e-6)
            beam, half_span = min(int(index + 0.5), beam_count - 1), CELL_RADIUS * beams_per_metre
            first, last = max(int(index - half_span + 0.5), 0), min(int(index + half_span + 1.5), beam_count)
            clear_range, longest_run = ranges[beam], 0
            if totals[last] > totals[first]:
                if kinds[beam] < NO_ECHO and kinds[beam] != INVALID:
                    continue
                nearest_offset = beam_count
                for other in range(first, last):
                    longest_run = max(longest_run, run_lengths[other])
                    if kinds[other] >= NO_ECHO and abs(other - beam) < nearest_offset:
                        clear_range, nearest_offset = ranges[other], abs(other - beam)
            state, resolving_beams = states[cell], int(MIN_OBSTACLE_SIZE * beams_per_metre)
            if 0 < clear_range <= distance:  # occluded, which the obstacle layer accounts for
                states[cell], dark_scores[cell] = UNKNOWN if state <= ASSUMED else state, 0
            elif longest_run < max(resolving_beams, 1) and clear_range > 0:
                dark_scores[cell] = 0 if resolving_beams else max(dark_scores[cell] - 1, 0)
                if dark_scores[cell] < DARK_THRESHOLD:
                    states[cell], times[cell] = FREE if resolving_beams else FREE_COARSE, timestamp
            elif state != FREE or timestamp - times[cell] > FRESH_DURATION:
                score = dark_scores[cell] + longest_run * surprise - math.log(last - first)
                dark_scores[cell] = min(max(score, 0), MAX_DARK_SCORE)
                states[cell] = DARK if score >= DARK_THRESHOLD else UNKNOWN if state == ASSUMED else state


@kernel
def _collect_frontiers(
    arrays: VisibilityArrays, x: float, y: float, half_size: float, timestamp: float
) -> tuple[Cells, Cells, Cells]:
    states, times, _ = arrays
    rows, columns = _get_cell_range(y, half_size), _get_cell_range(x, half_size)
    dark, unknown, stale, fresh = 0, 1, 2, 3
    grades = np.empty((len(rows), len(columns)), np.uint8)
    for row in range(len(rows)):
        for column in range(len(columns)):
            cell = (rows.start + row) & (LOCAL_SIZE - 1), (columns.start + column) & (LOCAL_SIZE - 1)
            state = states[cell]
            if state > ASSUMED:
                grades[row, column] = fresh if timestamp - times[cell] <= FRESH_DURATION else stale
            else:
                grades[row, column] = stale if state == ASSUMED else dark if state == DARK else unknown
    points, counts = np.empty((3, grades.size, 2)), np.zeros(3, np.int64)
    has_corner = np.zeros(grades.shape, np.bool_)
    for row in range(1, len(rows) - 1):
        for column in range(1, len(columns) - 1):
            grade = grades[row, column]
            if grade == fresh:
                continue
            best = max(
                grades[row - 1, column], grades[row + 1, column], grades[row, column - 1], grades[row, column + 1]
            )
            if best <= max(grade, unknown):
                continue
            for corner in range(4 if grade == dark else 1):
                dx = dy = 0.5
                if grade == dark:
                    dx, dy, key = corner % 2, corner // 2, (row + corner // 2, column + corner % 2)
                    if has_corner[key]:
                        continue
                    has_corner[key] = True
                points[grade, counts[grade], 0] = (columns.start + column + dx) * RESOLUTION
                points[grade, counts[grade], 1] = (rows.start + row + dy) * RESOLUTION
                counts[grade] += 1
    return points[dark, : counts[dark]], points[unknown, : counts[unknown]], points[stale, : counts[stale]]
