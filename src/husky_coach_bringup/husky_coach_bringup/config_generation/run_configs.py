"""Builds a run config from launch arguments, with the same validation as the command line."""

from pathlib import Path

import yaml

from husky_coach_bringup.layout import GeneratedFiles, LaunchArguments
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import GuardSettings, NavigationSettings, PlannerSettings, RunConfig
from husky_coach_core.config.files import read_configs, read_settings
from husky_coach_core.evaluation.setup import DEFAULT_EPISODES, EvaluationSetup, make_setup
from husky_coach_core.task.rewards import load_reward
from husky_coach_nodes.cli.evaluate import validate_request
from husky_coach_nodes.common.run_config import HUMAN_TEACHER
from husky_coach_nodes.feedback_oracle import create_lockstep_teacher

DEFAULT_WORLD = "simple"
SETTINGS = ("algorithm", "world", "teacher", "steps", "seed", "config", "from", "out")


def build_training_config(arguments: LaunchArguments) -> RunConfig:
    """The config of `train.launch.py`."""
    # Imported here, so that deployment and evaluation need no torch.
    from husky_coach_core.training.run_folder import RunFolder
    from husky_coach_core.training.settings import make_config

    if "resume" in arguments:
        if others := [name for name in SETTINGS if name in arguments]:
            raise InputError(f"resume:= takes no {others[0]}:=. To change a setting, start a new run with from:=")
        with RunFolder.reopen(Path(arguments["resume"])) as run:
            return run.config
    file = Path(arguments["config"]) if "config" in arguments else None
    config = make_config(
        file,
        algorithm=arguments.get("algorithm"),
        world=arguments.get("world", None if file and "world" in read_settings(file) else DEFAULT_WORLD),
        teacher=arguments.get("teacher"),
        steps=parse_integer(arguments, "steps"),
        seed=parse_integer(arguments, "seed"),
        start_from=arguments.get("from"),
    )
    if config.teacher != HUMAN_TEACHER:
        create_lockstep_teacher(config)
    load_reward(config)
    return config


def build_evaluation_setup(arguments: LaunchArguments) -> EvaluationSetup:
    """The task and the planner's settings of `evaluate.launch.py`."""
    if "policy" not in arguments:
        raise InputError("give policy:= a run directory, a policy file, 'shipped' or 'expert'")
    episode_count = parse_integer(arguments, "episodes")
    validate_request(DEFAULT_EPISODES if episode_count is None else episode_count, arguments.get("out", ""))
    values = read_configs([arguments["config"]] if "config" in arguments else [], keep_deployment=True)
    values |= {"world": arguments.get("world", DEFAULT_WORLD), "seed": parse_integer(arguments, "seed") or 0}
    setup = make_setup(arguments["policy"], values, arguments.get("config", "config"))
    load_reward(setup.task)
    return setup


def write_config(files: GeneratedFiles, config: RunConfig, settings: PlannerSettings | None = None) -> None:
    """Write the config that the nodes load, with `settings` in the sections that a robot file has them in."""
    values = config.model_dump(mode="json")
    if settings:
        values["driver"] = settings.model_dump(include=set(GuardSettings.model_fields))
        values["navigation"] = settings.model_dump(include=set(NavigationSettings.model_fields))
    files.config.write_text(yaml.safe_dump(values))


def parse_integer(arguments: LaunchArguments, name: str) -> int | None:
    """The integer value of argument `name`, or None if it is not set."""
    try:
        return int(arguments[name]) if name in arguments else None
    except ValueError as error:
        raise InputError(f"{name}:= must be an integer, not '{arguments[name]}'") from error
