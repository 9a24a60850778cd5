import dataclasses
import math
import threading

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from scipy.spatial import KDTree

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import RobotConfig, RunConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.task.step import Outcome
from husky_coach_nodes.common import names


@pytest.fixture
def running_episode(graph):
    gazebo, _, env = graph.start_gazebo(), graph.start_supervisor(timeout=2.0), graph.create_env()
    env.reset(seed=1)
    return gazebo, env


def compute_max_distance(points, others):
    return KDTree(others).query(points)[0].max()


@pytest.mark.parametrize(("rate", "step_count"), [(5, 20), (10, 10)])
def test_step_advances_one_control_period_regardless_of_latency(graph, rate, step_count):
    graph.set_config(RunConfig(world="simple", robot=RobotConfig(control_rate=rate)))
    gazebo, _, env = graph.start_gazebo(), graph.start_supervisor(), graph.create_env()
    env.reset(seed=0)
    gazebo.steps.clear()
    for gazebo.scan_delay in (0.0, 0.5, 0.0):
        env.step((0.1, 0.0))
    assert gazebo.steps == [step_count] * 3


def test_step_waits_for_current_scans(running_episode):
    gazebo, env = running_episode
    gazebo.scan_delay = 0.15
    for _ in range(5):
        observation, *_, info = env.step((0.0, 1.0))
        assert compute_max_distance(observation["points"], gazebo.sensor_data.points) < 1e-3
        assert info["pose"] == pytest.approx(gazebo.sensor_data.pose)


def test_points_use_scan_geometry_and_skip_invalid_ranges(running_episode):
    gazebo, env = running_episode

    def reverse_and_corrupt(scan):
        ranges = scan.ranges[::-3].copy()
        ranges[:40] = np.tile([np.nan, np.inf, -np.inf, 0.0], 10)
        return dataclasses.replace(
            scan, ranges=ranges, angle_min=-scan.angle_min, angle_increment=-3 * scan.angle_increment
        )

    gazebo.distort = reverse_and_corrupt
    observation, _, terminated, *_ = env.step((0.0, 0.0))
    assert len(observation["points"]) == 2 * (361 - 40)
    assert compute_max_distance(observation["points"], gazebo.sensor_data.points) < 1e-3
    assert not terminated


def test_contact_and_velocity_do_not_leak_into_next_episode(running_episode):
    _, env = running_episode
    while (outcome := env.step((1.0, 0.0))[4]["outcome"]) is Outcome.RUNNING:
        pass
    assert outcome is Outcome.COLLISION
    observation, info = env.reset(seed=2)
    assert info["pose"] == pytest.approx(info["start"], abs=0.002)
    assert observation["velocity"] == pytest.approx((0, 0), abs=0.01)
    assert env.step((0.0, 0.0))[4]["outcome"] is Outcome.RUNNING


def test_turn_rate_spike_is_filtered(running_episode):
    gazebo, env = running_episode
    for _ in range(5):
        env.step((0.0, 0.5))
    gazebo.turn_rate_error = -math.tau / 0.1
    assert env.step((0.0, 0.5))[0]["velocity"][1] == pytest.approx(0.5, abs=0.01)


def test_lidar_stuck_at_range_min_is_rejected(graph):
    gazebo, _ = graph.start_gazebo(), graph.start_supervisor()
    gazebo.distort = lambda scan: dataclasses.replace(scan, ranges=np.full_like(scan.ranges, scan.range_min))
    with pytest.raises(LinkLostError, match=r"only 0% of the beams on sensors/lidar2d_0/scan agree with map 'simple'"):
        graph.create_env().reset(seed=0)


def test_reset_waits_for_gazebo_and_lidar_startup(graph):
    graph.start_supervisor()

    def start_gazebo():
        graph.start_gazebo().lidar_start_time = 400_000_000

    threading.Timer(1.5, start_gazebo).start()
    _, info = graph.create_env().reset(seed=0)
    assert info["pose"] == pytest.approx(info["start"], abs=0.002)


def test_timeout_names_missing_service_or_topic(graph):
    env = graph.create_env()
    graph.start_supervisor(startup_timeout=3.0)
    with pytest.raises(LinkLostError, match=r"3 s waiting for Gazebo \(or its bridge\) to respond on gazebo/control"):
        env.reset(seed=0)
    graph.start_gazebo().lidar_start_time = math.inf
    with pytest.raises(LinkLostError, match="Gazebo to publish sensors/lidar2d_0/scan, sensors/lidar2d_1/scan"):
        env.reset(seed=0)


def test_reset_recovers_from_gazebo_timeout(running_episode):
    gazebo, env = running_episode
    gazebo.muted = True
    with pytest.raises(LinkLostError, match="Gazebo to publish platform/odom/filtered"):
        env.step((0.5, 0.0))
    gazebo.muted = False
    with pytest.raises(LinkLostError, match="no episode in progress"):
        env.step((0.5, 0.0))
    _, info = env.reset(seed=3)
    assert info["pose"] == pytest.approx(info["start"], abs=0.002)


def test_unpaused_world_is_rejected(running_episode):
    gazebo, env = running_episode
    gazebo.now += 10_000_000
    with pytest.raises(LinkLostError, match="ran past the end of the step"):
        env.step((0.5, 0.0))


@pytest.mark.parametrize("stamped", [True, False])
def test_stamped_commands_selects_message_type(graph, stamped):
    gazebo, env = graph.start_gazebo(stamped=stamped), graph.create_env()
    graph.start_supervisor(**({} if stamped else {"stamped_commands": False}))
    env.reset(seed=0)
    assert env.step((3.0, -0.25))[4]["applied"] == (1.0, -0.25)
    graph.client.wait_or_raise("the command", lambda: gazebo.command == (1.0, -0.25), 10)


def test_no_command_is_sent_into_a_namespace_that_has_another_robot(graph):
    gazebo, _ = graph.start_gazebo(), graph.start_supervisor()
    gazebo.command = untouched = Velocity(0.0, 0.125)
    graph.client.node.create_publisher(Odometry, names.ODOMETRY, 1)
    env = graph.create_env()
    for _ in range(2):
        with pytest.raises(InputError, match="another robot or simulator is in the namespace"):
            env.reset(seed=0)
    assert gazebo.command == untouched
