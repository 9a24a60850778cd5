"""How pedestrians steer. They follow waypoints and then wander, and never step into a wall or into the robot."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.footprint import compute_distance
from husky_coach_core.world.collision import Polygon
from husky_coach_core.world.grid import Field, Pair, Triple

Map = tuple[Field, Triple]

HEADING_OFFSETS = np.radians([0, 20, -20, 45, -45, 80, -80])
WAYPOINT_TOLERANCE = 0.7  # metres
RESPONSE_TIME = 0.3  # seconds in which a pedestrian changes velocity
PREDICTION_HORIZON = 2.5  # seconds
PREFERRED_CLEARANCE = 0.35  # metres from the robot, for those who give way
STOP_DISTANCE = 0.15  # metres from the robot's footprint
RETARGET_DELAY = 1.3  # seconds of being blocked beyond `yield_delay`, after which a pedestrian goes elsewhere
WANDER_HEADINGS = np.linspace(0, math.tau, 23, endpoint=False)
MAX_WANDER_DISTANCE = 8.0


@kernel
def advance_pedestrians(
    people: Floats,
    plans: tuple[Floats, Floats, NDArray[np.int64], Floats],
    world: Map,
    robot: tuple[Floats, Polygon, float],
    radius: float,
    clock: Pair,
) -> None:
    """Advance `people` (rows of x, y, vx and vy) in place by one period.

    `plans` holds the targets (x, y, next waypoint index, seconds blocked), the padded waypoints, their counts and the
    parameters (speed, start time, gives way, yield delay). `robot` is its x, y, vx and vy, its footprint in the world's
    frame, and its half-length. `clock` is the time and the period.
    """
    (targets, waypoints, waypoint_counts, parameters), (time, period) = plans, clock
    robot_state, polygon, half_length = robot
    for index, person in enumerate(people):
        (speed, start_time, always_yields, yield_delay), target = parameters[index], targets[index]
        if time < start_time:
            continue
        is_stuck = target[3] > yield_delay + RETARGET_DELAY
        if is_stuck or not _advance_waypoint(person, target, waypoints[index, : waypoint_counts[index]]):
            target[0], target[1] = _choose_wander_target(person, world, polygon, radius, is_stuck)
            target[2], target[3] = waypoint_counts[index], 0.0
        heading = math.atan2(target[1] - person[1], target[0] - person[0])
        gives_way = always_yields > 0 or target[3] > yield_delay
        min_map_distance = min(_get_map_distance(world, person[0], person[1]), radius)
        min_robot_distance = min(compute_distance(polygon, person[0], person[1]), radius + STOP_DISTANCE)
        best, min_cost = (0.0, 0.0), math.inf
        for offset in HEADING_OFFSETS:
            vx, vy = speed * math.cos(heading + offset), speed * math.sin(heading + offset)
            map_distance = _get_map_distance(world, person[0] + vx * 0.5, person[1] + vy * 0.5)
            cost = abs(offset) + 5 * max(radius + 0.1 - map_distance, 0.0)
            separation = radius + half_length + PREFERRED_CLEARANCE
            cost += gives_way * 4 * _compute_conflict(person, vx, vy, robot_state, separation)
            for other in range(len(people)):
                cost += (other != index) * 2 * _compute_conflict(person, vx, vy, people[other], 2 * radius + 0.1)
            weight = min(1.0, period / RESPONSE_TIME)
            vx, vy = person[2] + weight * (vx - person[2]), person[3] + weight * (vy - person[3])
            x, y = person[0] + vx * period, person[1] + vy * period
            if cost < min_cost and _get_map_distance(world, x, y) >= min_map_distance:
                is_blocked = compute_distance(polygon, x, y) < min_robot_distance
                if not (is_blocked and gives_way):
                    best, min_cost = (0.0, 0.0) if is_blocked else (vx, vy), cost
        person[0], person[1] = person[0] + best[0] * period, person[1] + best[1] * period
        person[2], person[3] = best
        is_slowed = best[0] * math.cos(heading) + best[1] * math.sin(heading) < 0.4 * speed
        target[3] = target[3] + period if is_slowed else max(target[3] - period / 2, 0.0)


@kernel
def _advance_waypoint(person: Floats, target: Floats, waypoints: Floats) -> bool:
    """Move `target` on past the waypoints that are reached. Returns False once the last one is."""
    distance = math.hypot(target[0] - person[0], target[1] - person[1])
    while target[2] < len(waypoints):
        x, y = waypoints[int(target[2])]
        next_distance = math.hypot(x - person[0], y - person[1])
        if distance > WAYPOINT_TOLERANCE and next_distance >= distance:
            break
        target[0], target[1], target[2], distance = x, y, target[2] + 1, next_distance
    return distance > WAYPOINT_TOLERANCE


@kernel
def _choose_wander_target(person: Floats, world: Map, polygon: Polygon, radius: float, avoid_robot: bool) -> Pair:
    """The end of a long free line, preferably in the direction of travel."""
    min_map_distance = min(_get_map_distance(world, person[0], person[1]), radius + 0.1)
    min_robot_distance = min(compute_distance(polygon, person[0], person[1]), 1.0) if avoid_robot else 0.0
    best, max_score = (person[0], person[1]), -math.inf
    for heading in WANDER_HEADINGS:
        cos, sin, length = math.cos(heading), math.sin(heading), 0.0
        while length < MAX_WANDER_DISTANCE:
            x, y = person[0] + (length + 0.1) * cos, person[1] + (length + 0.1) * sin
            if (
                _get_map_distance(world, x, y) < min_map_distance
                or compute_distance(polygon, x, y) < min_robot_distance
            ):
                break
            length += 0.1
        score = length + 2 * (person[2] * cos + person[3] * sin)
        if score > max_score:
            best, max_score = (person[0] + length * cos, person[1] + length * sin), score
    return best


@kernel
def _get_map_distance(world: Map, x: float, y: float) -> float:
    field, (left, bottom, resolution) = world
    row = min(max(int((y - bottom) / resolution), 0), field.shape[0] - 1)
    return float(field[row, min(max(int((x - left) / resolution), 0), field.shape[1] - 1)] - 0.5) * resolution


@kernel
def _compute_conflict(person: Floats, vx: float, vy: float, other: Floats, separation: float) -> float:
    """From 0, if at this velocity the two stay `separation` apart, to 1 if they meet at once."""
    x, y, vx, vy = other[0] - person[0], other[1] - person[1], other[2] - vx, other[3] - vy
    time = min(max(-(x * vx + y * vy) / (vx * vx + vy * vy + 1e-9), 0.2), PREDICTION_HORIZON)
    return max(1 - math.hypot(x + vx * time, y + vy * time) / separation, 0.0) * (1 - 0.5 * time / PREDICTION_HORIZON)
