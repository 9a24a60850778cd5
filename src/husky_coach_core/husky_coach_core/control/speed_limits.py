"""The robot's speed limits under the current settings."""

from typing import NamedTuple, Self

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import PlannerSettings, RobotConfig
from husky_coach_core.geometry import STILL, Floats, Velocity


class SpeedLimits(NamedTuple):
    speed: float
    reverse_speed: float  # 0 if the robot may not reverse
    turn_rate: float

    @classmethod
    def from_settings(cls, robot: RobotConfig, settings: PlannerSettings) -> Self:
        speed, turn_rate = (settings.speed_cap * limit for limit in robot.limits)
        speed = min(speed, settings.speed_limit or speed)
        reverse_speed = min(speed, settings.reverse_speed_limit or speed) * settings.allow_reverse
        return cls(speed, reverse_speed, min(turn_rate, settings.turn_rate_limit or turn_rate))

    def scale_command(self, command: Velocity) -> Velocity:
        """Scales v and w together, so that the curve stays the same. Forbidden reversing leaves only the turn."""
        v, w = command.v if command.v > 0 or self.reverse_speed else 0.0, command.w
        excess = max(v / self.speed, -v / self.reverse_speed if v < 0 else 0.0, abs(w) / self.turn_rate, 1.0)
        return Velocity(v / excess, w / excess) if v or w else STILL


@kernel
def scale_samples(samples: Floats, limits: SpeedLimits, max_speed: float) -> Floats:
    """(N, 2) fractions of `limits` as commands, none faster than `max_speed`."""
    speeds = np.clip(samples[:, 0] * limits.speed, -min(max_speed, limits.reverse_speed), max_speed)
    return np.column_stack((speeds, samples[:, 1] * limits.turn_rate))
