"""What `deploy.launch.py` and `teacher:=human` make of a robot's file."""

import math
from pathlib import Path

import pytest
import yaml

from husky_coach_bringup.config_generation import hardware
from husky_coach_core.config import Lidar
from husky_coach_core.sensing.scan import Mount

INSTALLED = ("urg_node", "nav2_bt_navigator", "laser_scan_merger")


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    packages = set(INSTALLED)
    monkeypatch.setattr(hardware, "get_packages_with_prefixes", lambda: packages)
    return packages


def write_robot_file(**sections):
    Path("robot.yaml").write_text(yaml.safe_dump(sections))
    return "robot.yaml"


def read_nodes(files):
    assert "&id" not in files.parameters.read_text()  # ROS cannot read YAML aliases
    return {
        name.lstrip("/"): it["ros__parameters"] for name, it in yaml.safe_load(files.parameters.read_text()).items()
    }


def test_defaults_start_two_lidar_drivers_and_cap_speed(prepare):
    started = read_nodes(prepare("deploy"))
    drivers = [started.pop(f"sensors/lidar2d_{index}/urg_node") for index in (0, 1)]
    assert [driver["laser_frame_id"] for driver in drivers] == ["lidar2d_0_laser", "lidar2d_1_laser"]
    assert drivers[0]["angle_max"] == pytest.approx(math.radians(135))
    assert set(started) == {"lidar2d_0_mount", "lidar2d_1_mount", "local_planner"}
    assert (started["local_planner"]["policy"], started["local_planner"]["speed_cap"]) == ("shipped", 0.3)
    assert set(read_nodes(prepare("deploy", drivers="false"))) == {"local_planner"}


@pytest.mark.parametrize("upside_down", [False, True])
def test_static_transform_matches_lidar_mount(prepare, upside_down):
    lidar = {"name": "nose", "x": 0.4, "y": -0.1, "yaw": 0.7, "upside_down": upside_down}
    file = write_robot_file(robot={"lidars": [lidar]}, urg_node={"nose": {"serial_port": "/dev/ttyACM0"}})
    started = read_nodes(prepare("deploy", robot=file, speed_cap="0.5"))
    translation, rotation = started["nose_mount"]["translation"], started["nose_mount"]["rotation"]
    mount = Mount.from_transform(translation["x"], translation["y"], [rotation.get(axis, 0.0) for axis in "xyzw"])
    for found, expected in zip(mount, Mount.from_lidar(Lidar(**lidar)), strict=True):
        assert found == pytest.approx(expected)
    planner = started["local_planner"]
    assert (planner["scan_topics"], planner["speed_cap"]) == (["sensors/nose/scan"], 0.5)


def test_map_server_starts_only_in_simulation(prepare):
    real, simulated = (read_nodes(prepare("deploy", mode="controller", sim=sim)) for sim in ("false", "true"))
    assert real["lifecycle_manager"]["node_names"] == ["planner_server", "bt_navigator"]
    assert not real.keys() & {"map_server", "map_to_odom", "bridge", "robot_state_publisher"}
    assert simulated["lifecycle_manager"]["node_names"][0] == "map_server"
    assert not any("urg_node" in name for name in simulated)
    assert "bt_navigator" not in read_nodes(prepare("deploy", mode="controller", nav2="false"))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({}, {"footprint": "[[-0.495, -0.335], [0.495, -0.335], [0.495, 0.335], [-0.495, 0.335]]"}),
        (
            {"footprint": [[-0.7, -0.3], [0.5, 0], [-0.7, 0.3]]},
            {"footprint": "[[-0.7, -0.3], [0.5, 0.0], [-0.7, 0.3]]"},
        ),
        ({"radius": 0.3}, {"robot_radius": 0.3}),
    ],
)
def test_nav2_gets_the_footprint_of_any_robot_with_the_expert(prepare, shape, expected):
    file = write_robot_file(robot=shape, navigation={"allow_reverse": False})
    nodes = read_nodes(prepare("deploy", mode="controller", policy="expert", robot=file))
    costmap = nodes["global_costmap/global_costmap"]
    assert {key: costmap[key] for key in costmap.keys() & {"footprint", "robot_radius"}} == expected
    assert (nodes["local_planner"]["policy"], nodes["local_planner"]["allow_reverse"]) == ("expert", False)


def test_merger_output_is_passed_with_raw_scan_topics(prepare):
    started = read_nodes(prepare("deploy", merger="laser_scan_merger"))
    merger, planner = started["laser_scan_merger"], started["local_planner"]
    assert (planner["merged_scan_topic"], planner["scan_topics"]) == (merger["output_topic"], merger["scan_topics"])


def test_teaching_goals_are_sampled_only_in_simulation(prepare):
    simulated, real = (read_nodes(prepare(teacher="human", simulator=it)) for it in ("gazebo", "none"))
    assert len(simulated["episode_supervisor"]["goals"]) > 20
    assert (real["episode_supervisor"]["goals"], real["episode_supervisor"]["simulator"]) == ("", "none")
    assert "sensors/lidar2d_0/urg_node" in real.keys() - simulated.keys()


@pytest.mark.parametrize(
    ("arguments", "sections", "cause"),
    [
        ({"speed_cap": "fast"}, None, "'speed_cap': input should be a valid number"),
        ({"speed_cap": "1.5"}, None, "'speed_cap': input should be less than or equal to 1"),
        ({"policy": "missing.onnx"}, None, "missing.onnx: No such file"),
        ({"world": "complex"}, None, "add sim:=true"),
        ({}, {"driver": {"speedcap": 0.1}}, "robot.yaml: unknown key 'driver.speedcap'"),
        ({}, {"driver": {"scan_topics": ["my scan"]}}, "'driver.scan_topics.0'"),
        ({}, {"robot": {"length": 1.4}}, "the policy is for a robot with length 0.99, not 1.4"),
        ({}, {"urg_node": {"lidar9": {"serial_port": "/dev/ttyACM0"}}}, "'lidar9', which is not one of robot.lidars"),
        ({}, {"urg_node": {"lidar2d_0": {}}}, "give either ip_address or serial_port"),
        ({"merger": "laser_scan_merger"}, {"robot": {"lidars": [{"name": "one"}]}}, "takes 2 to 9 scans, not 1"),
        ({"job": "train", "simulator": "none"}, None, "are for teacher:=human"),
        ({"job": "train", "teacher": "human", "simulator": "builtin"}, None, "husky-coach train --teacher human"),
        ({"job": "train", "teacher": "human"}, {"teaching": {"dead_man_button": 4}}, "button 4 cannot be both"),
        ({"job": "train", "teacher": "human"}, {"teaching": {"goals": [1, 2, 3]}}, "goals must be x, y"),
    ],
)
def test_invalid_input_prints_one_line(get_error_line, arguments, sections, cause):
    assert cause in get_error_line(
        **{"job": "deploy"} | arguments | ({"robot": write_robot_file(**sections)} if sections else {})
    )


def test_a_missing_driver_package_is_named(get_error_line, installed):
    installed.remove("urg_node")
    assert "urg_node is not installed" in get_error_line(job="deploy")
