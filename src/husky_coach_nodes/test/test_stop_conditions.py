"""Each condition occurs while the robot moves. benchmarks/deploy_stops.py measures the reaction times."""

import dataclasses
import signal
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from live_stand_in import SCAN_TOPICS, Husky
from navigation_client import Codes, Navigator, create_pose_goal

from husky_coach_core import LocalPlanner
from husky_coach_core.config.robot_file import LOCKS, TAKEOVERS
from husky_coach_core.geometry import STILL, Point
from husky_coach_core.world.grid import World
from husky_coach_nodes.common import names
from husky_coach_nodes.navigation.task import NavigationTask


def assert_aborted(response, code, message):
    assert (response.status, response.result.error_code) == (GoalStatus.STATUS_ABORTED, code), response
    assert message in response.result.error_msg


@pytest.mark.parametrize(
    ("topic", "message", "code"),
    [
        (SCAN_TOPICS[1], SCAN_TOPICS[1], Codes.CONTROLLER_TIMED_OUT),
        (names.ODOMETRY, names.ODOMETRY, Codes.CONTROLLER_TIMED_OUT),
        ("/tf", "transform", Codes.TF_ERROR),
    ],
)
def test_stale_input_stops_the_robot_and_aborts_after_stale_timeout(graph, topic, message, code):
    navigator = Navigator(graph, stale_timeout=1.5)
    husky, handle = navigator.husky, navigator.start_driving()
    husky.muted = {topic}
    navigator.wait_until(lambda: husky.command == STILL and message in navigator.status)
    husky.muted = set()
    navigator.wait_until(lambda: husky.is_moving)
    husky.muted = {topic}
    navigator.assert_stays_stopped()
    assert_aborted(navigator.wait_for_result(handle), code, message)
    husky.muted = set()
    navigator.assert_stays_stopped()


def test_watchdog_stops_the_robot_when_all_inputs_are_silent(graph, monkeypatch):
    navigator = Navigator(graph, stale_timeout=60.0)
    navigator.start_driving()
    monkeypatch.setattr(NavigationTask, "step", lambda task: False)
    navigator.husky.muted = set(navigator.husky.topics)
    navigator.assert_stays_stopped()


def test_command_expires_unless_repeated(graph, monkeypatch):
    navigator = Navigator(graph)
    navigator.start_driving()
    monkeypatch.setattr(NavigationTask, "step", lambda task: False)
    navigator.assert_stays_stopped()
    navigator.wait_until(lambda: "overdue" in navigator.status)


def test_scans_with_old_timestamps_stop_the_robot(graph):
    navigator = Navigator(graph)
    navigator.start_driving()
    navigator.husky.stamp_offset = -1
    navigator.assert_stays_stopped()
    navigator.wait_until(lambda: "stale" in navigator.status)


@pytest.mark.parametrize("reading", [np.nan, 0.004])
def test_invalid_readings_are_not_free_space(graph, reading):
    navigator = Navigator(graph)
    navigator.start_driving()
    navigator.husky.distort = lambda scan: dataclasses.replace(scan, ranges=np.full(len(scan.ranges), reading))
    navigator.wait_until(lambda: navigator.status.startswith("stopped: ") and navigator.husky.command == STILL)
    assert navigator.husky.pose.x < 3


def test_unreachable_goal_is_aborted_without_contact(graph):
    room = World.from_free_cells("room", np.ones((30, 60), bool), 0.05, Point(-1.0, -0.75))
    navigator = Navigator(graph, Husky(world=room), stuck_timeout=1.0, detour_limit=1.0)
    response = navigator.wait_for_result(navigator.send_goal(create_pose_goal(4, 0)))
    assert (response.status, response.result.error_code) == (GoalStatus.STATUS_ABORTED, Codes.FAILED_TO_MAKE_PROGRESS)
    navigator.wait_until(lambda: navigator.status.endswith(response.result.error_msg))
    navigator.assert_stays_stopped()
    assert not navigator.husky.had_contact


