"""The poses along each sampled trajectory, and their distances to obstacles and tracks."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.clearance_lattice import ClearanceCost, compute_penalty
from husky_coach_core.robot.footprint import Edges
from husky_coach_core.robot.motion import MotionModel, State, advance_state, compute_cos_sin
from husky_coach_core.robot.sweep import (
    Coordinates,
    compute_clearances,
    compute_row_clearances,
    get_ring_rows,
    sort_into_rings,
)

INTERVAL_COUNT, STEPS_PER_INTERVAL = 4, 4
STEP_COUNT = INTERVAL_COUNT * STEPS_PER_INTERVAL
TURN_FRACTION = 0.4  # of the horizon for which a sample's turn rate is held; after that it drives straight
GRID_NOISE = 0.008  # metres
GAP_SLACK = 0.15  # metres beyond the preferred clearance that are measured, so that the next steps need not be
MAX_GAP = 2.0  # metres; larger gaps to tracks are not distinguished


class Paths(NamedTuple):
    """States in `base_link`, by step and sample, so that loops over samples vectorise. Step 0 follows the delay."""

    x: Floats
    y: Floats
    yaw: Floats
    v: Floats
    w: Floats
    cos: Floats
    sin: Floats


@kernel(fastmath=FAST_MATH)
def integrate_paths(model: MotionModel, commands: Floats, first_state: State, horizon: float) -> Paths:
    """Follows each of (N, 2) `commands` from `first_state`."""
    shape = STEP_COUNT + 1, len(commands)
    x, y, yaw, v, w = np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape)
    cos, sin, speeds, turn_rates = np.empty(shape), np.empty(shape), commands[:, 0].copy(), commands[:, 1].copy()
    x[0], y[0], yaw[0], v[0], w[0] = first_state
    for step in range(1, STEP_COUNT + 1):
        is_turning = step <= TURN_FRACTION * STEP_COUNT
        for sample in range(len(commands)):
            key, old = (step, sample), (step - 1, sample)
            state, command = (
                (x[old], y[old], yaw[old], v[old], w[old]),
                (speeds[sample], turn_rates[sample] * is_turning),
            )
            x[key], y[key], yaw[key], v[key], w[key] = advance_state(model, state, command, horizon / STEP_COUNT)
    for step in range(STEP_COUNT + 1):
        for sample in range(len(commands)):
            cos[step, sample], sin[step, sample] = compute_cos_sin(yaw[step, sample])
    return Paths(x, y, yaw, v, w, cos, sin)


@kernel(fastmath=FAST_MATH)
def sweep_paths(
    footprint: tuple[Edges, float],
    shape: ClearanceCost,
    paths: Paths,
    points: Coordinates,
    target: tuple[float, float, float],
    horizon: float,
    speed_limit: float,
) -> tuple[Floats, Floats, Floats, Floats, NDArray[np.int64]]:
    """The `clearance`, `exposure` and `is_blocked` of Trajectories, the arrival times, and the last free steps."""
    (edges, radius), (xs, ys, yaws, vs, ws, coses, sines) = footprint, paths
    count, dt, max_gap = xs.shape[1], horizon / STEP_COUNT, shape.preferred_clearance + GAP_SLACK
    clearance = np.full((count, INTERVAL_COUNT), shape.preferred_clearance)
    exposure, is_blocked = np.zeros((count, INTERVAL_COUNT)), np.zeros((count, INTERVAL_COUNT))
    arrival_times, last_steps = np.full(count, np.inf), np.full(count, STEP_COUNT)
    (points, ring_starts), scratch = sort_into_rings(points), np.empty(points.shape[1], np.float32)
    # Wider than the guard's, so that the robot does not enter where it could not leave, unless it already is there.
    margin = min(shape.margin + GRID_NOISE, compute_clearances(edges, 0.0, 0.0, 0.0, points, scratch) - GRID_NOISE)
    first_gap = min(compute_clearances(edges, xs[0, 0], ys[0, 0], yaws[0, 0], points, scratch), max_gap)
    for sample in range(count):
        gap = first_gap
        for step in range(1, STEP_COUNT + 1):
            key, old, interval = (step, sample), (step - 1, sample), (step - 1) // STEPS_PER_INTERVAL
            # A lower bound is enough for as long as it exceeds the preferred clearance.
            gap -= abs(vs[key] + vs[old]) / 2 * dt + (radius + gap) * abs(yaws[key] - yaws[old])
            if gap < shape.preferred_clearance:
                rows = get_ring_rows(ring_starts, math.sqrt(xs[key] ** 2 + ys[key] ** 2), radius + max_gap)
                pose = xs[key], ys[key], coses[key], sines[key]
                gap = min(compute_row_clearances(edges, pose, points, rows, scratch), max_gap)
                clearance[sample, interval] = min(clearance[sample, interval], gap)
            if gap < margin:
                is_blocked[sample, interval], last_steps[sample] = 1, step - 1
                break
            exposure[sample, interval] += (
                compute_penalty(shape, gap) * max(abs(vs[key]), abs(ws[key])) / speed_limit * dt
            )
            if (xs[key] - target[0]) ** 2 + (ys[key] - target[1]) ** 2 < target[2] ** 2:
                arrival_times[sample], last_steps[sample] = step * dt, step
                break
        for interval in range(1, INTERVAL_COUNT):
            exposure[sample, interval] += exposure[sample, interval - 1]
            is_blocked[sample, interval] += is_blocked[sample, interval - 1]
    return clearance, exposure, is_blocked, arrival_times, last_steps


@kernel(fastmath=True)
def compute_track_gaps(
    edges: Edges, paths: Paths, last_steps: NDArray[np.int64], tracks: Floats, delay: float, horizon: float
) -> tuple[Floats, Floats]:
    """The moving and the standing gaps. A trajectory stays where it arrives or is blocked."""
    count = len(last_steps)
    gaps, poses = np.full((2, INTERVAL_COUNT, count), MAX_GAP), np.empty((4, count))
    (xs, ys, coses, sines), gap = (poses[0], poses[1], poses[2], poses[3]), np.empty(count)
    for step in range(1, STEP_COUNT + 1 if len(tracks) else 0):
        for sample in range(count):
            key = min(step, last_steps[sample]), sample
            xs[sample], ys[sample], coses[sample], sines[sample] = (
                paths.x[key],
                paths.y[key],
                paths.cos[key],
                paths.sin[key],
            )
        for kind, time in enumerate((delay + step * horizon / STEP_COUNT, 0.0)):
            least = gaps[kind, (step - 1) // STEPS_PER_INTERVAL]
            for track in range(len(tracks)):
                x, y = tracks[track, 0] + tracks[track, 2] * time, tracks[track, 1] + tracks[track, 3] * time
                gap[:] = -MAX_GAP
                for edge in range(len(edges)):  # `compute_clearance`, with the loops exchanged so that it vectorises
                    normal_x, normal_y, distance = edges[edge, 0], edges[edge, 1], edges[edge, 2]
                    for sample in range(count):
                        dx, dy, cos, sin = x - xs[sample], y - ys[sample], coses[sample], sines[sample]
                        value = normal_x * (cos * dx + sin * dy) + normal_y * (cos * dy - sin * dx) - distance
                        gap[sample] = max(gap[sample], value)
                for sample in range(count):
                    least[sample] = min(least[sample], gap[sample])
    return gaps[0].T.copy(), gaps[1].T.copy()
