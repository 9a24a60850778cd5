import dataclasses
import math

import numpy as np
import pytest
from live_stand_in import SCAN_TOPICS, Husky, create_hall
from rclpy.executors import SingleThreadedExecutor
from stand_ins import EXACT

from husky_coach_core.config import Lidar, RobotConfig
from husky_coach_core.config.robot_file import LOCKS, DriverSettings, get_scan_topic
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.cli import check_robot
from husky_coach_nodes.hardware.lidar_checks import check_lidars

LEFT, RIGHT = RobotConfig().lidars
START = Pose(7, 5, 0.4)


def join_failures(results):
    return "\n".join(result.text for result in results if not result.passed)


def run_check(graph, husky, monkeypatch):
    monkeypatch.setattr(check_robot, "SAMPLING_DURATION", 1.0)
    graph.spin(husky, SingleThreadedExecutor())
    node = check_robot.RobotCheck()
    graph.stack.callback(node.destroy_node)
    node.startup_timeout = 2.0
    failures = join_failures(node.run_checks())
    assert not husky.commands
    return failures


def check_first_scan(robot, distort):
    simulator = Simulator(robot, EXACT)
    simulator.place(Episode(create_hall(), START, Point(0, 0)), np.random.default_rng(0))
    topics = [get_scan_topic(lidar) for lidar in robot.lidars]
    scans = {topic: stamped.scan for topic, stamped in zip(topics, simulator.sense().scans, strict=True)}
    scans[topics[0]] = distort(scans[topics[0]])
    return join_failures(check_lidars(scans, robot, DriverSettings(scan_topics=topics)))


def replace_ranges(value, beams=slice(None)):
    def distort(scan):
        scan.ranges[beams] = value
        return scan

    return distort


def test_working_robot_passes(graph, monkeypatch):
    assert run_check(graph, Husky(START), monkeypatch) == ""


def test_inverted_lidar_with_upright_transform_is_detected(graph, monkeypatch):
    robot = RobotConfig(lidars=(LEFT, RIGHT.model_copy(update={"upside_down": True})))
    assert "a mount is wrong" in run_check(graph, Husky(START, robot, tf_lidars=(LEFT, RIGHT)), monkeypatch)


def test_each_fault_is_reported(graph, monkeypatch):
    husky = Husky(START, tf_lidars=(LEFT.model_copy(update={"x": 0.2}), RIGHT))
    husky.muted = {SCAN_TOPICS[1], "/tf"}
    husky.distort = lambda scan: dataclasses.replace(scan, ranges=np.minimum(scan.ranges, 0.12))
    for topic in LOCKS:
        husky.destroy_publisher(husky.topics.pop(topic))
    husky.destroy_subscription(next(husky.subscriptions))
    failures = run_check(graph, husky, monkeypatch)
    for expected in (
        f"nothing usable has arrived on {graph.namespace}/{SCAN_TOPICS[1]}",
        "no transform from 'base_link' to 'odom'",
        "nothing takes TwistStamped",
        "an emergency stop would not end a goal",
        "but the robot's file has it at (0.00, 0.25) facing 90 degrees",
        "if that is part of the robot",
    ):
        assert expected in failures


@pytest.mark.parametrize(
    ("distort", "expected"),
    [
        *((replace_ranges(value), f"{SCAN_TOPICS[0]} returns only +inf") for value in (math.inf, 0.001, 30.0)),
        (replace_ranges(math.nan), f"{SCAN_TOPICS[0]} returns no valid range"),
        (replace_ranges(math.nan, slice(480, 600)), "no beam is valid in a sector to the left"),
        (lambda scan: dataclasses.replace(scan, angle_increment=0.0), "malformed"),
    ],
)
def test_faulty_lidar_is_reported(distort, expected):
    assert expected in check_first_scan(RobotConfig(), distort)


def test_single_lidar_passes_only_if_it_faces_ahead():
    front, rear = Lidar(name="front", x=0.35), Lidar(name="rear", x=-0.35, yaw=math.pi)
    assert check_first_scan(RobotConfig(lidars=(front,)), lambda scan: scan) == ""
    assert "no lidar faces ahead" in check_first_scan(RobotConfig(lidars=(rear,)), lambda scan: scan)
