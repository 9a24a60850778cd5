import dataclasses
import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from live_stand_in import Husky
from nav2_msgs.action import FollowPath
from navigation_client import TIMEOUT, Codes, Navigator, create_path_goal, create_pose, create_pose_goal
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Empty

from husky_coach_core import LocalPlanner
from husky_coach_core.config import Lidar, PlannerSettings, RobotConfig, RunConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.sensing.scan import scan_to_points
from husky_coach_nodes.common import names
from husky_coach_nodes.local_planner import LocalPlannerNode
from husky_coach_nodes.navigation.goal import has_headings


def assert_pose(husky, x, y, yaw):
    assert math.dist(husky.pose.position, (x, y)) < 0.25
    assert husky.pose.yaw == pytest.approx(yaw, abs=0.16)


@pytest.fixture
def record_calls(monkeypatch):
    def record(method_name):
        calls, method = [], getattr(LocalPlanner, method_name)

        def wrapper(planner, *arguments, **options):
            calls.append((*arguments, *options.values()))
            return method(planner, *arguments, **options)

        monkeypatch.setattr(LocalPlanner, method_name, wrapper)
        return calls

    return record


@pytest.mark.parametrize("policy", ["expert", "shipped"])
def test_map_goal_is_reached_with_its_heading(graph, policy):
    navigator = Navigator(graph, policy=policy)
    goal = create_pose_goal(100, 2, math.pi / 2 + 1, frame="map")  # (2, 0, 1) in odom
    response = navigator.wait_for_result(navigator.send_goal(goal))
    assert (response.status, response.result.error_code) == (GoalStatus.STATUS_SUCCEEDED, Codes.NONE)
    assert_pose(navigator.husky, 2, 0, 1)
    first, last = navigator.feedback[0], navigator.feedback[-1]
    assert (first.distance_remaining, last.distance_remaining) == pytest.approx((2, 0), abs=0.25)
    assert (last.current_pose.header.frame_id, last.navigation_time.sec > 1) == ("map", True)
    assert last.current_pose.pose.position.x == pytest.approx(100, abs=0.25)
    navigator.assert_stays_stopped()


def test_goal_pose_in_base_link_is_fixed_in_odom(graph):
    publisher = graph.client.node.create_publisher(PoseStamped, names.GOAL_POSE, 1)
    navigator = Navigator(graph, Husky(start=(1, 1, math.pi / 2), stamped=False), stamped_commands=False)
    publisher.publish(create_pose(1.5, 0, frame="base_link"))
    navigator.wait_until(lambda: navigator.status == "driving")
    navigator.wait_until(lambda: navigator.status == "waiting for a goal")
    assert_pose(navigator.husky, 1, 2.5, math.pi / 2)


def test_delayed_scans_of_any_lidars_get_their_mount_and_the_pose_at_their_timestamp(graph, record_calls):
    lidars = (
        Lidar(name="front", x=0.45, upside_down=True, beams=200),
        Lidar(name="rear", x=-0.45, yaw=math.pi, beams=301),
        Lidar(name="side", y=0.3, yaw=1.0, field_of_view=2.0, beams=50),
    )
    husky = Husky(start=(3, -2, 0.7), robot=RobotConfig(lidars=lidars))
    husky.scan_delay_steps = 2
    navigator = Navigator(graph, husky, scan_topics=[get_scan_topic(it) for it in lidars], stale_after=0.5)
    navigator.send_goal(create_pose_goal(0, -6))
    navigator.wait_until(lambda: abs(husky.sensor_data.velocity.w) > 0.5)  # 0.1 s is then 0.5 m at 10 m
    calls = record_calls("add_scan")
    navigator.wait_until(lambda: len(calls) >= 24)
    for index, lidar in enumerate(lidars):
        clouds = [
            pose.to_outer(scan_to_points(scan, husky.robot.half_size)) for i, scan, pose, _ in calls if i == index
        ]
        assert {len(points) for points in clouds} == {lidar.beams}
        wall_errors = [abs(abs(points).max(axis=1) - 9.9).max() for points in clouds]
        assert min(wall_errors) < 0.1  # under load, a pose may be extrapolated from an older transform


