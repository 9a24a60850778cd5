"""Velocity samples, rolled out under the motion model, and the features by which a policy chooses among them."""

from typing import NamedTuple, Self

import numpy as np

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.config import PlannerSettings, RobotConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.clearance_lattice import ClearanceCost
from husky_coach_core.planning.heading_cost import ROUTE_CELLS, HeadingCostToGo, get_cost_to_go
from husky_coach_core.planning.paths import (
    INTERVAL_COUNT,
    STEP_COUNT,
    STEPS_PER_INTERVAL,
    compute_track_gaps,
    integrate_paths,
    sweep_paths,
)
from husky_coach_core.planning.value_iteration import UNITS_PER_CELL, UNREACHABLE
from husky_coach_core.robot.drivetrain import NOMINAL
from husky_coach_core.robot.footprint import Edges, Footprint
from husky_coach_core.robot.motion import MotionModel, RobotState, advance_state, compute_cos_sin
from husky_coach_core.robot.sweep import (
    select_points,
)

_TURNS = (0.0, 0.05, 0.12, 0.25, 0.45, 0.7, 1.0)
_REVERSE_TURNS = (0.0, 0.1, 0.35, 1.0)
# Fractions of the speed limits. The first sample is the stop command.
SAMPLES: Floats = np.array(
    [
        (speed, sign * turn)
        for speeds, turns in (
            ((0.0, 0.08, 0.18, 0.3, 0.5, 0.75, 1.0), _TURNS),
            ((-0.1, -0.28, -0.6, -1.0), _REVERSE_TURNS),
        )
        for speed in speeds
        for turn in turns
        for sign in ((1, -1) if turn else (1,))
    ]
)
HORIZON = 2.0  # seconds; less for a robot that would otherwise leave the heading-aware cost-to-go
MAX_LOSS = 10.0  # seconds; the progress of a trajectory into states without a route
ARRIVAL_FRACTION = 0.3  # of the goal tolerance


class Trajectories(NamedTuple):
    """Features in metres and seconds, the same for every robot. Those with two axes are by sample and interval."""

    commands: Floats  # (v, w) of each sample
    progress: Floats  # the drop in cost-to-go by the end of the interval, or by where the trajectory is blocked
    exposure: Floats  # the part of the cost-to-go that closeness to obstacles has used up by then
    clearance: Floats  # the least during the interval, up to the preferred clearance
    moving_gap: Floats  # the least distance to a track's centre, if every track keeps its velocity
    standing_gap: Floats  # the same if every track stops
    speed: Floats  # of the footprint's outline at the end of the interval, as if nothing blocked it
    is_blocked: Floats  # 1 if the trajectory has come within the margin by then
    end_points: Floats  # (sample, interval, 2), in base_link
    horizon: float  # seconds


class TrajectoryGenerator(NamedTuple):
    """What `generate_trajectories` needs to know of the robot and the settings."""

    edges: Edges
    radius: float
    model: MotionModel
    delay: float  # the expected one, which is half of the guard's
    period: float
    shape: ClearanceCost

    @classmethod
    def from_settings(cls, robot: RobotConfig, settings: PlannerSettings) -> Self:
        footprint, shape = Footprint.from_robot(robot), ClearanceCost.from_settings(settings)
        model = NOMINAL.get_motion_model(robot)
        return cls(footprint.edges, footprint.circumscribed_radius, model, settings.delay / 2, robot.period, shape)


class SharedFeatures(NamedTuple):
    """What is the same for every trajectory."""

    generator: TrajectoryGenerator
    robot: RobotState
    speed_limits: tuple[float, float]
    tracks: Floats  # rows of x, y, vx and vy in base_link
    standing_time: float  # seconds since the robot last moved


@kernel(fastmath=FAST_MATH)
def generate_trajectories(
    generator: TrajectoryGenerator,
    commands: Floats,
    robot: RobotState,
    obstacles: Floats,
    tracks: Floats,
    cost: HeadingCostToGo,
    target: tuple[float, float, float],
) -> Trajectories:
    """Rolls out each of `commands` from the robot's state.

    `obstacles` are points in the odometry frame. `tracks` are rows of x, y, vx and vy in `base_link`, and `target` is
    the x, y and radius of the disc there in which a trajectory has arrived.
    """
    (edges, radius, model, delay, _, shape), (start, velocity, previous_command) = generator, robot
    top_speed = max(float(commands[:, 0].max()), abs(velocity.v), 0.01)
    horizon = min(HORIZON, 0.85 * ROUTE_CELLS * cost.spacing / top_speed)
    points = select_points(obstacles, start, horizon * top_speed + radius + shape.preferred_clearance)
    paths = integrate_paths(
        model, commands, advance_state(model, (0.0, 0.0, 0.0, velocity.v, velocity.w), previous_command, delay), horizon
    )
    clearance, exposure, is_blocked, arrival_times, last_steps = sweep_paths(
        (edges, radius), shape, paths, points, target, horizon, cost.spacing / cost.seconds_per_unit / UNITS_PER_CELL
    )
    progress, speed = np.empty_like(clearance), np.empty_like(clearance)
    end_points, (cos, sin) = np.empty((len(commands), INTERVAL_COUNT, 2)), compute_cos_sin(start.yaw)
    first_cost = min(get_cost_to_go(cost, start.x, start.y, start.yaw), UNREACHABLE * cost.seconds_per_unit)
    for sample in range(len(commands)):
        for interval in range(INTERVAL_COUNT):
            end = (interval + 1) * STEPS_PER_INTERVAL
            key = min(end, last_steps[sample]), sample
            x, y, w = paths.x[key], paths.y[key], paths.w[key]
            yaw = paths.yaw[key] + w * abs(w) / (2 * model.turn_acceleration)  # where the turn under way would end
            end_cost = get_cost_to_go(cost, start.x + cos * x - sin * y, start.y + sin * x + cos * y, start.yaw + yaw)
            gain = first_cost - end_cost + max(end * horizon / STEP_COUNT - arrival_times[sample], 0.0)
            progress[sample, interval] = gain if gain > -MAX_LOSS else -MAX_LOSS
            speed[sample, interval] = abs(paths.v[end, sample]) + radius * abs(paths.w[end, sample])
            end_points[sample, interval, 0], end_points[sample, interval, 1] = x, y
    moving_gap, standing_gap = compute_track_gaps(edges, paths, last_steps, tracks, delay, horizon)
    return Trajectories(
        commands, progress, exposure, clearance, moving_gap, standing_gap, speed, is_blocked, end_points, horizon
    )
