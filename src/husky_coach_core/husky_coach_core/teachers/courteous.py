"""`lookahead` among people: the smallest deviation from the plan that passes them on the configured side."""

import math

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Floats, Point, Velocity, bearing
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.sensing.scan import Points
from husky_coach_core.task.norms import MIN_WALKING_SPEED, SIDE_SIGNS
from husky_coach_core.teachers.base import Situation
from husky_coach_core.teachers.lookahead import MARGIN, LookaheadTeacher, compute_pure_pursuit
from husky_coach_core.world.planner import Planner

DETECTION_RANGE = 7.0  # metres
PREDICTION_HORIZON = 4.0  # seconds
SPEED_FRACTION = 0.9  # of the top speed, assumed in predictions
HEADING_OFFSETS = np.radians(np.arange(-72, 73, 6))
PERSONAL_SPACE = 0.5  # metres of preferred clearance
PASSING_DISTANCE = 2.0  # the side matters with people whom the plan passes within this many metres
LANE_LENGTH = 1.6
# Cost weights, relative to the squared heading offset in radians.
PROXIMITY_COST, WRONG_PASS_COST, WRONG_OVERTAKE_COST, WALL_COST = 1.5, 3.0, 0.2, 4.0
PREDICTION_TIMES = np.array([0.4, 0.8])  # seconds; the robot must be able to stop before people's positions then
UNIT_CIRCLE = np.array([(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, math.tau, 8, endpoint=False)])
SPEED_SCALES = np.linspace(1, 0, 5)
MIN_FOLLOWING_SPEED = 0.25  # of the top speed, close behind someone; each metre of clearance adds the top speed
HEADWAY = (0.5, 0.0)  # that clearance is measured from the footprint shifted by this offset


class CourteousTeacher(LookaheadTeacher):
    """Deflects the pursuit target around people, and slows down near them."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        super().__init__(config, planner)
        self._radius, self._side_sign = config.people.radius, SIDE_SIGNS[config.people.side]

    def compute_target_action(self, situation: Situation) -> Velocity:
        """Return `lookahead`'s command, adjusted for the people that the lidars detect."""
        pose, velocity, points, half_size = situation.pose, situation.velocity, situation.points, self._robot.half_size
        people, walls = _segment_points(transform_people(situation.people, pose), points, self._radius)
        if not len(people):
            return super().compute_target_action(situation)
        target = self._deflect_target(self._get_lookahead_point(pose, velocity), people, walls)
        speed, turn = compute_pure_pursuit(*target, velocity.w, self._limits)
        centres = people[:, None, None, :2] + people[:, None, None, 2:] * PREDICTION_TIMES[:, None, None]
        predicted = centres + self._radius * UNIT_CIRCLE
        clearance = np.hypot(*np.maximum(abs(predicted - HEADWAY) - half_size, 0).T).min()
        # People avoid a stationary robot, so it slows down for them, and never reverses into another obstacle.
        speeds = min(speed, MIN_FOLLOWING_SPEED + clearance) * SPEED_SCALES
        commands = np.column_stack([speeds, np.full_like(speeds, turn)])
        predicted = predicted[(abs(predicted) > np.add(half_size, MARGIN)).any(axis=-1)].astype(np.float32)
        index, safe = self._find_first_safe(predicted, velocity, commands * self._limits)
        return self._find_nearest_safe((commands[index, 0], turn) if safe else (0.0, 0.0), velocity, points)

    def _deflect_target(self, target: Point, people: Floats, walls: Points) -> Point:
        robot, headings = self._robot, bearing(target) + HEADING_OFFSETS
        duration = min(PREDICTION_HORIZON, self._path_tracker.route.remaining / robot.max_speed)
        motion = SPEED_FRACTION * robot.max_speed, duration
        costs = _compute_social_costs(headings, people, motion, robot.width / 2 + self._radius, self._side_sign)
        blocked = _compute_blocked_fractions(headings, walls, robot.width / 2 + MARGIN) * (HEADING_OFFSETS != 0)
        heading, distance = headings[(HEADING_OFFSETS**2 + costs + WALL_COST * blocked).argmin()], math.hypot(*target)
        return Point(distance * math.cos(heading), distance * math.sin(heading))


@kernel
def _segment_points(people: Floats, points: Points, radius: float) -> tuple[Floats, Points]:
    """Return the people that the lidars detect, as a learner cannot react to others, and the remaining points."""
    is_visible, is_static = np.zeros(len(people), np.bool_), np.ones(len(points), np.bool_)
    for person in range(len(people)):
        for index in range(len(points)):
            x, y = points[index, 0], points[index, 1]
            if (x - people[person, 0]) ** 2 + (y - people[person, 1]) ** 2 < (radius + 0.05) ** 2:
                is_static[index], is_visible[person] = False, math.hypot(x, y) < DETECTION_RANGE
    return people[is_visible], points[is_static]


@kernel
def _compute_social_costs(
    headings: Floats, people: Floats, motion: tuple[float, float], contact_distance: float, side_sign: float
) -> Floats:
    """Return the cost of each heading, for a straight `motion` (speed, duration) among people at constant velocity."""
    (speed, duration), costs, plan = motion, np.zeros(len(headings)), len(headings) // 2
    for x, y, vx, vy in people:
        opposition, walking_speed = 0.0, math.hypot(vx, vy)
        for index in [plan] + [other for other in range(len(headings)) if other != plan]:
            cos, sin = math.cos(headings[index]), math.sin(headings[index])
            closing_x, closing_y = vx - speed * cos, vy - speed * sin
            approach_time = min(-(x * closing_x + y * closing_y) / (closing_x**2 + closing_y**2 + 1e-3), duration)
            miss_x, miss_y = x + closing_x * approach_time, y + closing_y * approach_time
            miss, lateral_offset = math.hypot(miss_x, miss_y), side_sign * (miss_y * cos - miss_x * sin)
            if index == plan and approach_time > 0 and miss < PASSING_DISTANCE and walking_speed > MIN_WALKING_SPEED:
                opposition = -(vx * cos + vy * sin) / walking_speed  # on the plan's heading, for all offsets
            if approach_time > 0:
                intrusion = min(max(1 - (miss - contact_distance) / PERSONAL_SPACE, 0), 1.3)
                costs[index] += PROXIMITY_COST * math.exp(-approach_time / 2) * intrusion
            wrong_side = min(max((contact_distance + 0.3 - lateral_offset) / 1.2, 0), 1)
            costs[index] += WRONG_PASS_COST * (opposition > 0.6) * wrong_side
            costs[index] += WRONG_OVERTAKE_COST * (opposition < -0.7 and lateral_offset > 0)
    return costs


@kernel
def _compute_blocked_fractions(headings: Floats, walls: Points, half_width: float) -> Floats:
    """Return the fraction of the lane along each heading that `walls` cut off."""
    blocked = np.zeros(len(headings))
    for index, heading in enumerate(headings):
        cos, sin = math.cos(heading), math.sin(heading)
        for point in range(len(walls)):
            x, y = walls[point, 0], walls[point, 1]
            if x * cos + y * sin > 0 and abs(y * cos - x * sin) < half_width:
                blocked[index] = max(blocked[index], 1 - (x * cos + y * sin) / LANE_LENGTH)
    return blocked
