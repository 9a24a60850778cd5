"""`deploy.launch.py` and `teacher:=human` against Gazebo in real time."""

import math
import time
from contextlib import closing
from pathlib import Path

import pytest
import rclpy
import torch
from action_msgs.msg import GoalStatus
from ament_index_python import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from launches import TIMEOUT
from nav2_msgs.action import FollowPath, NavigateToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, Header

from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import EMERGENCY_STOP
from husky_coach_core.geometry import Pose
from husky_coach_core.task.environment import simulated_env
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_pose_msg, to_pose_msg
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts

NAMESPACE = "a200_0000"
SIMULATED = {"sim": "true", "namespace": NAMESPACE, "speed_cap": 1.0}
EPISODE = simulated_env(RunConfig(world="simple")).reset(seed=0)[1]  # the robot starts on it


class Operator:
    def __init__(self, client):
        self.client, self.status, self.odometry, node = client, "", Odometry(), client.node
        self.action_client = ActionClient(node, NavigateToPose, names.NAVIGATE)
        self.lock = node.create_publisher(Bool, EMERGENCY_STOP, 1)
        node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self.on_diagnostics, 10)
        node.create_subscription(Odometry, names.ODOMETRY, self.on_odometry, qos_profile_sensor_data)

    def on_diagnostics(self, message):
        self.status = message.status[0].message

    def on_odometry(self, message):
        self.odometry = message

    @property
    def speed(self):
        return abs(self.odometry.twist.twist.linear.x)

    def wait_until(self, condition):
        assert self.client.wait_until(condition, TIMEOUT), self.status

    def start_driving(self, goal, server):
        """Returns the future result once the robot moves."""
        self.client.wait_for_node(server, TIMEOUT)
        self.status = ""
        self.wait_until(lambda: self.status.startswith("waiting for a goal") and self.action_client.server_is_ready())
        request = NavigateToPose.Goal(pose=PoseStamped(header=Header(frame_id="map"), pose=to_pose_msg(goal)))
        deadline = time.monotonic() + TIMEOUT
        while True:  # Nav2 rejects goals until it is active
            assert time.monotonic() < deadline, "every goal was rejected"
            self.wait_until((goal_future := self.action_client.send_goal_async(request)).done)
            if goal_future.result().accepted:
                break
            self.client.spin_for(0.5)
        result_future = goal_future.result().get_result_async()
        self.wait_until(lambda: self.speed > 0.3 or result_future.done())
        return result_future


@pytest.fixture
def operator():
    rclpy.init(args=["--ros-args", "-r", f"__ns:=/{NAMESPACE}"])
    with closing(SyncClient("operator", Timeouts(TIMEOUT, TIMEOUT))) as client:
        yield Operator(client)
    rclpy.shutdown()


def test_emergency_stop_aborts_nav2_goal_and_next_goal_is_reached(launch, operator):
    running, goal = launch("deploy.launch.py", mode="controller", **SIMULATED), Pose(*EPISODE["goal"], 1.0)
    result_future = operator.start_driving(goal, "bt_navigator")
    operator.lock.publish(Bool(data=True))
    operator.client.spin_for(0.1)
    operator.lock.publish(Bool(data=False))
    operator.wait_until(lambda: result_future.done() and operator.speed < 0.01)
    assert result_future.result().status == GoalStatus.STATUS_ABORTED
    assert not operator.client.wait_until(lambda: operator.speed > 0.05, 4.0)

    operator.wait_until((result_future := operator.start_driving(goal, "bt_navigator")).done)
    assert (result_future.result().status, result_future.result().result.error_code) == (
        GoalStatus.STATUS_SUCCEEDED,
        FollowPath.Result.NONE,
    )
    pose = from_pose_msg(operator.odometry.pose.pose)
    assert math.dist(pose.position, goal.position) < 0.25
    assert pose.yaw == pytest.approx(goal.yaw, abs=0.16)
    running.press_ctrl_c()
    assert running.wait_for_exit() == 0


