"""The guard, which stands between any policy and the wheels."""

import math
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import GuardSettings, RobotConfig
from husky_coach_core.geometry import STILL, Floats, Point, Velocity
from husky_coach_core.robot.drivetrain import NOMINAL, Drivetrain
from husky_coach_core.robot.footprint import Edges, Footprint, compute_clearance
from husky_coach_core.robot.motion import Command, MotionModel, RobotState, compute_cos_sin
from husky_coach_core.robot.sweep import FAR, Coordinates, compute_clearances, fill_gaps, select_points
from husky_coach_core.safety.braking import MAX_SWEEP, compute_braking_poses
from husky_coach_core.sensing.grid import Surroundings

MARGIN_TIME = 0.05  # seconds of the commanded speed that are added to the margin
MIN_MARGIN = 0.01  # metres; a robot that starts inside the margin may keep its distance down to this
RETREAT_ALLOWANCE = 0.008  # metres
PERSON_RADIUS = 0.35  # metres kept from a track's centre: a body reaches beyond the legs that a lidar sees
PERSON_TIME = 0.3  # seconds of the robot's speed that are added to it, since people start and turn abruptly
PERSON_SPREAD = 0.5  # of the distance that a person walks meanwhile, which is added too unless the robot creeps
CREEP_SPEED = 0.3  # m/s, of the base and of a turning corner, over ground that has not been seen lately
TOLERANCE = 1e-4
GRAZING_SLOPE = 0.03  # at which the footprint may slide along ground that it already touches and cannot see
# Fractions of (v, w) to fall back to, mildest first. The guard slows a command, and never reverses or adds to one.
SLOWDOWNS = np.array(
    [
        (1, 1),
        (0.7, 0.7),
        (0.7, 1),
        (0.45, 0.45),
        (0.28, 0.28),
        (0.28, 1),
        (0.12, 0.12),
        (0, 1),
        (0, 0.4),
        (0.2, 0),
        (0, 0),
    ]
)

Stop = tuple[tuple[MotionModel, ...], Command, Command, tuple[float, float], float]  # for `compute_braking_poses`
Violation = tuple[int, float, float]


class StopReason(IntEnum):
    NONE = 0
    OBSTACLE = 1
    DARK_GROUND = 2  # only invalid beams cross it
    UNKNOWN_GROUND = 3
    STALE_GROUND = 4  # it has not been seen lately, and the command is faster than CREEP_SPEED
    MOVING_OBSTACLE = 5


class GuardResult(NamedTuple):
    """The first safe command, and why and where in `base_link` the first command of all is unsafe."""

    command: Velocity
    reason: StopReason
    position: Point


class Guard(NamedTuple):
    """Allows a command only if the footprint can then still brake to rest, clear of everything, on observed ground.

    Stopping is always allowed. The guard never evades, because people expect a robot to stop.
    """

    edges: Edges
    radius: float
    margin: float
    models: tuple[MotionModel, ...]  # the extremes of the speed error, from the fastest to the slowest
    timing: tuple[float, float]  # the latest times at which a command begins and ends

    @classmethod
    def from_settings(cls, robot: RobotConfig, settings: GuardSettings, drivetrain: Drivetrain = NOMINAL) -> Self:
        footprint, low, high = Footprint.from_robot(robot), 1 - settings.speed_error, 1 + settings.speed_error
        pull = drivetrain.imbalance  # its largest size, to either side
        extremes = (high, high, pull), (high, low, -pull), (low, high, -pull), (low, low, pull)
        models = tuple(Drivetrain(*extreme, *drivetrain[3:]).get_motion_model(robot) for extreme in extremes)
        timing = float(settings.delay), settings.delay + max(robot.period, settings.stale_after)
        return cls(footprint.edges, footprint.circumscribed_radius, settings.margin, models, timing)

    def select_command(
        self, commands: Floats, surroundings: Surroundings, tracks: Floats, robot: RobotState
    ) -> GuardResult:
        """The first safe one of (N, 2) `commands`, or else the stop command.

        `tracks` are rows of x, y, vx and vy in `base_link`.
        """
        index, (reason, x, y) = find_safe_command(self, commands, *surroundings, tracks, robot)
        return GuardResult(
            Velocity(*commands[index].tolist()) if index >= 0 else STILL, StopReason(reason), Point(x, y)
        )


@kernel
def compute_reach(guard: Guard, speed: float) -> float:
    """The distance from `base_link` within which points can matter at this speed."""
    fastest, slowest = guard.models[0], guard.models[-1]
    speed *= fastest.speed_gain
    braking_distance = speed**2 / (2 * fastest.acceleration * slowest.speed_gain)
    return speed * (guard.timing[1] + 2 * MARGIN_TIME) + braking_distance + guard.radius + guard.margin


