"""Emulates an episode's drivetrain on a simulator that has only the nominal one."""

from collections import deque

from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import STILL, Velocity
from husky_coach_core.robot.drivetrain import NOMINAL, Drivetrain
from husky_coach_core.robot.motion import State, advance_state


class DrivetrainEmulator:
    """Applies delay, acceleration limits and gains to each command."""

    def __init__(self, drivetrain: Drivetrain, robot: RobotConfig) -> None:
        self._model, self._period = drivetrain.get_motion_model(robot), robot.period
        self._is_nominal = drivetrain == NOMINAL
        whole_periods, self._delay_fraction = divmod(drivetrain.delay / robot.period, 1)
        self._queue = deque([STILL] * (int(whole_periods) + 1))
        self._state: State = 0.0, 0.0, 0.0, 0.0, 0.0

    def compute_wheel_command(self, command: Velocity) -> Velocity:
        """Call once per control period. Returns the velocity that the wheels must reach by its end."""
        if self._is_nominal:
            return command
        self._queue.append(command)
        for target, fraction in (
            (self._queue.popleft(), self._delay_fraction),
            (self._queue[0], 1 - self._delay_fraction),
        ):
            self._state = advance_state(
                self._model, self._state, (float(target.v), float(target.w)), fraction * self._period
            )
        return Velocity(*self._state[3:])
