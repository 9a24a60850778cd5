"""Parses the arguments of `LocalPlanner`: its policy, its robot file, goals and paths."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import GuardSettings, RobotConfig, RunConfig, validate_config
from husky_coach_core.config.files import DEPLOYMENT_SECTIONS, read_configs
from husky_coach_core.config.robot_file import RobotFile
from husky_coach_core.control.expert import EXPERT, ExpertPolicy, TrajectoryPolicy
from husky_coach_core.control.navigator import SAME_GOAL_DISTANCE
from husky_coach_core.control.odometry import MAX_COORDINATE, parse_numbers
from husky_coach_core.control.status import PlannerStatus, StopError
from husky_coach_core.geometry import Floats, Point, wrap_angle
from husky_coach_core.planning.heading_cost import Target
from husky_coach_core.policy.end_to_end import EndToEndPolicy
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.policy.scorer import ScorerPolicy

Source = str | os.PathLike[str]


def open_policy(source: Source | PolicyFile) -> TrajectoryPolicy | PolicyFile:
    """The expert, or the policy file that `source` names or is."""
    if isinstance(source, PolicyFile):
        return source
    return ExpertPolicy() if source == EXPERT else PolicyFile.load(source)


def prepare_policy(policy: TrajectoryPolicy | PolicyFile, robot: RobotConfig) -> TrajectoryPolicy | EndToEndPolicy:
    """What runs `policy`. Raises InputError if it is for another robot."""
    if not isinstance(policy, PolicyFile):
        return policy
    policy.require_robot(robot.model_dump())
    return EndToEndPolicy(policy) if policy.is_end_to_end else ScorerPolicy(policy)


def read_robot_file(path: Source) -> tuple[RobotConfig, dict[str, Any]]:
    """The robot and the planner's settings. The file may also hold a run's other keys, but no unknown ones."""
    values = read_configs([path], keep_deployment=True)
    sections = {key: values.pop(key) or {} for key in DEPLOYMENT_SECTIONS & values.keys()}
    robot = validate_config(RunConfig, values, path).robot
    file = validate_config(RobotFile, sections | {"robot": robot}, path)
    driver = file.driver.model_dump(include=set(GuardSettings.model_fields), exclude_unset=True)
    return robot, driver | file.navigation.model_dump()


def parse_goal(goal: ArrayLike) -> Target:
    """Raises StopError unless `goal` is (x, y) or (x, y, yaw)."""
    x, y, *yaw = parse_numbers(goal, (2, 3), "goal", PlannerStatus.INVALID_GOAL)
    return Target(Point(x, y), yaw[0] if yaw else None)


def parse_path(path: ArrayLike | None) -> Floats | None:
    """Raises StopError unless `path` is None or has rows of (x, y) or (x, y, yaw)."""
    if path is None:
        return None
    try:
        poses = np.array(path, np.float64)
    except (TypeError, ValueError):
        poses = np.empty(0)
    if poses.ndim != 2 or poses.shape[1] not in (2, 3) or not len(poses) or not (np.abs(poses) < MAX_COORDINATE).all():
        raise StopError(PlannerStatus.INVALID_GOAL, "path must have one or more rows of 2 or 3 finite numbers")
    return poses


def is_same_goal(a: Target, b: Target) -> bool:
    """Whether `b` is `a` shifted a little."""
    return (
        math.dist(a.position, b.position) <= SAME_GOAL_DISTANCE and abs(wrap_angle((a.yaw or 0) - (b.yaw or 0))) < 0.5
    )
