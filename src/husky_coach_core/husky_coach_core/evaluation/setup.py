"""What an evaluation drives with, and under which conditions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import GuardSettings, PlannerSettings, RunConfig, merge_settings, validate_config
from husky_coach_core.config.files import DEPLOYMENT_SECTIONS
from husky_coach_core.config.migrations import migrate_robot
from husky_coach_core.config.robot_file import RobotFile
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.evaluation.rollout import BarePolicy
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.task.rewards import is_reward_installed

DEFAULT_EPISODES = 200
# A LocalPlanner meets what a robot meets. End-to-end policies are trained, and scored bare, without these.
DEPLOYED_DEFAULTS = {
    "episodes": {"routes": "passable"},
    "people": {"legs": True},
    "simulation": {"no_echo_codes": True, "max_scan_age": 0.025},
}
GOAL_MARGIN = 0.05  # metres by which the planner aims inside the tolerance of a success


@dataclass(frozen=True)
class EvaluationSetup:
    """It can be pickled if `policy` is a source that `LocalPlanner.load` takes."""

    policy: str | BarePolicy
    task: RunConfig
    settings: PlannerSettings | None  # None scores the bare policy
    seed: int = 0
    global_path: bool = False
    context: int = 0  # steps of a bare policy with each robot, before the episode that is scored
    policy_steps: int | None = None  # of training
    missing_reward: str | None = None  # the policy's reward, if it is not installed


def make_setup(
    source: str,
    values: Mapping[str, Any] | None = None,
    config_name: object = "config",
    *,
    bare: bool = False,
    global_path: bool = False,
    seed: int = 0,
) -> EvaluationSetup:
    """For the policy at `source`, or `expert`. `values` may have the keys of a run's config and of a robot file."""
    if bare and source == EXPERT:
        raise InputError("'expert' runs only inside the LocalPlanner: leave out --bare")
    if bare and global_path:
        raise InputError("a bare policy takes no path: give either --bare or --global-path")
    policy, values = None if source == EXPERT else PolicyFile.load(source), dict(values or {})
    own = {key: policy.description[key] for key in ("reward", "reward_weights")} if policy else {}
    if policy:
        own["robot"] = migrate_robot(policy.robot)
    missing_reward = None
    if not is_reward_installed(own.get("reward", "progress")) and values.get("reward", own["reward"]) == own["reward"]:
        missing_reward, own = own["reward"], {"robot": own["robot"]}
        values = {key: value for key, value in values.items() if key not in ("reward", "reward_weights")}
    task, settings = parse_conditions(merge_settings(own, values), config_name, bare=bare)
    if policy:
        policy.require_robot(task.robot.model_dump())
    steps = policy.description["steps"] if policy else None
    return EvaluationSetup(source, task, settings, seed, global_path, 0, steps, missing_reward)


def parse_conditions(
    values: Mapping[str, Any], config_name: object, *, bare: bool
) -> tuple[RunConfig, PlannerSettings | None]:
    """Validates `values`, and splits them into the task and the planner's settings."""
    deployment = {key: values[key] or {} for key in DEPLOYMENT_SECTIONS & values.keys()}
    task_values = {key: value for key, value in values.items() if key not in deployment}
    task = validate_config(
        RunConfig, task_values if bare else merge_settings(DEPLOYED_DEFAULTS, task_values), config_name
    )
    file = validate_config(RobotFile, deployment | {"robot": task.robot}, config_name)
    if bare:
        return task, None
    # A file with hardware sections is a robot's own, so the speed cap that a robot starts with applies.
    driver = file.driver if deployment.keys() - {"navigation"} else GuardSettings()
    settings = driver.model_dump(include=set(GuardSettings.model_fields)) | file.navigation.model_dump()
    if "goal_tolerance" not in file.navigation.model_fields_set:
        tolerance = min(settings["goal_tolerance"], task.episodes.goal_tolerance - GOAL_MARGIN)
        settings["goal_tolerance"] = max(tolerance, GOAL_MARGIN)
    elif "goal_tolerance" not in task.episodes.model_fields_set:
        tolerance = max(task.episodes.goal_tolerance, settings["goal_tolerance"] + GOAL_MARGIN)
        task = task.model_copy(update={"episodes": task.episodes.model_copy(update={"goal_tolerance": tolerance})})
    return task, PlannerSettings(**settings)