def test_expert_reaches_goal_and_robot_stops_after_sigkill(launch, operator):
    running = launch("deploy.launch.py", policy="expert", **SIMULATED)
    operator.wait_until((result_future := operator.start_driving(Pose(*EPISODE["goal"], 0.0), "local_planner")).done)
    assert result_future.result().status == GoalStatus.STATUS_SUCCEEDED

    operator.start_driving(EPISODE["start"], "local_planner")
    running.get_child("local_planner").kill()
    operator.wait_until(lambda: operator.speed < 0.01)
    assert running.wait_for_exit() != 0
    assert "local_planner died (Killed)" in running.output


def test_goal_is_reached_with_laser_scan_merger(launch, operator):
    if "laser_scan_merger" not in get_packages_with_prefixes():
        pytest.skip("laser_scan_merger, which has no binary package for Jazzy, is not built here")
    launch("deploy.launch.py", merger="laser_scan_merger", **SIMULATED)
    operator.wait_until((result_future := operator.start_driving(Pose(*EPISODE["goal"], 0.0), "local_planner")).done)
    assert result_future.result().status == GoalStatus.STATUS_SUCCEEDED
    assert operator.client.node.count_subscribers(f"/{NAMESPACE}/{names.MERGED_SCAN}") == 1


@pytest.fixture
def stand_in_lidars(tmp_path, monkeypatch):
    """A package `urg_node` that hides any real one, and contacts nothing."""
    index, programs = tmp_path / "share/ament_index/resource_index/packages", tmp_path / "lib/urg_node"
    for directory in (index, programs):
        directory.mkdir(parents=True)
    (index / "urg_node").touch()
    (programs / "urg_node_driver").symlink_to(Path(__file__).parents[1] / "stand_ins" / "urg_node_driver")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=":")


def test_check_passes_in_gazebo_and_fails_without_odometry_or_echoes(launch, stand_in_lidars):
    passing = launch("deploy.launch.py", mode="check", sim="true")
    assert (passing.wait_for_exit(), "Ready to drive." in passing.output) == (0, True), passing.output
    failing = launch("deploy.launch.py", mode="check", namespace=NAMESPACE)
    assert failing.wait_for_exit() != 0
    assert f"nothing usable has arrived on /{NAMESPACE}/{names.ODOMETRY}" in failing.output
    assert "ok    TF has sensors/lidar2d_1/scan at (0.00, -0.25) facing -90 degrees" in failing.output
    assert "FAULT sensors/lidar2d_0/scan returns only +inf" in failing.output


def test_a_gamepad_refines_the_shipped_policy(launch, operator, tmp_path):
    gamepad = Joy(axes=[0.0, 0.0, 0.5], buttons=[0] * 8)
    publisher = operator.client.node.create_publisher(Joy, names.JOY, 1)

    def publish_state():
        gamepad.axes[2] = 1.01 - gamepad.axes[2]  # the pressure on an analog trigger varies
        publisher.publish(gamepad)

    operator.client.node.create_timer(0.05, publish_state)
    (tmp_path / "quick.yaml").write_text("validation: {episodes: 2}")
    run = {"steps": 80, "from": "shipped", "config": tmp_path / "quick.yaml", "out": tmp_path / "run"}
    running = launch(teacher="human", namespace=NAMESPACE, speed_cap=0.6, **run)
    operator.wait_until(lambda: "standing: hold button 7" in running.output)
    assert operator.speed < 0.01
    gamepad.buttons[7] = 1
    operator.wait_until(lambda: operator.speed > 0.3)
    gamepad.axes[0] = 1.0
    operator.wait_until(lambda: "correction: left" in running.output)
    gamepad.axes[0], gamepad.buttons[7] = 0.0, 0
    operator.wait_until(lambda: operator.speed < 0.01)
    gamepad.buttons[7] = 1
    operator.wait_until(lambda: running.process.poll() is not None)
    assert running.wait_for_exit() == 0, running.output
    assert torch.load(tmp_path / "run" / "checkpoint.pt", weights_only=True)["step"] == 80
