"""Loads the robot file, and builds the parameters of the lidar drivers and the scan merger."""

import math

from ament_index_python import get_packages_with_prefixes

from husky_coach_bringup.config_generation.parameters import Parameters
from husky_coach_bringup.layout import (
    DRIVER_SUFFIX,
    MERGER,
    MOUNT_SUFFIX,
    LaunchArguments,
    get_share_path,
    is_simulated,
)
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path, read_yaml
from husky_coach_core.config import Lidar, RobotConfig, merge_settings, validate_config
from husky_coach_core.config.robot_file import DriverSettings, RobotFile, get_scan_topic
from husky_coach_nodes.common import names

BEST_EFFORT = 1
MERGER_INPUT_COUNTS = range(2, 10)  # how many scans laser_scan_merger takes


def read_robot_file(arguments: LaunchArguments, robot: RobotConfig) -> RobotFile:
    """Merge `robot`, the robot file and the launch arguments, in increasing order of precedence."""
    path = (
        expand_path(arguments["robot"])
        if "robot" in arguments
        else None
        if is_simulated(arguments)
        else get_share_path("config/husky.yaml")
    )
    values = merge_settings({"robot": robot.model_dump()}, read_yaml(path) if path else {})
    file = validate_config(RobotFile, values, path)
    driver = {"scan_topics": tuple(map(get_scan_topic, file.robot.lidars))} | file.driver.model_dump(exclude_unset=True)
    if "speed_cap" in arguments:
        driver["speed_cap"] = arguments["speed_cap"]
    if arguments.get("merger") == MERGER:
        driver["merged_scan_topic"] = names.MERGED_SCAN
    if is_simulated(arguments):  # the simulated robot has these, whatever the physical one has
        driver |= {"stamped_commands": True, "scan_topics": tuple(map(get_scan_topic, file.robot.lidars))}
    lidar_drivers = {} if is_simulated(arguments) or arguments.get("drivers") == "false" else file.urg_node
    return file.model_copy(
        update={"driver": validate_config(DriverSettings, driver, "arguments"), "urg_node": lidar_drivers}
    )


def build_lidar_parameters(file: RobotFile) -> Parameters:
    """A driver and a static transform for each lidar in the file's `urg_node` section."""
    nodes: Parameters = {}
    for lidar in (lidar for lidar in file.robot.lidars if lidar.name in file.urg_node):
        require_package("urg_node", "install it, or give drivers:=false if the robot runs its own lidar drivers")
        half_view = lidar.field_of_view / 2
        view = {"laser_frame_id": names.get_lidar_frame(lidar), "angle_min": -half_view, "angle_max": half_view}
        nodes[get_scan_topic(lidar).removesuffix("/scan") + DRIVER_SUFFIX] = (
            file.urg_node[lidar.name].model_dump() | view
        )
        nodes[lidar.name + MOUNT_SUFFIX] = _build_mount_parameters(lidar)
    return nodes


def build_merger_parameters(file: RobotFile) -> Parameters:
    """The parameters of `laser_scan_merger`."""
    require_package(MERGER, "build it from source in this workspace, or leave merger:= out")
    topics = list(file.driver.scan_topics)
    if len(topics) not in MERGER_INPUT_COUNTS:
        raise InputError(
            f"{MERGER} takes {MERGER_INPUT_COUNTS[0]} to {MERGER_INPUT_COUNTS[-1]} scans, not {len(topics)}"
        )
    merger = {
        "scan_topics": topics,
        "scan_policies": [BEST_EFFORT] * len(topics),
        "merged_frame_id": names.BASE_FRAME,
        "output_topic": names.MERGED_SCAN,
        "angle_increment": math.radians(0.25),
        "min_height": -10.0,  # its default drops whatever is level with base_link, or below it
        "range_min": min(file.robot.half_size),
        "range_max": max(lidar.range_max for lidar in file.robot.lidars),
    }
    return {MERGER: merger}


def require_package(name: str, hint: str) -> None:
    """Raise InputError for a missing package, because a container only logs a component that it cannot load."""
    if name not in get_packages_with_prefixes():
        raise InputError(f"the ROS package {name} is not installed: {hint}")


def _build_mount_parameters(lidar: Lidar) -> Parameters:
    cos, sin = math.cos(lidar.yaw / 2), math.sin(lidar.yaw / 2)
    return {
        "frame_id": names.BASE_FRAME,
        "child_frame_id": names.get_lidar_frame(lidar),
        "translation": {"x": lidar.x, "y": lidar.y, "z": lidar.height},
        "rotation": {"x": cos, "y": sin, "z": 0.0, "w": 0.0} if lidar.upside_down else {"z": sin, "w": cos},
    }