def test_cancel_stops_the_robot(graph):
    navigator = Navigator(graph)
    handle = navigator.start_driving()
    handle.cancel_goal_async()
    assert navigator.wait_for_result(handle).status == GoalStatus.STATUS_CANCELED
    navigator.assert_stays_stopped()


@pytest.mark.parametrize("transition", [Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVE_SHUTDOWN])
def test_leaving_the_active_state_aborts_the_goal(graph, transition):
    change_state = graph.client.node.create_client(ChangeState, "local_planner/change_state")
    navigator = Navigator(graph)
    handle, request = navigator.start_driving(), ChangeState.Request(transition=Transition(id=transition))
    assert graph.client.call(change_state, request, "local_planner", 30).success
    assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, "deactivated")
    navigator.assert_stays_stopped()


@pytest.mark.parametrize("method", ["compute_velocity_command", "filter_command", "add_scan"])
def test_exception_in_the_planner_aborts_the_goal(graph, monkeypatch, method):
    navigator = Navigator(graph)
    handle = navigator.start_driving()
    monkeypatch.setattr(LocalPlanner, method, lambda *arguments, **options: 1 / 0)
    assert_aborted(navigator.wait_for_result(handle), Codes.UNKNOWN, "ZeroDivisionError")
    monkeypatch.undo()
    navigator.assert_stays_stopped()


def test_each_lock_aborts_the_current_goal_and_new_goals(graph):
    navigator = Navigator(graph)
    for topic in LOCKS:
        handle = navigator.start_driving()
        navigator.husky.set_lock(topic, True)
        assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, topic)
        handle = navigator.send_goal(create_pose_goal(8, 0))
        assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, topic)
        navigator.husky.set_lock(topic, False)
        navigator.wait_until_ready()
        navigator.assert_stays_stopped(0.3)


def test_emergency_stop_that_is_never_reported_aborts_the_goal(graph):
    navigator = Navigator(graph, speed_cap=0.3)
    husky, handle = navigator.husky, navigator.start_driving()
    navigator.wait_until(lambda: len(navigator.feedback) > 5)
    husky.motors_disabled = True
    assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, "emergency stop")
    husky.motors_disabled = False
    navigator.assert_stays_stopped(1.5)


@pytest.mark.parametrize("takeover", [4, 5, "rc_teleop/cmd_vel"])
def test_brief_takeover_aborts_the_goal(graph, takeover):
    navigator = Navigator(graph)
    handle = navigator.start_driving()
    if takeover in TAKEOVERS:
        navigator.husky.publish(takeover, TwistStamped())
    else:
        navigator.husky.buttons = {takeover}
        navigator.wait_until_stopped()
        navigator.husky.buttons = set()
    assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, "has taken over")
    navigator.assert_stays_stopped(1.5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_stops_the_robot(graph, start, number):
    process, navigator = start("local_planner", autostart=True), Navigator(graph, in_process=False)
    navigator.wait_until_ready()
    handle = navigator.start_driving()
    assert "torch" not in (Path("/proc") / str(process.pid) / "maps").read_text()
    process.send_signal(number)
    assert_aborted(navigator.wait_for_result(handle), Codes.INVALID_CONTROLLER, "shut down")
    navigator.assert_stays_stopped()
    assert process.wait(30) == 0


def test_simulated_platform_times_out_the_last_command_after_sigkill(graph, start):
    speeds = []
    graph.client.node.create_subscription(
        TwistStamped, names.WHEEL_COMMAND, lambda message: speeds.append(message.twist.linear.x), 10
    )
    start("simulated_platform")
    process, navigator = start("local_planner", autostart=True), Navigator(graph, in_process=False)
    navigator.wait_until_ready()
    navigator.start_driving()
    navigator.wait_until(lambda: speeds and speeds[-1] > 0)
    process.kill()
    navigator.wait_until(lambda: speeds[-1] == 0)
    assert navigator.husky.command != STILL  # the last one that local_planner published
