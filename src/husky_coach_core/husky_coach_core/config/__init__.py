"""Every setting of the robot, the planner, the task and a run. Units are SI."""

from husky_coach_core.config.base import Fraction, Section, merge_settings, validate_config
from husky_coach_core.config.planner import GuardSettings, NavigationSettings, PlannerSettings
from husky_coach_core.config.robot import Lidar, RobotConfig
from husky_coach_core.config.run import RunConfig
from husky_coach_core.config.task import DrivetrainRanges, EpisodeRules, PeopleConfig, SimulationConfig, TaskConfig

__all__ = [
    "DrivetrainRanges",
    "EpisodeRules",
    "Fraction",
    "GuardSettings",
    "Lidar",
    "NavigationSettings",
    "PeopleConfig",
    "PlannerSettings",
    "RobotConfig",
    "RunConfig",
    "Section",
    "SimulationConfig",
    "TaskConfig",
    "merge_settings",
    "validate_config",
]
