"""A teacher that computes its own action, and gives only the sign of the learner's error."""

import math

import numpy as np

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Point, Pose, Velocity
from husky_coach_core.sensing.scan import Points
from husky_coach_core.teachers.base import Correction, Situation, sign_beyond
from husky_coach_core.teachers.braking import BrakingModel
from husky_coach_core.teachers.path_tracker import PathTracker
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner

LOOKAHEAD_DISTANCE = 1.2
LOOKAHEAD_TIME = 0.6
TOLERANCE = 0.15  # of the speed limits: a smaller error gets the sign 0
FULL_SPEED_TOLERANCE = 0.02  # replaces TOLERANCE for v when the target is full speed
TURN_GAIN = 3.0
TURN_DAMPING = 0.3  # seconds; the derivative term on the turn rate
SPEED_GAIN = 1.3  # times the cosine of the target's bearing is the speed
MARGIN = 0.12


class LookaheadTeacher:
    """Pure pursuit of the global plan, with a braking check against the lidar points."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        self._planner, self._robot = planner, config.robot
        self._nominal_delay = config.simulation.max_delay
        self._braking = BrakingModel(config.robot, self._nominal_delay, config.robot.period)
        self._limits = config.robot.limits
        speeds, turns = np.meshgrid(np.linspace(-0.4, 1, 8), np.linspace(-1, 1, 9))
        self._fallbacks = np.column_stack([speeds.ravel(), turns.ravel()])

    def begin(self, episode: Episode, seed: int) -> None:
        """Plan a route for `episode`."""
        self._path_tracker = PathTracker(self._planner, episode)

    def correct(self, situation: Situation) -> list[Correction]:
        """Return the signs of the target action minus the applied one."""
        target, action = self.compute_target_action(situation), situation.action
        at_full_speed = target.v >= self._robot.max_speed
        speed_sign = sign_beyond(
            (target.v - action.v) / self._robot.max_speed, FULL_SPEED_TOLERANCE if at_full_speed else TOLERANCE
        )
        turn_sign = sign_beyond((target.w - action.w) / self._robot.max_turn_rate, TOLERANCE)
        if not speed_sign and not self._is_safe(situation):
            speed_sign = -sign_beyond(action.v, 0)  # a small error that leads into an obstacle is corrected too
        return [Correction(situation.step, (speed_sign, turn_sign))]

    def compute_target_action(self, situation: Situation) -> Velocity:
        """Return the command that the teacher would have given in `situation`."""
        return self.compute_command(situation.pose, situation.velocity, situation.points)

    def compute_command(self, pose: Pose, velocity: Velocity, points: Points) -> Velocity:
        """Return the command nearest to pure pursuit that can still brake clear of `points`."""
        target = self._get_lookahead_point(pose, velocity)
        return self._find_nearest_safe(
            compute_pure_pursuit(target.x, target.y, velocity.w, self._limits), velocity, points
        )

    def _get_lookahead_point(self, pose: Pose, velocity: Velocity) -> Point:
        return self._path_tracker.get_lookahead_point(pose, LOOKAHEAD_DISTANCE + LOOKAHEAD_TIME * max(velocity.v, 0))

    def _find_nearest_safe(self, pursuit: tuple[float, float], velocity: Velocity, points: Points) -> Velocity:
        commands = np.array([pursuit]) * self._limits
        index, safe = self._find_first_safe(points, velocity, commands)
        if not safe:
            nearest_first = np.square(self._fallbacks - pursuit).sum(axis=1).argsort(kind="stable")
            commands = self._fallbacks[nearest_first] * self._limits
            index, _ = self._find_first_safe(points, velocity, commands)
        return Velocity(*commands[index].tolist())

    def _is_safe(self, situation: Situation) -> bool:
        return self._find_first_safe(situation.points, situation.velocity, np.array([situation.action]))[1]

    def _find_first_safe(self, points: Points, velocity: Velocity, commands: np.ndarray) -> tuple[int, bool]:
        return self._braking.find_safe_command(points, velocity, velocity, commands, MARGIN)


def compute_pure_pursuit(x: float, y: float, turn_rate: float, limits: tuple[float, float]) -> tuple[float, float]:
    """Return the command towards the point (x, y) of the robot's frame, as fractions of `limits`."""
    angle = math.atan2(y, x)
    turn = TURN_GAIN * (angle - TURN_DAMPING * turn_rate) / limits[1]
    speed = min(max(SPEED_GAIN * math.cos(angle), 0.0), 1.0)
    # The circle through the target must not ask for more than the turn rate, or the robot orbits the goal.
    max_arc_speed = 0.7 * limits[1] * math.hypot(x, y) / (2 * abs(math.sin(angle)) + 1e-6)
    return min(speed, max_arc_speed / limits[0]), min(max(turn, -1.0), 1.0)
