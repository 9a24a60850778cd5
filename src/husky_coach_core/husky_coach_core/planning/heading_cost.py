"""The second level of the cost-to-go: over position and heading near the robot, with its true footprint.

This level is what lines the robot up with a door, backs it out of a dead end, and eases it away from a wall.
"""

import math
from typing import NamedTuple

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import PlannerSettings
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.planning.clearance_lattice import (
    HEADING_COUNT,
    ClearanceCost,
    build_stamps,
    compute_level_penalties,
    compute_levels,
)
from husky_coach_core.planning.costmap import SPACING
from husky_coach_core.planning.marching import Field, interpolate_cost
from husky_coach_core.planning.navigation_function import CostField
from husky_coach_core.planning.value_iteration import (
    BORDER,
    UNITS_PER_CELL,
    UNREACHABLE,
    Values,
    compute_state_costs,
    get_lattice_size,
    interpolate_value,
    iterate_values,
)
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.robot.motion import compute_cos_sin

MIN_SPACING, CELLS_PER_RADIUS = 0.05, 12
COLUMN_COUNT = 128  # of the window
ROUTE_CELLS = 56  # along the route to the terminal states, which must lie inside the window
PADDING_CELLS = 24  # rows beside the route
TERMINAL_DEPTH = 80.0  # nodes of cost below the terminal level that the values distinguish
REVERSE_FACTOR = 2.0  # the cost of a metre in reverse, at least
WRONG_GEAR_FACTOR = 4.0  # the cost of a metre forwards where a path reverses
MISALIGNMENT_WEIGHT = 0.7  # of the time to turn on the spot, at a terminal state that faces off the route
GOAL_HEADING_WEIGHT = 5.0  # the same at the goal, where a turn that is possible must be cheaper than this estimate


class Target(NamedTuple):
    """Where the robot is to drive next: the goal, a cusp, or a point further along a path."""

    position: Point
    yaw: float | None = None
    must_stop: bool = True
    in_reverse: bool = False


class MotionCosts(NamedTuple):
    """The speeds that the lattice's edges are timed with."""

    speed: float
    reverse_speed: float  # 0 rules reversing out
    turn_rate: float

    def get_step_factors(self, in_reverse: bool) -> tuple[float, float]:
        """The costs of a metre forwards and in reverse, relative to a metre at `speed`."""
        slowness = self.speed / self.reverse_speed if self.reverse_speed else math.inf
        if in_reverse and self.reverse_speed:
            return WRONG_GEAR_FACTOR * slowness, slowness
        return 1.0, max(slowness, REVERSE_FACTOR)


class HeadingCostToGo(NamedTuple):
    """`values` is the lattice, whose first state is at `origin`."""

    values: Values
    origin: Pose
    spacing: float
    seconds_per_unit: float
    max_step: float  # between neighbouring values

    def get_seconds(self, pose: Pose) -> float:
        """The cost-to-go at `pose`, less a constant; infinite if the footprint has no route from there."""
        return get_cost_to_go(self, pose.x, pose.y, pose.yaw)


@kernel(allocates=False)
def get_cost_to_go(cost: HeadingCostToGo, x: float, y: float, yaw: float) -> float:
    """`HeadingCostToGo.get_seconds`, for kernels."""
    dx, dy, (cos, sin) = x - cost.origin.x, y - cost.origin.y, compute_cos_sin(cost.origin.yaw)
    column, row = (cos * dx + sin * dy) / cost.spacing, (cos * dy - sin * dx) / cost.spacing
    return interpolate_value(cost.values, column, row, yaw - cost.origin.yaw, cost.max_step) * cost.seconds_per_unit


def get_lattice_spacing(footprint: Footprint) -> float:
    """Metres between states. It grows with large robots, so that they have room to manoeuvre in the window."""
    return max(MIN_SPACING, footprint.circumscribed_radius / CELLS_PER_RADIUS)


def compute_heading_cost(
    footprint: Footprint,
    settings: PlannerSettings,
    motion: MotionCosts,
    pose: Pose,
    points: Floats,
    field: CostField,
    route: Floats,
    target: Target,
) -> HeadingCostToGo:
    """The cost-to-go up to the end of `route`, where `field` takes over. `points` are the obstacles."""
    spacing = get_lattice_spacing(footprint)
    # The robot's own pose is a state, so that a manoeuvre from there is checked exactly and not from a nearby pose.
    cells = np.vstack([pose.to_inner(route) / spacing, (0, 0)])
    (left, bottom), (right, top) = cells.min(axis=0), cells.max(axis=0)
    first_column, first_row = round((left + right) / 2) - COLUMN_COUNT // 2, math.floor(bottom) - PADDING_CELLS
    row_count = math.ceil(top) + PADDING_CELLS - first_row
    x, y = pose.to_outer(np.array([first_column, first_row]) * spacing).tolist()
    origin = Pose(x, y, pose.yaw)
    result, costs, turn_cost = _build_lattice(footprint, settings, motion, points, origin, (row_count, COLUMN_COUNT))
    values = result.values

    end = Point(*route[-1].tolist())
    is_at_target = math.dist(end, field.target) <= settings.goal_tolerance + SPACING
    dx, dy = route[-1] - route[max(len(route) - 12, 0)]
    yaw, weight = math.atan2(dy, dx) + math.pi * target.in_reverse, MISALIGNMENT_WEIGHT
    if is_at_target and target.must_stop:
        yaw, weight = (0.0, 0.0) if target.yaw is None else (target.yaw, GOAL_HEADING_WEIGHT)
    turns = np.arange(HEADING_COUNT) - (yaw - origin.yaw) * (HEADING_COUNT / math.tau)
    heading_costs = weight * turn_cost * np.abs((turns + HEADING_COUNT / 2) % HEADING_COUNT - HEADING_COUNT / 2)
    if is_at_target:
        _seed_disc(result, costs, heading_costs, origin.to_local(target.position), settings.goal_tolerance)
    else:
        row, column = (round((end[axis] - field.origin[axis]) / SPACING) for axis in (1, 0))
        frame = (origin.x - field.origin.x) / SPACING, (origin.y - field.origin.y) / SPACING, origin.yaw
        _seed_level_set(
            values, costs, heading_costs, field.costs, float(field.costs[row, column]), frame, spacing / SPACING
        )
    iterate_values(
        values,
        costs,
        turn_cost,
        motion.get_step_factors(target.in_reverse),
        (float(-first_column), float(-first_row), 0.0),
    )
    return result


