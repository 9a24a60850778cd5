"""Random differential-drive robots, so that one policy learns to drive any."""

import math

import numpy as np

from husky_coach_core.config import RobotConfig

LENGTH_RANGE, MIN_WIDTH = (0.3, 1.2), 0.28  # metres
SPEED_RANGE, TURN_RATE_RANGE = (0.3, 2.0), (0.6, 2.5)
RAMP_TIME_RANGE = (0.25, 1.3)  # seconds from rest to either speed limit
CONTROL_RATES = (5.0, 5.0, 8.0, 10.0, 10.0, 20.0)
OFF_CENTRE_PROBABILITY, ROUND_PROBABILITY = 0.3, 0.06


def sample_robot(rng: np.random.Generator) -> RobotConfig:
    """A robot with a random footprint, limits and control rate."""
    length, speed, turn_rate, ramp_time, turn_ramp_time = (
        math.exp(rng.uniform(*np.log(bounds)))
        for bounds in (LENGTH_RANGE, SPEED_RANGE, TURN_RATE_RANGE, RAMP_TIME_RANGE, RAMP_TIME_RANGE)
    )
    width, kind = max(length * rng.uniform(0.55, 1.0), MIN_WIDTH), rng.random()
    x, y = rng.uniform(-0.3, 0.3) * length, rng.uniform(-0.1, 0.1) * width
    corners = [(x + i * length / 2, y + j * width / 2) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return RobotConfig(
        name="random",
        footprint=tuple(corners) if kind < OFF_CENTRE_PROBABILITY else None,
        radius=width / 2 if kind > 1 - ROUND_PROBABILITY else None,
        length=length,
        width=width,
        max_speed=speed,
        max_turn_rate=turn_rate,
        max_acceleration=speed / ramp_time,
        max_turn_acceleration=turn_rate / turn_ramp_time,
        control_rate=rng.choice(CONTROL_RATES),
    )
