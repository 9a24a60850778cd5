"""How one robot responds to its commands, compared with the robot of the config."""

from typing import NamedTuple, Self

import numpy as np

from husky_coach_core.config import DrivetrainRanges, RobotConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.robot.motion import MotionModel


class Drivetrain(NamedTuple):
    speed_gain: float = 1.0
    turn_gain: float = 1.0
    imbalance: float = 0.0  # radians to the left for each metre driven
    delay: float = 0.0
    acceleration: float = 1.0  # these two are fractions of the robot's limits
    turn_acceleration: float = 1.0

    @classmethod
    def sample(cls, ranges: DrivetrainRanges, rng: np.random.Generator) -> Self:
        spans = (getattr(ranges, name) for name in cls._fields)
        return cls(*(low if low == high else rng.uniform(low, high) for low, high in spans))

    def get_motion_model(self, robot: RobotConfig) -> MotionModel:
        """The motion model of `robot` with this drivetrain. The delay is not part of it."""
        accelerations = robot.max_acceleration * self.acceleration, robot.max_turn_acceleration * self.turn_acceleration
        return MotionModel(*map(float, (*accelerations, self.speed_gain, self.turn_gain, self.imbalance)))

    def compute_velocity(self, command: Velocity) -> Velocity:
        """The velocity at which `command` settles."""
        v = command.v * self.speed_gain
        return Velocity(v, command.w * self.turn_gain + self.imbalance * v)

    def compute_command(self, velocity: Velocity) -> Velocity:
        """The command that settles at `velocity`."""
        return Velocity(velocity.v / self.speed_gain, (velocity.w - self.imbalance * velocity.v) / self.turn_gain)


NOMINAL = Drivetrain()
