"""Infers how the robot responds to its commands, from those commands and the velocities that follow.

As in PEARL, the belief is a prior times one factor for each transition. Here the context is the drivetrain's own
parameters, and each factor is computed from the motion model on a grid of hypotheses, so nothing has to be trained.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import STILL, Floats, Velocity
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.robot.motion import MotionModel, advance_state

DELAYS = np.linspace(0, 0.9, 13)  # seconds
GAINS, ACCELERATIONS = np.geomspace(0.5, 1.75, 15), np.geomspace(0.35, 1.0, 7)
IMBALANCES = np.linspace(-0.6, 0.6, 17)
PRIOR_SPREAD = 0.3  # standard deviation of the imbalance, and of the logarithm of a gain
RESIDUAL_SCALE = 0.03  # m/s and rad/s; it covers the sensor's noise and the grid's spacing
MAX_RESIDUAL = 4.0  # in RESIDUAL_SCALE; a spike in the odometry counts no more than this
TIME_CONSTANT = 30.0  # seconds of motion, after which a transition has lost most of its weight
MIN_SPEED = 0.03  # a robot that stands may be held by its emergency stop, which says nothing about its gains
MIN_INTERVAL, MAX_INTERVAL = 0.15, 1.1  # seconds between the two ends of a transition
SUBSTEP_COUNT = 6
HISTORY_DURATION = DELAYS[-1] + MAX_INTERVAL


class Belief(NamedTuple):
    """The posterior's mean and standard deviation."""

    mean: Drivetrain
    spread: Drivetrain


class CommandHistory:
    """The commands that were sent lately. Each lasts until the next."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, float, float]] = deque([(-math.inf, *STILL)])

    def add(self, command: Velocity, timestamp: float) -> None:
        rows = self._rows
        while rows[-1][0] >= timestamp:
            rows.pop()
        rows.append((timestamp, *command))
        while rows[1][0] < timestamp - HISTORY_DURATION:
            rows.popleft()

    def add_stop(self) -> None:
        """The caller has stopped the robot at an unknown time, which is taken to be soon after the last command."""
        if len(self._rows) > 1:
            self.add(STILL, self._rows[-1][0] + MIN_INTERVAL)

    def get_commands(self, times: Floats) -> Floats:
        """The (v, w) in force at each of `times`, along a new last axis."""
        rows = np.array(self._rows)
        return np.asarray(rows[np.maximum(rows[:, 0].searchsorted(times) - 1, 0), 1:])


class DrivetrainEstimator:
    """The speed and the turn rate have a grid of hypotheses each, which share only the delay."""

    def __init__(self, robot: RobotConfig) -> None:
        self._grids = [_build_grid(imbalances) for imbalances in (np.zeros(1), IMBALANCES)]
        self._log_likelihoods = [np.zeros((len(DELAYS), grid.shape[1])) for grid in self._grids]
        self._accelerations, self._last = robot.accelerations, (math.nan, STILL)
        _add_factor(np.empty((0, 0)), self._grids[0], np.empty((0, 0)), ((0.0, 0.0),) * 2, 1.0, 1.0)  # loads the kernel
        self.belief = self._compute_belief()

    def update(self, history: CommandHistory, velocity: Velocity, timestamp: float) -> None:
        """Adds the transition that ends with the measured `velocity`."""
        (start_time, before), interval = self._last, timestamp - self._last[0]
        if 0 <= interval < MIN_INTERVAL:
            return
        self._last = timestamp, velocity
        if not 0 < interval < MAX_INTERVAL or max(map(abs, (*before, *velocity))) < MIN_SPEED:
            return
        times = start_time + (np.arange(SUBSTEP_COUNT) + 0.5) * interval / SUBSTEP_COUNT - DELAYS[:, None]
        commands = history.get_commands(times)
        for axis, (grid, log_likelihoods) in enumerate(zip(self._grids, self._log_likelihoods, strict=True)):
            log_likelihoods *= math.exp(-interval / TIME_CONSTANT)
            ends = (before[axis], before.v), (velocity[axis], velocity.v)
            _add_factor(log_likelihoods, grid, commands[..., axis].copy(), ends, self._accelerations[axis], interval)
        self.belief = self._compute_belief()

    def _compute_belief(self) -> Belief:
        weights = []
        for (gains, _, imbalances), log_likelihoods in zip(self._grids, self._log_likelihoods, strict=True):
            log_weights = log_likelihoods - (np.log(gains) ** 2 + imbalances**2) / (2 * PRIOR_SPREAD**2)
            weights.append(np.exp(np.maximum(log_weights - log_weights.max(), -80).astype(np.float32)).astype(float))
        speed, turn = weights
        joint_speed, joint_turn = turn.sum(axis=1) @ speed, speed.sum(axis=1) @ turn
        (speed_gain, acceleration, _), (turn_gain, turn_acceleration, imbalance) = (
            _compute_moments(grid, joint) for grid, joint in zip(self._grids, (joint_speed, joint_turn), strict=True)
        )
        (delay,) = _compute_moments(DELAYS[None], speed.sum(axis=1) * turn.sum(axis=1))
        moments = zip(speed_gain, turn_gain, imbalance, delay, acceleration, turn_acceleration, strict=True)
        return Belief(*map(Drivetrain._make, moments))


def _build_grid(imbalances: Floats) -> Floats:
    """Rows of gains, accelerations and imbalances, with a column for each hypothesis."""
    return np.array(np.meshgrid(GAINS, ACCELERATIONS, imbalances)).reshape(3, -1)


def _compute_moments(values: Floats, weights: Floats) -> list[tuple[float, float]]:
    """The weighted mean and standard deviation of each row."""
    means = values @ weights / weights.sum()
    spreads = np.sqrt((values - means[:, None]) ** 2 @ weights / weights.sum())
    return list(zip(means.tolist(), spreads.tolist(), strict=True))


@kernel(fastmath=True)
def _add_factor(
    log_likelihoods: Floats,
    grid: Floats,
    commands: Floats,
    ends: tuple[tuple[float, float], tuple[float, float]],
    max_acceleration: float,
    interval: float,
) -> None:
    """`commands` are one axis's, by delay and substep. `ends` hold that axis's rate and v, before and after."""
    (gains, accelerations, imbalances), ((rate, v), (next_rate, next_v)) = (grid[0], grid[1], grid[2]), ends
    for delay in range(len(commands)):
        rates = rate - imbalances * v  # the part that the commands cause
        for command in commands[delay]:
            for index in range(len(rates)):
                model = MotionModel(max_acceleration * accelerations[index], 1.0, gains[index], 1.0, 0.0)
                state = 0.0, 0.0, 0.0, rates[index], 0.0
                rates[index] = advance_state(model, state, (command, 0.0), interval / SUBSTEP_COUNT)[3]
        residuals = (rates + imbalances * next_v - next_rate) / RESIDUAL_SCALE
        log_likelihoods[delay] -= np.minimum(residuals**2, MAX_RESIDUAL**2) / 2
