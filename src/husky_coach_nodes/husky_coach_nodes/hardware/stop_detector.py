"""Detects from odometry that something other than the planner has stopped the robot."""

from collections import deque

from husky_coach_core.geometry import STILL, Velocity

MIN_SPEED = 0.1  # m/s of the footprint's fastest point; slower motion can stall on friction alone
SPEED_FRACTION = 0.5  # of the expected speed, below which a sample counts as stopped
SAMPLE_COUNT = 2  # consecutive samples, so that one outlier does not end a goal
ODOMETRY_LAG = 0.3  # seconds, added to the command delay
MAX_COMMAND_INTERVAL = 0.4  # seconds; after a longer gap, the base's command timeout may have stopped the robot


class ExternalStopDetector:
    """Compares the measured speed with a lower bound that follows from the commands.

    A Husky A200 reports its emergency stop only every 0.6 s, so a shorter press is visible only in the odometry.
    A robot that has reached some speed does not fall below both that speed and all recent commands by itself.
    """

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._commands: deque[tuple[float, Velocity]] = deque()
        self._lower_bound, self._stopped_count = STILL, 0

    def add_command(self, command: Velocity, timestamp: float) -> None:
        """Record a published command."""
        if not self._commands or not 0 <= timestamp - self._commands[-1][0] <= MAX_COMMAND_INTERVAL:
            self._commands = deque([(timestamp, STILL)])
        self._commands.append((timestamp, command))

    def update(self, velocity: Velocity, timestamp: float, command_delay: float) -> bool:
        """Add a measured velocity. Returns whether the robot has slowed down without a command to do so."""
        commands = self._commands
        if not commands or timestamp - commands[-1][0] > MAX_COMMAND_INTERVAL:
            self._lower_bound, self._stopped_count = STILL, 0
            return False
        while len(commands) > 1 and commands[1][0] < timestamp - command_delay - ODOMETRY_LAG:
            commands.popleft()
        speeds, turn_rates = zip(*(command for _, command in commands), strict=True)
        self._lower_bound = Velocity(
            _update_lower_bound(self._lower_bound.v, velocity.v, speeds),
            _update_lower_bound(self._lower_bound.w, velocity.w, turn_rates),
        )
        expected = self._compute_speed(self._lower_bound)
        is_stopped = expected >= MIN_SPEED and self._compute_speed(velocity) < SPEED_FRACTION * expected
        self._stopped_count = self._stopped_count + 1 if is_stopped else 0
        return self._stopped_count >= SAMPLE_COUNT

    def _compute_speed(self, velocity: Velocity) -> float:
        return abs(velocity.v) + self._radius * abs(velocity.w)


def _update_lower_bound(bound: float, measured: float, commands: tuple[float, ...]) -> float:
    """The bound is on the magnitude, and has the sign of the commands. It is 0 if their signs differ."""
    if min(commands) > 0:
        return min(max(bound, measured, 0.0), *commands)
    if max(commands) < 0:
        return max(min(bound, measured, 0.0), *commands)
    return 0.0
