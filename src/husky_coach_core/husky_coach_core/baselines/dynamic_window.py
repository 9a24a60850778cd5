"""The dynamic window approach (Fox et al. 1997), with a policy's view: points, goal and velocity, and no map."""

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import STILL, Velocity
from husky_coach_core.teachers.braking import BrakingModel

WINDOW_DURATION = 0.6  # of acceleration, to each side of the present velocity
ARC_TIMES = np.linspace(0.4, 3.2, 8)
HEADING_TIME = 1.0
CELL_SIZE = 0.1  # points are thinned to one in each square of this side
MARGIN = 0.1
MIN_HOLD = 0.25  # seconds for which a command may last
GAINS = (1.15, 1.15), (1.15, 0.85), (0.85, 1.15), (0.85, 0.85)  # of the actual v and w
HEADING_WEIGHT, FREE_WEIGHT, SPEED_WEIGHT = 1.0, 1.5, 0.6


class DynamicWindow:
    """Selects the best reachable arc that leaves room to brake, by heading, free length and speed."""

    def __init__(self, task: TaskConfig) -> None:
        self._robot = robot = task.robot
        self._braking = BrakingModel(robot, task.simulation.max_delay, max(robot.period, MIN_HOLD), GAINS)
        grid = np.stack(np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1, 1, 11)), axis=-1).reshape(-1, 2)
        self._window = grid * robot.accelerations * WINDOW_DURATION

    def reset(self, *, new_robot: bool = False) -> None:
        """Do nothing: the controller is stateless."""

    def act(
        self, points: ArrayLike, goal: ArrayLike, velocity: ArrayLike, applied: ArrayLike | None = None
    ) -> tuple[float, float]:
        """Return the command (v, w). The arguments are those of `Policy.act`."""
        robot, cloud, current = self._robot, np.asarray(points, np.float32), Velocity(*np.asarray(velocity).tolist())
        commands = np.clip(current + self._window, (0, -robot.max_turn_rate), robot.limits)
        target = complex(*np.asarray(goal).tolist())
        position, orientation = _integrate_arcs(
            commands, np.array([min(HEADING_TIME, abs(target) / robot.max_speed / 2)])
        )
        heading = 1 - np.abs(np.angle((target - position[:, 0]) / orientation[:, 0])) / np.pi
        free = self._compute_free_fraction(commands, cloud[:, 0] + 1j * cloud[:, 1], abs(target))
        score = HEADING_WEIGHT * heading + FREE_WEIGHT * free + SPEED_WEIGHT * commands[:, 0] / robot.max_speed
        best_first = commands[np.argsort(-score)]
        previous = current if applied is None else Velocity(*np.asarray(applied).tolist())
        index, safe = self._braking.find_safe_command(cloud, current, previous, best_first, MARGIN)
        v, w = best_first[index].tolist() if safe else STILL
        return v, w

    def _compute_free_fraction(self, commands: np.ndarray, points: np.ndarray, goal_distance: float) -> np.ndarray:
        """The length of each arc before it meets a point, as a fraction of the longest useful length."""
        robot = self._robot
        max_length = min(ARC_TIMES[-1] * robot.max_speed, goal_distance)
        points = (
            np.unique(np.round(points[np.abs(points) < max_length + robot.circumscribed_radius] / CELL_SIZE))
            * CELL_SIZE
        )
        position, orientation = _integrate_arcs(commands, ARC_TIMES)
        local = (points - position[..., None]).astype(np.complex64) * orientation.conj()[..., None].astype(np.complex64)
        collides = (np.abs(local.real) < robot.length / 2 + MARGIN) & (np.abs(local.imag) < robot.width / 2 + MARGIN)
        lengths = commands[:, :1] * ARC_TIMES * (~collides.any(axis=2)).cumprod(axis=1)
        return np.asarray(np.minimum(lengths.max(axis=1) / max_length, 1))


def _integrate_arcs(commands: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position and the heading after each time on each command's arc, as complex numbers."""
    advance, turn = commands[:, :1] * times, commands[:, 1:] * times
    return advance * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn), np.exp(1j * turn)
