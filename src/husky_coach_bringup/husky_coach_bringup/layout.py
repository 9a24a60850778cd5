"""Paths and names that the launch actions and the config generation share."""

from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_directory

GAZEBO_WORLD = "husky_coach"
CONTROL_SERVICE, SET_POSE_SERVICE = f"/world/{GAZEBO_WORLD}/control", f"/world/{GAZEBO_WORLD}/set_pose"
# The merger's node name, and the suffixes of each lidar's driver and transform nodes.
MERGER, DRIVER_SUFFIX, MOUNT_SUFFIX = "laser_scan_merger", "/urg_node", "_mount"
LaunchArguments = Mapping[str, str]  # without the empty ones


def is_simulated(arguments: LaunchArguments) -> bool:
    """Whether the launch drives a simulator instead of a physical robot."""
    return arguments["sim"] == "true" if "sim" in arguments else arguments["simulator"] != "none"


def get_share_path(name: str) -> Path:
    """The path of an installed file of this package."""
    return Path(get_package_share_directory("husky_coach_bringup")) / name


class GeneratedFiles:
    """The paths of the files that are generated for one launch."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.config = directory / "config.yaml"
        self.parameters = directory / "parameters.yaml"
        self.map = directory / "map.yaml"
        self.model_settings = directory / "model.yaml"
        self.robot = directory / "robot.urdf"
        self.footprint = directory / "footprint.stl"
        self.walls = directory / "walls.obj"
        self.world = directory / "world.sdf"
