"""The input of a TrajectoryScorer. A change to these features needs a new version of the policy file's format."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.paths import INTERVAL_COUNT
from husky_coach_core.planning.trajectories import SharedFeatures, Trajectories
from husky_coach_core.sensing.tracker import BODY_RADIUS, WALKING_SPEED

Features = NDArray[np.float32]

INTERVAL_FEATURE_COUNT, SAMPLE_FEATURE_COUNT, SHARED_FEATURE_COUNT = 10, 8, 8
FEATURE_COUNT = INTERVAL_COUNT * INTERVAL_FEATURE_COUNT + SAMPLE_FEATURE_COUNT + SHARED_FEATURE_COUNT
MEETING_DISTANCE = 7.0  # metres within which the side of an oncoming person counts


@kernel(fastmath=FAST_MATH)
def compute_features(trajectories: Trajectories, shared: SharedFeatures) -> Features:
    """One row for each sample, with values of the order of 1. Only the passing side changes in a mirror image."""
    generator, (_, velocity, previous), (max_v, max_w) = shared.generator, shared.robot, shared.speed_limits
    shape, model, commands = generator.shape, generator.model, trajectories.commands
    features = np.empty((len(commands), FEATURE_COUNT), np.float32)
    for interval in range(INTERVAL_COUNT):
        best_progress = trajectories.progress[:, interval].max()
        duration = trajectories.horizon * (interval + 1) / INTERVAL_COUNT
        for sample in range(len(commands)):
            key, first = (sample, interval), interval * INTERVAL_FEATURE_COUNT
            clearance, moving_gap = trajectories.clearance[key], trajectories.moving_gap[key] - BODY_RADIUS
            for index, value in enumerate(
                (
                    _compress(trajectories.progress[key] / duration),
                    math.sqrt(min(best_progress - trajectories.progress[key], 6.0)),
                    _compress(trajectories.exposure[key]),
                    _compute_proximity(clearance, shape.preferred_clearance),
                    _compute_proximity(clearance - shape.margin, shape.contact_range),
                    trajectories.is_blocked[key],
                    _compress(trajectories.speed[key]),
                    _compute_proximity(moving_gap, 0.5),
                    _compute_proximity(moving_gap, 1.5),
                    _compute_proximity(trajectories.standing_gap[key] - BODY_RADIUS, 0.8),
                )
            ):
                features[sample, first + index] = value

    nearest_track = MEETING_DISTANCE
    for track in shared.tracks:
        nearest_track = min(nearest_track, math.hypot(track[0], track[1]) - generator.radius)
    for sample in range(len(commands)):
        v, w = commands[sample, 0], commands[sample, 1]
        x, y = trajectories.end_points[sample, -1, 0], trajectories.end_points[sample, -1, 1]
        for index, value in enumerate(
            (
                v / max_v,
                abs(w) / max_w,
                abs(v - previous.v) / max_v,
                abs(w - previous.w) / max_w,
                w * velocity.w / max_w**2,
                1.0 * (v < 0),
                min(math.sqrt(x * x + y * y) / max_v, 1.0),
                _compute_passing_side(x, y, shared.tracks),
                velocity.v / max_v,
                min(shared.standing_time * min(max_v, 1.0) / 3, 2.0),
                _compress(max_v),
                _compress(max_v / model.acceleration),
                _compress(max_w / model.turn_acceleration),
                _compress(generator.radius * max_w / max_v),
                _compress(5 * generator.period),
                _compute_proximity(nearest_track, 3.0),
            )
        ):
            features[sample, INTERVAL_COUNT * INTERVAL_FEATURE_COUNT + index] = value
    return features


@kernel(inline="always")
def _compress(value: float) -> float:
    """Almost `value` below 1, and never beyond 4."""
    return value / (1 + abs(value) / 4)


@kernel(inline="always")
def _compute_proximity(distance: float, max_distance: float) -> float:
    """0 from `max_distance` on, and 1 at a distance of 0."""
    return min(max(1 - distance / max_distance, 0.0), 1.5)


@kernel(inline="always")
def _compute_passing_side(x: float, y: float, tracks: Floats) -> float:
    """Positive if (x, y) is on the robot's right of the lines that oncoming people walk along."""
    side = 0.0
    for track in range(len(tracks)):
        px, py, vx, vy = tracks[track, 0], tracks[track, 1], tracks[track, 2], tracks[track, 3]
        if px > 0 and -vx > max(abs(vy), WALKING_SPEED):
            speed, distance = math.sqrt(vx * vx + vy * vy), math.sqrt(px * px + py * py)
            offset, own_offset = (vx * (y - py) - vy * (x - px)) / speed, (vy * px - vx * py) / speed
            weight = min(2 * _compute_proximity(distance, MEETING_DISTANCE), 1.0)
            side += weight * _compute_proximity(abs(own_offset), 3.0) * min(max(offset, -1.5), 1.2)
    return side
