"""One parameter file for every node of a launch."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from husky_coach_bringup.layout import CONTROL_SERVICE, SET_POSE_SERVICE, GeneratedFiles, get_share_path
from husky_coach_core.common.files import read_yaml
from husky_coach_core.config import RobotConfig, merge_settings
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.world.planner import PREFERRED_CLEARANCE
from husky_coach_nodes.common import names

Parameters = dict[str, Any]  # by node name, within the namespace


def write_parameters(files: GeneratedFiles, namespace: str, nodes: Parameters) -> None:
    """Write the parameters of all nodes, with their names under `namespace`."""
    named = {f"{namespace.rstrip('/')}/{node}": {"ros__parameters": values} for node, values in nodes.items()}
    unshared = json.loads(json.dumps(named))  # a list used twice would become a YAML alias, which ROS cannot read
    files.parameters.write_text(yaml.safe_dump(unshared))


def build_planner_parameters(files: GeneratedFiles, robot: RobotConfig, *, use_footprint: bool = False) -> Parameters:
    """Nav2's map server, planner server and global costmap.

    With `use_footprint`, plans pass every gap that is wider than the robot. Without it, they leave room to turn on
    the spot, as those of the teachers' built-in planner do.
    """
    shape: Parameters = {"robot_radius": robot.radius or robot.circumscribed_radius}
    if use_footprint and not robot.radius:
        shape = {"footprint": json.dumps(robot.corners)}
    costmap = shape | {"inflation_layer": {"inflation_radius": robot.circumscribed_radius + PREFERRED_CLEARANCE}}
    overrides = {"map_server": {"yaml_filename": str(files.map)}, "global_costmap/global_costmap": costmap}
    return merge_settings(read_yaml(get_share_path("config/planner.yaml")), overrides)


def build_description_parameters(files: GeneratedFiles) -> Parameters:
    """The URDF for `robot_state_publisher`."""
    return {"robot_state_publisher": {"robot_description": files.robot.read_text()}}


def build_bridge_parameters(bridges: Mapping[str, Mapping[str, str]]) -> Parameters:
    """The parameters of the ros_gz bridge."""
    return {"bridge": {"bridge_names": list(bridges), "bridges": dict(bridges), "subscription_heartbeat": 200}}


def build_robot_bridges(robot: RobotConfig) -> dict[str, dict[str, str]]:
    """The topics and services that are bridged in lockstep."""
    scans = {
        f"scan_{index}": build_topic_bridge(get_scan_topic(lidar), "sensor_msgs/msg/LaserScan", "LaserScan")
        for index, lidar in enumerate(robot.lidars)
    }
    return scans | {
        "command": build_topic_bridge(names.COMMAND, "geometry_msgs/msg/TwistStamped", "Twist", "ROS_TO_GZ"),
        "odometry": build_topic_bridge(names.ODOMETRY, "nav_msgs/msg/Odometry", "Odometry"),
        "transforms": build_topic_bridge("tf", "tf2_msgs/msg/TFMessage", "Pose_V"),
        "joint_states": build_topic_bridge(names.JOINT_STATES, "sensor_msgs/msg/JointState", "Model"),
        "contacts": build_topic_bridge(names.CONTACTS, "ros_gz_interfaces/msg/Contacts", "Contacts"),
        "control": _build_service_bridge(CONTROL_SERVICE, "ControlWorld", "WorldControl"),
        "set_pose": _build_service_bridge(SET_POSE_SERVICE, "SetEntityPose", "Pose"),
    }


def build_real_time_bridges(robot: RobotConfig) -> dict[str, dict[str, str]]:
    """In real time, Gazebo publishes the clock, and commands pass through `simulated_platform`."""
    bridges = build_robot_bridges(robot)
    bridges["command"]["ros_topic_name"] = names.WHEEL_COMMAND
    return bridges | {"clock": build_topic_bridge("clock", "rosgraph_msgs/msg/Clock", "Clock")}


def build_topic_bridge(topic: str, ros_type: str, gazebo_type: str, direction: str = "GZ_TO_ROS") -> dict[str, str]:
    """A bridge between a ROS topic and the Gazebo topic of the same name."""
    return {
        "ros_topic_name": topic,
        "gz_topic_name": f"/{topic}",
        "ros_type_name": ros_type,
        "gz_type_name": f"gz.msgs.{gazebo_type}",
        "direction": direction,
    }


def _build_service_bridge(service: str, ros_type: str, gazebo_request: str) -> dict[str, str]:
    return {
        "service_name": service,
        "ros_type_name": f"ros_gz_interfaces/srv/{ros_type}",
        "gz_req_type_name": f"gz.msgs.{gazebo_request}",
        "gz_rep_type_name": "gz.msgs.Boolean",
    }