def compute_map_cost(
    footprint: Footprint, settings: PlannerSettings, motion: MotionCosts, start: Pose, points: Floats, goal: Point
) -> HeadingCostToGo:
    """The cost-to-go over all of a known map that `points` enclose. Training shares one among many episodes."""
    spacing, corner = get_lattice_spacing(footprint), points.min(axis=0)
    column_count, row_count = np.ceil((points.max(axis=0) - corner) / spacing).astype(int).tolist()
    origin = Pose(float(corner[0]), float(corner[1]), 0.0)
    result, costs, turn_cost = _build_lattice(footprint, settings, motion, points, origin, (row_count, column_count))
    _seed_disc(result, costs, np.zeros(HEADING_COUNT), origin.to_local(goal), settings.goal_tolerance)
    x, y = origin.to_local(start.position)
    iterate_values(
        result.values, costs, turn_cost, motion.get_step_factors(False), (x / spacing, y / spacing, start.yaw)
    )
    return result


def _build_lattice(
    footprint: Footprint,
    settings: PlannerSettings,
    motion: MotionCosts,
    points: Floats,
    origin: Pose,
    size: tuple[int, int],
) -> tuple[HeadingCostToGo, Values, int]:
    """A lattice of `size` rows and columns without terminal states, its state costs, and the cost of one turn."""
    spacing, shape = get_lattice_spacing(footprint), ClearanceCost.from_settings(settings)
    stamps = build_stamps(footprint, spacing, shape.preferred_clearance)
    levels = compute_levels(origin.to_inner(points) / spacing, stamps, *size)
    costs = compute_state_costs(levels, compute_level_penalties(shape))
    seconds_per_unit, turn_time = spacing / motion.speed / UNITS_PER_CELL, math.tau / HEADING_COUNT / motion.turn_rate
    turn_cost = min(max(round(turn_time / seconds_per_unit), 1), UNREACHABLE // HEADING_COUNT)
    values = np.full(costs.shape, UNREACHABLE, np.uint16)
    return (
        HeadingCostToGo(values, origin, spacing, seconds_per_unit, turn_cost + 2.0 * UNITS_PER_CELL),
        costs,
        turn_cost,
    )


@kernel(inline="always")
def _seed_states(values: Values, costs: Values, heading_costs: Floats, row: int, column: int, value: float) -> None:
    for heading in range(HEADING_COUNT):
        state = row + BORDER, heading, column + BORDER
        values[state] = min(value + heading_costs[heading] + costs[state], UNREACHABLE)


@kernel
def _seed_disc(lattice: HeadingCostToGo, costs: Values, heading_costs: Floats, goal: Point, tolerance: float) -> None:
    """`goal` is in the lattice's frame."""
    values, centre = lattice.values, (goal.x / lattice.spacing, goal.y / lattice.spacing)
    (row_count, column_count), radius = get_lattice_size(values), max(tolerance / lattice.spacing, 3.0)
    for row in range(max(int(centre[1] - radius), 0), min(int(centre[1] + radius) + 2, row_count)):
        for column in range(max(int(centre[0] - radius), 0), min(int(centre[0] + radius) + 2, column_count)):
            distance = math.hypot(column - centre[0], row - centre[1])
            if distance <= radius:
                _seed_states(values, costs, heading_costs, row, column, 2 * UNITS_PER_CELL * distance)


@kernel
def _seed_level_set(
    values: Values,
    costs: Values,
    heading_costs: Floats,
    field: Field,
    level: float,
    frame: tuple[float, float, float],
    scale: float,
) -> None:
    """Seeds every position whose cost in `field` is at most `level`. Any other seed would let the robot retreat.

    `frame` is the lattice's origin in the columns and rows of `field`, and `scale` is the ratio of their spacings.
    """
    cos, sin = scale * math.cos(frame[2]), scale * math.sin(frame[2])
    for row in range(len(values) - 2 * BORDER):
        for column in range(COLUMN_COUNT):
            x, y = frame[0] + cos * column - sin * row, frame[1] + sin * column + cos * row
            if not (0 <= x < field.shape[1] - 1 and 0 <= y < field.shape[0] - 1):
                continue
            nearest = field[int(y + 0.5), int(x + 0.5)]
            if nearest <= level + 0.5:
                cost = interpolate_cost(field, x, y)
                cost = cost if math.isfinite(cost) else nearest + 0.5
                value = max(cost - level + TERMINAL_DEPTH, 0) * UNITS_PER_CELL / scale
                _seed_states(values, costs, heading_costs, row, column, value)
