"""The robot's description and Gazebo's world, from the config and a map."""

import itertools
import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import xacro
import yaml

from husky_coach_bringup.config_generation.footprint_mesh import build_footprint_mesh
from husky_coach_bringup.config_generation.wall_mesh import build_wall_mesh
from husky_coach_bringup.layout import GAZEBO_WORLD, GeneratedFiles, LaunchArguments, get_share_path
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import Lidar, PeopleConfig, RobotConfig, RunConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import Pose
from husky_coach_core.robot.footprint import Footprint, compute_distance
from husky_coach_core.world.catalogue import load_fixed_world, make_episode_source
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import save_map
from husky_coach_nodes.common import names
from husky_coach_nodes.simulation.lockstep import count_physics_steps
from husky_coach_nodes.simulation.pedestrians import HIDDEN_HEIGHT, get_model_radius, list_model_names

WALLS_ABOVE_LIDARS = 0.5
PERSON_HEIGHT = 1.7
SENSOR_FAULTS = ("dust", "dropouts", "dark_objects", "odometry_drift")
EDGE_MARGIN = math.radians(
    0.1
)  # Gazebo renders a lidar as several cameras, and a beam on the edge of the last can be wrong
# An upper limit. A lower value uses less CPU while paused, but its sleeps slow down each step.
LOCKSTEP_REAL_TIME_FACTOR = 100.0
TOPICS = {
    "command": names.COMMAND,
    "odometry": names.ODOMETRY,
    "joint_states": names.JOINT_STATES,
    "contacts": names.CONTACTS,
    "transforms": "tf",
}


class Timing(NamedTuple):
    """Gazebo's physics step in seconds, sensor rate in Hz, and maximum real-time factor."""

    physics_step: float
    sensor_rate: float
    real_time_factor: float

    @classmethod
    def lockstep(cls, robot: RobotConfig) -> Self:
        """The sensors report once, at the end of each control period."""
        return cls(round(robot.period / count_physics_steps(robot), 3), robot.control_rate, LOCKSTEP_REAL_TIME_FACTOR)

    @classmethod
    def real_time(cls) -> Self:
        """Half the rate of a Hokuyo, so that one core without a GPU keeps up."""
        return cls(0.01, 20.0, 1.0)


def write_simulation(files: GeneratedFiles, config: RunConfig, timing: Timing, arguments: LaunchArguments) -> None:
    """Write the map, the robot description and, for Gazebo, the world."""
    robot, world, gui = config.robot, load_fixed_world(config, config.seed), arguments["gui"] == "true"
    start = make_episode_source(config, world).sample(np.random.default_rng(config.seed)).start
    save_map(world, files.map)  # Nav2 plans on the same cells as the wall mesh
    write_robot(files, _scale_to_drivetrain_limits(config), timing, gui=gui)
    if arguments.get("simulator") != "builtin":
        if faults := [name for name in SENSOR_FAULTS if getattr(config.simulation, name)]:
            raise InputError(
                f"Gazebo does not simulate 'simulation.{faults[0]}': remove it, or use the built-in simulator"
            )
        write_world(files, robot, timing, world, start, config.people, gui=gui)


def write_robot(files: GeneratedFiles, robot: RobotConfig, timing: Timing, *, gui: bool) -> None:
    """Write the URDF, and the mesh that it refers to if the footprint is a polygon."""
    if robot.footprint:
        files.footprint.write_text(build_footprint_mesh(robot.footprint, robot.body.height))
    _expand_xacro("husky.urdf.xacro", _build_model_settings(robot, timing, gui), files, files.robot)


def write_world(
    files: GeneratedFiles,
    robot: RobotConfig,
    timing: Timing,
    world: World,
    start: Pose,
    people: PeopleConfig,
    *,
    gui: bool,
) -> None:
    """Write the SDF world, which includes the file from `write_robot`."""
    _require_wheels_inside_footprint(robot)
    height = max(lidar.height for lidar in robot.lidars) + WALLS_ABOVE_LIDARS
    files.walls.write_text(build_wall_mesh(world, height, tops=gui))
    left, right, bottom, top = map(float, world.extent)
    world_settings = {
        "world": GAZEBO_WORLD,
        "centre": [(left + right) / 2, (bottom + top) / 2],
        "size": [right - left, top - bottom],
        "start": list(map(float, start)),
        "people": list_model_names(people),
        "person": {
            "radius": get_model_radius(people),
            "height": max(height, PERSON_HEIGHT),
            "hidden_height": HIDDEN_HEIGHT,
        },
    }
    _expand_xacro("world.sdf.xacro", _build_model_settings(robot, timing, gui) | world_settings, files, files.world)


def _scale_to_drivetrain_limits(config: RunConfig) -> RobotConfig:
    """The robot, with limits that do not restrict any drivetrain in `simulation.drivetrain`."""
    robot, ranges = config.robot, config.simulation.drivetrain
    speed, turn, imbalance = ranges.speed_gain[1], ranges.turn_gain[1], max(map(abs, ranges.imbalance))
    ramp_v, ramp_w = speed * ranges.acceleration[1], turn * ranges.turn_acceleration[1]
    limits = {
        "max_speed": speed * robot.max_speed,
        "max_turn_rate": turn * robot.max_turn_rate + imbalance * speed * robot.max_speed,
        "max_acceleration": ramp_v * robot.max_acceleration,
        "max_turn_acceleration": ramp_w * robot.max_turn_acceleration + imbalance * ramp_v * robot.max_acceleration,
    }
    return robot.model_copy(update=limits)


def _build_model_settings(robot: RobotConfig, timing: Timing, gui: bool) -> dict[str, Any]:
    described = {"robot": robot.model_dump(mode="json"), "lidars": [_describe_lidar(lidar) for lidar in robot.lidars]}
    return described | timing._asdict() | {"topics": TOPICS, "gui": gui}


def _describe_lidar(lidar: Lidar) -> dict[str, Any]:
    half_view = min(lidar.field_of_view, math.tau) / 2
    return lidar.model_dump() | {
        "topic": get_scan_topic(lidar),
        "frame": names.get_lidar_frame(lidar),
        "half_view": max(half_view - EDGE_MARGIN, half_view / 2),
    }


def _expand_xacro(template: str, settings: dict[str, Any], files: GeneratedFiles, target: Path) -> None:
    files.model_settings.write_text(yaml.safe_dump(settings))
    document = xacro.process_file(
        str(get_share_path("model") / template), mappings={"settings": str(files.model_settings)}
    )
    target.write_text(document.documentElement.toxml())  # without xacro's banner, whose path could end the comment


def _require_wheels_inside_footprint(robot: RobotConfig) -> None:
    """Only the footprint has a contact sensor."""
    wheels, corners = robot.wheels, Footprint.from_robot(robot).corners
    x, y = wheels.wheelbase / 2 + wheels.radius, (wheels.track + wheels.width) / 2
    if max(compute_distance(corners, *corner) for corner in itertools.product((-x, x), (-y, y))) > 1e-6:
        raise InputError(
            f"'robot.wheels' span {2 * x:.2f} x {2 * y:.2f} m, which is not inside the footprint: "
            "Gazebo needs this robot's own 'wheels' and 'body'"
        )