def test_merged_scan_adds_points_and_no_beams(graph, record_calls):
    publisher = graph.client.node.create_publisher(LaserScan, names.MERGED_SCAN, 1)
    point_calls, scan_calls = record_calls("add_points"), record_calls("add_scan")

    def publish_scan():
        header = Header(stamp=graph.client.node.get_clock().now().to_msg(), frame_id=names.BASE_FRAME)
        publisher.publish(LaserScan(header=header, angle_increment=0.1, range_max=30.0, ranges=[2.0, math.inf]))

    graph.client.node.create_timer(0.05, publish_scan)
    Navigator(graph, merged_scan_topic=names.MERGED_SCAN)
    assert point_calls[-1][0].tolist() == [[2.0, 0.0]]
    assert {call[0] for call in scan_calls} == {0, 1}


def test_new_path_preempts_without_stopping_and_is_transformed_to_odom(graph, record_calls):
    calls, navigator = record_calls("compute_velocity_command"), Navigator(graph, mode="controller")
    first = navigator.start_driving(create_path_goal((0, 0), (8, 0)))
    stop_calls = record_calls("clear_goal")  # the driver calls it whenever it stops the robot
    replan = navigator.send_goal(create_path_goal((0, 0), (4, 0.5), (8, 0)))
    assert navigator.wait_for_result(first).status == GoalStatus.STATUS_ABORTED
    last = navigator.send_goal(create_path_goal((100, 0), (100, 2), (99, 3), yaw=math.pi / 2 + 0.8, frame="map"))
    assert navigator.wait_for_result(replan).result.error_code == Codes.NONE
    assert not stop_calls
    assert navigator.wait_for_result(last).status == GoalStatus.STATUS_SUCCEEDED
    assert_pose(navigator.husky, 3, 1, 0.8)
    assert calls[-1][-1][[0, -1]] == pytest.approx(np.array([(0, 0), (3, 1)]))
    assert navigator.feedback[0].distance_to_goal > 7 > 0.25 > navigator.feedback[-1].distance_to_goal
    assert max(feedback.speed for feedback in navigator.feedback) > 0.5


def test_only_planned_yaws_count_as_headings():
    angles = np.linspace(0, 1.5, 30)
    arc = np.column_stack([np.sin(angles), 1 - np.cos(angles), angles])
    cusp = np.concatenate([arc, arc[::-1]])
    without_yaws = arc * (1, 1, 0)
    without_yaws[-1, 2] = 2.0  # as NavFn returns it
    assert [has_headings(path) for path in (arc, cusp)] == [True, True]
    assert [has_headings(path) for path in (without_yaws, arc + (0, 0, 1.5), arc[:1])] == [False] * 3


def test_replan_survives_a_brief_tf_outage(graph):
    navigator = Navigator(graph, mode="controller", stale_timeout=60.0)
    navigator.start_driving(create_path_goal((0, 0), (8, 0)))
    navigator.husky.muted = {"/tf"}
    navigator.wait_until(lambda: "transform" in navigator.status)
    replan = navigator.send_goal(create_path_goal((0, 0), (8, 0)))
    navigator.assert_stays_stopped(0.3)
    navigator.husky.muted = set()
    navigator.wait_until(lambda: navigator.husky.is_moving or replan.result_future.done())
    assert not replan.result_future.done()


def test_invalid_path_stops_the_robot_with_nav2_error_code(graph):
    navigator = Navigator(graph, mode="controller")
    for goal, code, message in [
        (FollowPath.Goal(), Codes.INVALID_PATH, "empty"),
        (create_path_goal((0, 0), (math.nan, 0)), Codes.INVALID_PATH, "not finite"),
        (create_path_goal((0, 0), (1, 0), frame=""), Codes.INVALID_PATH, "frame_id"),
        (create_path_goal((0, 0), (1, 0), frame="unknown"), Codes.TF_ERROR, "unknown"),
    ]:
        navigator.start_driving(create_path_goal((0, 0), (8, 0)))
        response = navigator.wait_for_result(navigator.send_goal(goal))
        assert (response.status, response.result.error_code) == (GoalStatus.STATUS_ABORTED, code)
        assert message in response.result.error_msg
        navigator.assert_stays_stopped(0.3)


