"""The time that a `LocalPlanner` is allowed for an episode."""

import math

from husky_coach_core.config import EpisodeRules, PlannerSettings, TaskConfig
from husky_coach_core.control.speed_limits import SpeedLimits
from husky_coach_core.world.episodes import Episode

MIN_TIMEOUT = 40.0  # seconds
ROUTE_FACTOR = 3.0  # times the duration of the shortest route at full speed
TURN_ALLOWANCE = 2 * math.tau  # radians at the full turn rate
SUITE_SPEED = 1.0  # m/s, at and above which a suite's own timeout applies unchanged


def compute_timeout(episode: Episode, task: TaskConfig, settings: PlannerSettings) -> float:
    """Seconds. A suite's own timeout comes first, and then `episodes.max_steps` if that is not its default."""
    max_speed, _, max_turn_rate = SpeedLimits.from_settings(task.robot, settings)
    if episode.timeout is not None:
        return episode.timeout * max(SUITE_SPEED / max_speed, 1.0)
    if task.episodes.max_steps != EpisodeRules().max_steps:
        return task.episodes.max_steps * task.robot.period
    route_length = episode.route_length or math.dist(episode.start.position, episode.goal)
    return max(ROUTE_FACTOR * route_length / max_speed + TURN_ALLOWANCE / max_turn_rate, MIN_TIMEOUT)
