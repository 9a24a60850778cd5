"""The files of the real-time launches: deployment, and teaching with a gamepad."""

import numpy as np

from husky_coach_bringup.config_generation import hardware, parameters
from husky_coach_bringup.config_generation.model import Timing, write_simulation
from husky_coach_bringup.config_generation.parameters import Parameters
from husky_coach_bringup.config_generation.run_configs import DEFAULT_WORLD, parse_integer, write_config
from husky_coach_bringup.layout import MERGER, GeneratedFiles, LaunchArguments, get_share_path, is_simulated
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_yaml
from husky_coach_core.config import DrivetrainRanges, RobotConfig, RunConfig, merge_settings, validate_config
from husky_coach_core.config.robot_file import RobotFile
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.policy.runtime import ROBOT_FACTS, SHIPPED, PolicyFile
from husky_coach_core.world.catalogue import load_fixed_world, make_episode_source
from husky_coach_core.world.planner import GridPlanner
from husky_coach_nodes.common.parameters import to_parameter_values
from husky_coach_nodes.hardware.planner_loader import get_default_robot

GOAL_SAMPLE_COUNT = 40
NAV2_NODES = ("map_server", "planner_server", "bt_navigator")  # in the order of their activation


def build_deployment_parameters(arguments: LaunchArguments, files: GeneratedFiles) -> Parameters:
    """Write the files of `deploy.launch.py`, and return its nodes' parameters."""
    if not is_simulated(arguments) and (unused := arguments.keys() & {"world", "seed"}):
        raise InputError(f"{min(unused)}:= is for Gazebo: add sim:=true, or leave it out to drive a real robot")
    source = arguments.get("policy", SHIPPED)
    file = hardware.read_robot_file(arguments, get_default_robot(source))
    if source != EXPERT:
        PolicyFile.load(source).require_robot(file.robot.model_dump())
    world_settings = {"world": arguments.get("world", DEFAULT_WORLD), "seed": parse_integer(arguments, "seed") or 0}
    config = validate_config(RunConfig, world_settings | {"robot": file.robot}, "arguments")
    write_config(files, config)
    nodes, driver = _build_platform_parameters(config, file, arguments, files), _build_driver_parameters(file, files)
    if arguments["mode"] == "check":
        return nodes | {"check": driver | {"startup_timeout": 120.0 if is_simulated(arguments) else 15.0}}
    node_settings = {"autostart": True, "policy": source, "mode": arguments["mode"]}
    nodes["local_planner"] = driver | to_parameter_values(file.navigation) | node_settings
    if arguments["mode"] == "controller" and arguments["nav2"] == "true":
        nodes |= _build_nav2_parameters(files, file.robot, simulated=is_simulated(arguments))
    return nodes


def build_teaching_parameters(config: RunConfig, arguments: LaunchArguments, files: GeneratedFiles) -> Parameters:
    """Write the files of `train.launch.py teacher:=human`, and return its nodes' parameters."""
    if arguments["simulator"] == "builtin":
        raise InputError("to teach in the built-in simulator, run: husky-coach train --teacher human")
    if is_simulated(arguments) and (config.people.count[1] or config.simulation.drivetrain != DrivetrainRanges()):
        raise InputError("Gazebo has 'people' and 'simulation.drivetrain' only in lockstep, so not for teacher:=human")
    file = hardware.read_robot_file(arguments, config.robot)
    if other := [fact for fact in ROBOT_FACTS if getattr(file.robot, fact) != getattr(config.robot, fact)]:
        raise InputError(f"{arguments['robot']}: 'robot.{other[0]}' differs from the run's: give it in config:= too")
    if file.teaching.dead_man_button in file.driver.takeover_buttons:
        raise InputError(f"button {file.teaching.dead_man_button} cannot be both the dead-man and a takeover button")
    write_config(files, config)
    teaching = to_parameter_values(file.teaching)
    if is_simulated(arguments) and not file.teaching.goals:
        teaching["goals"] = _sample_goals(config)
    return _build_platform_parameters(config, file, arguments, files) | {
        "episode_supervisor": _build_driver_parameters(file, files)
        | to_parameter_values(file.navigation)
        | teaching
        | {"autostart": True, "simulator": "none"},
        "feedback_oracle": teaching | {"autostart": True, "config": str(files.config)},
        "learner": {"autostart": True},
    }


def _build_driver_parameters(file: RobotFile, files: GeneratedFiles) -> Parameters:
    return to_parameter_values(file.driver) | {"config": str(files.config)}


def _build_platform_parameters(
    config: RunConfig, file: RobotFile, arguments: LaunchArguments, files: GeneratedFiles
) -> Parameters:
    nodes = hardware.build_lidar_parameters(file) | (
        hardware.build_merger_parameters(file) if arguments.get("merger") == MERGER else {}
    )
    if is_simulated(arguments):
        write_simulation(files, config.model_copy(update={"robot": file.robot}), Timing.real_time(), arguments)
        nodes |= parameters.build_description_parameters(files)
        nodes |= parameters.build_bridge_parameters(parameters.build_real_time_bridges(file.robot))
        nodes["map_to_odom"] = parameters.build_planner_parameters(files, file.robot)["map_to_odom"]
    return nodes


def _build_nav2_parameters(files: GeneratedFiles, robot: RobotConfig, *, simulated: bool) -> Parameters:
    """On a physical robot, the map and `map` to `odom` come from the user's localization or SLAM."""
    hardware.require_package("nav2_bt_navigator", "install it, or give nav2:=false")
    nodes = parameters.build_planner_parameters(files, robot, use_footprint=True) | read_yaml(
        get_share_path("config/navigator.yaml")
    )
    for name in () if simulated else ("map_server", "map_to_odom"):
        del nodes[name]
    tree = {"default_nav_to_pose_bt_xml": str(get_share_path("config/navigate.xml"))}
    managed = {"node_names": [name for name in NAV2_NODES if name in nodes]}
    return merge_settings(nodes, {"bt_navigator": tree, "lifecycle_manager": managed})


def _sample_goals(config: RunConfig) -> list[float]:
    """Goals that are reachable from the simulated robot's start, because it is never teleported."""
    episodes = make_episode_source(config, load_fixed_world(config, config.seed))
    rng, planner = np.random.default_rng(config.seed), GridPlanner(config.robot, config.episodes)
    first = episodes.sample(rng)
    goals = [first.start.position, first.goal]
    for episode in (episodes.sample(rng) for _ in range(GOAL_SAMPLE_COUNT)):
        if planner.plan(episode, goals[-1]) is not None:
            goals.append(episode.goal)
    return [float(coordinate) for goal in goals for coordinate in goal]
