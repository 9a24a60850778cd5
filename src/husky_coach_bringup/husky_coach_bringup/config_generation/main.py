"""Usage: prepare JOB ARGUMENTS_AS_JSON OUTPUT_DIRECTORY"""

import json
import sys
from pathlib import Path

from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from husky_coach_bringup.config_generation import parameters
from husky_coach_bringup.config_generation.model import Timing, write_simulation
from husky_coach_bringup.config_generation.real_time import build_deployment_parameters, build_teaching_parameters
from husky_coach_bringup.config_generation.run_configs import (
    build_evaluation_setup,
    build_training_config,
    write_config,
)
from husky_coach_bringup.layout import GeneratedFiles, LaunchArguments
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig
from husky_coach_nodes.common.process import report_failures
from husky_coach_nodes.common.run_config import HUMAN_TEACHER


def main() -> None:
    """Validate the arguments and write the launch's files."""
    job, arguments_json, directory = sys.argv[1:]
    with report_failures():
        arguments, files = json.loads(arguments_json), GeneratedFiles(Path(directory))
        _check_namespace(arguments["namespace"])
        parameters.write_parameters(files, arguments["namespace"], _prepare(job, arguments, files))


def _prepare(job: str, arguments: LaunchArguments, files: GeneratedFiles) -> parameters.Parameters:
    if job == "deploy":
        return build_deployment_parameters(arguments, files)
    if job == "evaluate":
        setup = build_evaluation_setup(arguments)
        write_config(files, setup.task, setup.settings)
        return _build_lockstep_parameters(setup.task, arguments, files)
    config = build_training_config(arguments)
    if config.teacher == HUMAN_TEACHER:
        return build_teaching_parameters(config, arguments, files)
    if arguments["simulator"] == "none" or arguments.keys() & {"robot", "speed_cap"}:
        raise InputError(f"simulator:=none, robot:= and speed_cap:= are for teacher:=human, not '{config.teacher}'")
    write_config(files, config)
    common = {"autostart": True, "config": str(files.config)}
    return _build_lockstep_parameters(config, arguments, files) | {
        "episode_supervisor": common | {"simulator": arguments["simulator"]},
        "feedback_oracle": common,
        "learner": {"autostart": True},
    }


def _build_lockstep_parameters(
    config: RunConfig, arguments: LaunchArguments, files: GeneratedFiles
) -> parameters.Parameters:
    robot, in_gazebo = config.robot, arguments["simulator"] == "gazebo"
    timing = Timing.lockstep(robot) if in_gazebo else Timing(robot.period, robot.control_rate, 0.0)
    write_simulation(files, config, timing, arguments)
    nodes = parameters.build_planner_parameters(files, robot) | parameters.build_description_parameters(files)
    return nodes | parameters.build_bridge_parameters(parameters.build_robot_bridges(robot))


def _check_namespace(namespace: str) -> None:
    try:
        validate_namespace(namespace)
    except InvalidNamespaceException as error:
        raise InputError(f"'{namespace}' is not a ROS namespace: use letters, digits, '_' and '/'") from error
