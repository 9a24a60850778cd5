"""Creates the LocalPlanner of a node from its parameters."""

from husky_coach_core.config import GuardSettings, Lidar, NavigationSettings, RobotConfig, validate_config
from husky_coach_core.config.migrations import migrate_robot
from husky_coach_core.config.robot_file import DriverSettings, get_scan_topic
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.policy.runtime import PolicyFile


def get_default_robot(source: str) -> RobotConfig:
    """The robot that a policy was trained for, or the Husky for the expert."""
    return (
        RobotConfig()
        if source == EXPERT
        else validate_config(RobotConfig, migrate_robot(PolicyFile.load(source).robot), source)
    )


def load_planner(
    source: str, robot: RobotConfig, driver: DriverSettings, navigation: NavigationSettings
) -> LocalPlanner:
    """The planner's lidars are those of `driver.scan_topics`, in that order."""
    settings = driver.model_dump(include=set(GuardSettings.model_fields)) | navigation.model_dump()
    return LocalPlanner.load(source, robot.model_copy(update={"lidars": match_lidars(robot, driver)}), **settings)


def match_lidars(robot: RobotConfig, driver: DriverSettings) -> tuple[Lidar, ...]:
    """The lidar of each scan topic: by name, else in order, else a default one. Mounts come from TF in any case."""
    by_topic = {get_scan_topic(lidar): lidar for lidar in robot.lidars}
    unmatched = (lidar for topic, lidar in by_topic.items() if topic not in driver.scan_topics)
    return tuple(
        by_topic.get(topic) or next(unmatched, Lidar(name=f"scan_{index}"))
        for index, topic in enumerate(driver.scan_topics)
    )