@kernel
def find_safe_command(
    guard: Guard,
    commands: Floats,
    obstacles: Floats,
    dark: Floats,
    unknown: Floats,
    stale: Floats,
    tracks: Floats,
    robot: RobotState,
) -> tuple[int, Violation]:
    """The index of the first safe command or -1, and the violation of the first command.

    A point may come inside the margin only as far as it would if the robot stopped now, so the robot can always leave.
    """
    (edges, radius, margin, models, timing), start = guard, robot.pose
    velocity, previous = (robot.velocity.v, robot.velocity.w), (robot.previous_command.v, robot.previous_command.w)
    reach = compute_reach(guard, max(abs(velocity[0]), abs(previous[0]), np.abs(commands[:, 0]).max()))
    point_sets = (
        fill_gaps(select_points(obstacles, start, reach)),
        fill_gaps(select_points(dark, start, reach)),
        select_points(unknown, start, reach),
        select_points(stale, start, reach),
    )
    size = max([points.shape[1] for points in point_sets])
    scratch, stop_clearances = np.empty(size, np.float32), np.full((len(point_sets), size), np.nan, np.float32)
    stop = models, velocity, previous, timing, radius
    current = compute_clearances(edges, 0.0, 0.0, 0.0, point_sets[0], scratch)

    first_violation = (0, 0.0, 0.0)
    for index in range(len(commands)):
        v, w = commands[index, 0], commands[index, 1]
        if v == 0 and w == 0:
            return index, first_violation
        speed_margin = MARGIN_TIME * (abs(v) + radius * abs(w) / 2)
        is_creeping = max(abs(v), radius * abs(w)) <= CREEP_SPEED
        grazing = TOLERANCE + GRAZING_SLOPE * abs(v) * (timing[1] - timing[0])
        violation = (0, 0.0, 0.0)
        for model in models:
            poses = compute_braking_poses(model, velocity, previous, (v, w), timing, radius)
            clearance, end = margin + speed_margin, poses[-1]
            if (
                current < clearance
                and compute_clearances(edges, end[0], end[1], end[2], point_sets[0], scratch) >= current
            ):
                # Noise in the grid must not trap a robot that is at the margin, and that comes no nearer.
                clearance = max(min(margin, current) - RETREAT_ALLOWANCE, MIN_MARGIN) + speed_margin
            required = (clearance, clearance, 0.0, -math.inf if is_creeping else 0.0)
            violation = _check_tracks(poses, edges, tracks)
            for kind, points in enumerate(point_sets):
                if not violation[0] and points.shape[1]:
                    limits = required[kind], grazing if kind else TOLERANCE
                    point = _check_points(poses, edges, points, limits, stop, stop_clearances[kind], scratch)
                    if point >= 0:
                        violation = kind + 1, np.float64(points[0, point]), np.float64(points[1, point])
            if violation[0]:
                break
        if not violation[0]:
            return index, first_violation
        if index == 0:
            first_violation = violation
    return -1, first_violation


@kernel
def _check_points(
    poses: Floats,
    edges: Edges,
    points: Coordinates,
    limits: tuple[float, float],
    stop: Stop,
    stop_clearances: Floats,
    scratch: NDArray[np.float32],
) -> int:
    """The index of a point that the footprint comes too near, or -1. `stop_clearances` is filled when first needed."""
    (required, tolerance), pose = limits, len(poses) - 1  # a violation is likeliest at the end
    while pose >= 0:
        least = compute_clearances(edges, poses[pose, 0], poses[pose, 1], poses[pose, 2], points, scratch)
        if least < required:
            if np.isnan(stop_clearances[0]):
                _compute_stop_clearances(edges, points, stop, stop_clearances)
            worst = -1
            for point in range(points.shape[1]):
                is_too_near = scratch[point] < min(required, stop_clearances[point] - tolerance)
                if is_too_near and (worst < 0 or scratch[point] < scratch[worst]):
                    worst = point
            if worst >= 0:
                return worst
        pose -= 1 + int(min(max(least - required, 0.0), 10.0) / MAX_SWEEP)  # the poses between cannot be too near
    return -1


@kernel
def _compute_stop_clearances(edges: Edges, points: Coordinates, stop: Stop, result: Floats) -> None:
    """Fills `result` with each point's least clearance if the robot stops now."""
    (models, velocity, previous, timing, radius), scratch = stop, np.empty(points.shape[1], np.float32)
    result[:] = FAR
    for model in models:
        for pose in compute_braking_poses(model, velocity, previous, (0.0, 0.0), timing, radius):
            compute_clearances(edges, pose[0], pose[1], pose[2], points, scratch)
            for point in range(len(scratch)):
                result[point] = min(result[point], scratch[point])


@kernel
def _check_tracks(poses: Floats, edges: Edges, tracks: Floats) -> Violation:
    """Each track may keep its velocity or stop. Only a gap that the robot's own motion narrows is a violation."""
    for track in range(len(tracks)):
        x, y, walking_speed = tracks[track, 0], tracks[track, 1], math.hypot(tracks[track, 2], tracks[track, 3])
        for pose in range(len(poses)):
            cos, sin = compute_cos_sin(poses[pose, 2])
            spread = PERSON_SPREAD * walking_speed * poses[pose, 3] * (poses[pose, 4] > CREEP_SPEED)
            required = PERSON_RADIUS + PERSON_TIME * poses[pose, 4] + spread
            for time in (0.0, poses[pose, 3]):
                later_x, later_y = x + tracks[track, 2] * time, y + tracks[track, 3] * time
                dx, dy = later_x - poses[pose, 0], later_y - poses[pose, 1]
                gap = compute_clearance(edges, cos * dx + sin * dy, cos * dy - sin * dx)
                if gap < required and gap < compute_clearance(edges, later_x, later_y) - 0.005:
                    return StopReason.MOVING_OBSTACLE.value, x, y
    return 0, 0.0, 0.0