def test_planner_settings_take_effect_while_driving(graph):
    navigator = Navigator(graph, speed_cap=LocalPlannerNode().get_parameter("speed_cap").value)
    husky, node = navigator.husky, navigator.node

    def set_parameter(name, value):
        return node.set_parameters([Parameter(name, value=value)])[0].successful

    navigator.start_driving()
    navigator.wait_until(lambda: husky.command.v == pytest.approx(0.3))
    assert max(command.v for command in husky.commands) == pytest.approx(0.3)
    assert set_parameter("speed_limit", 0.15)
    navigator.wait_until(lambda: husky.command.v == pytest.approx(0.15))
    assert set_parameter("speed_limit", "")
    assert set_parameter("speed_cap", 0.5)
    navigator.wait_until(lambda: husky.command.v == pytest.approx(0.5))
    assert not set_parameter("speed_cap", 2.0)
    assert not set_parameter("stamped_commands", False)
    expected = {name: not value if value is True else 1.0 for name, value in PlannerSettings()} | {"speed_error": 0.2}
    assert all(set_parameter(name, value) for name, value in expected.items())
    assert node.driver.planner.settings.model_dump() == expected


def test_reset_service_aborts_the_goal_and_resets_the_planner(graph, record_calls):
    service_client = graph.client.node.create_client(Empty, names.RESET_PLANNER)
    navigator = Navigator(graph)
    handle, calls = navigator.start_driving(), record_calls("reset")
    graph.client.call(service_client, Empty.Request(), "local_planner", TIMEOUT)
    assert (navigator.wait_for_result(handle).status, len(calls)) == (GoalStatus.STATUS_ABORTED, 1)
    navigator.assert_stays_stopped(0.3)


def test_inactive_node_rejects_goals_and_cleanup_destroys_entities(graph):
    navigator = Navigator(graph)
    node = navigator.node
    node.trigger_deactivate()
    assert not navigator.send_goal(create_pose_goal(1, 0)).accepted
    navigator.wait_until(lambda: "not active" in navigator.status)
    node.executor.create_task(node.trigger_cleanup)
    navigator.wait_until(lambda: not graph.client.node.count_publishers(f"{graph.namespace}/{names.COMMAND}"))
    assert not [*node.subscriptions, *node.timers]
    for transition in (node.trigger_configure, node.trigger_activate):
        navigator.wait_until(node.executor.create_task(transition).done)
    navigator.wait_until_ready()
    navigator.start_driving()


def test_second_robot_in_the_namespace_gets_no_command(graph):
    navigator = Navigator(graph)
    other = Husky()
    other.muted = set(other.topics)
    graph.spin(other, SingleThreadedExecutor())
    assert "two robots" in navigator.wait_for_result(navigator.send_goal(create_pose_goal(1, 0))).result.error_msg
    assert not other.commands


def test_policy_for_another_robot_is_rejected(graph, capfd):
    graph.set_config(RunConfig(robot=RobotConfig(width=1.2)))
    node = LocalPlannerNode()
    node.set_parameters([Parameter("config", value=str(graph.config_file))])
    assert node.trigger_configure() == TransitionCallbackReturn.FAILURE
    assert "the policy is for a robot with width 0.67, not 1.2" in capfd.readouterr().err


def test_malformed_scans_stop_the_robot_until_they_are_valid_again(graph):
    navigator = Navigator(graph)
    navigator.start_driving()
    for fields in ({"ranges": []}, {"angle_increment": 0.0}, {"angle_min": math.nan}, {"range_max": math.nan}):
        navigator.husky.distort = lambda scan, fields=fields: dataclasses.replace(scan, **fields)
        navigator.wait_until_stopped()
        navigator.husky.distort = lambda scan: scan
        navigator.wait_until(lambda: navigator.husky.is_moving)
