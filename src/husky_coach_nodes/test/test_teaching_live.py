"""A person's gamepad, over a robot that runs in real time."""

import math
import time

import pytest
import torch
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from husky_coach_interfaces.action import Train
from live_stand_in import SCAN_TOPICS, Husky, TeleopNode
from navigation_client import TIMEOUT, create_pose
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor

from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import EMERGENCY_STOP
from husky_coach_core.geometry import STILL, Pose
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Situation
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.learner import Learner
from husky_coach_nodes.training.node_client import WaitCancelledError

DEAD_MAN = 7
FORWARDS = (1.0, 0.0)


def start_robot(graph, config=None, start=(0, 0, 0), **parameters):
    graph.set_config(config or RunConfig(teacher="human"))
    husky = graph.spin(Husky(start), SingleThreadedExecutor())
    graph.start_supervisor(simulator="none", speed_cap=1.0, **parameters)
    return husky, graph.create_env()


def reset_waits_for(graph, env, reason):
    """Whether a reset reports `reason` for waiting within TIMEOUT."""
    graph.client.should_stop_waiting, deadline = lambda: True, time.monotonic() + TIMEOUT
    try:
        while time.monotonic() < deadline:
            with pytest.raises(WaitCancelledError) as raised:
                env.reset(seed=0)
            if reason in str(raised.value):
                return True
            graph.client.spin_for(0.05)
        return False
    finally:
        graph.client.should_stop_waiting = lambda: False


def drive_until_done(env):
    ended = False
    while not ended:
        _, _, terminated, truncated, info = env.step(FORWARDS)
        ended = terminated or truncated
    return terminated, info


def test_waypoints_are_visited_in_order_and_guard_stop_counts_as_collision(graph):
    husky, env = start_robot(graph, start=(6, 0, 0), goals=[7.0, 0.0, 15.0, 0.0])
    assert reset_waits_for(graph, env, "hold button 7")
    assert not husky.commands
    husky.buttons = {DEAD_MAN}
    assert env.reset(seed=0)[1]["goal"] == (7, 0)
    assert drive_until_done(env)[1]["outcome"] is Outcome.SUCCESS
    info = env.reset(seed=1)[1]
    assert info["goal"] == (15, 0)
    assert math.dist(info["start"].position, (7, 0)) < 1  # from where it stopped
    terminated, info = drive_until_done(env)
    assert (terminated, info["outcome"], info["costs"]["collision"]) == (True, Outcome.COLLISION, 1)
    assert info["applied"].v < 1
    graph.client.spin_for(1.0)
    assert (husky.command, husky.had_contact) == (STILL, False)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("release", "hold button"),
        ("out of range", "no gamepad input changed"),
        (names.JOY, "no message on"),
        (SCAN_TOPICS[0], "stale"),
    ],
)
def test_dead_man_or_input_fault_stops_the_robot_and_keeps_the_goal(graph, fault, reason):
    husky, env = start_robot(graph, goals=[8.0, 0.0, -8.0, 0.0], dead_man_timeout=0.5)
    husky.buttons = {DEAD_MAN}
    env.reset(seed=0)
    while not husky.is_moving:
        env.step(FORWARDS)
    husky.gamepad_frozen = fault == "out of range"
    husky.buttons, husky.muted = (set(), set()) if fault == "release" else ({DEAD_MAN}, {fault})
    terminated, info = drive_until_done(env)
    assert (terminated, info["outcome"]) == (False, Outcome.TIMEOUT)
    assert reset_waits_for(graph, env, reason)
    assert graph.client.wait_until(lambda: husky.command == STILL, TIMEOUT)
    husky.buttons, husky.muted, husky.gamepad_frozen = {DEAD_MAN}, set(), False
    assert env.reset(seed=1)[1]["goal"] == (8, 0)


def test_emergency_stop_clears_the_goal_and_requires_a_new_press(graph):
    publisher = graph.client.node.create_publisher(PoseStamped, names.GOAL_POSE, 1)
    husky, env = start_robot(graph)
    husky.buttons = {DEAD_MAN}
    assert reset_waits_for(graph, env, "give a goal")
    publisher.publish(create_pose(100, 5, frame="map"))
    assert env.reset(seed=0)[1]["goal"] == pytest.approx((5, 0))
    env.step(FORWARDS)
    husky.set_lock(EMERGENCY_STOP, True)
    assert not drive_until_done(env)[0]
    husky.set_lock(EMERGENCY_STOP, False)
    assert reset_waits_for(graph, env, "release button 7")
    husky.buttons = set()
    assert reset_waits_for(graph, env, "hold button 7")
    husky.buttons = {DEAD_MAN}
    assert reset_waits_for(graph, env, "give a goal")


@pytest.mark.parametrize(("teleop_buttons", "expected_button"), [((4, 5), 7), ((6, 7), 0)], ids=["ps4", "xbox"])
def test_dead_man_button_is_never_a_teleoperation_button(graph, teleop_buttons, expected_button):
    graph.spin(TeleopNode(*teleop_buttons), SingleThreadedExecutor())
    husky, env = start_robot(graph, goals=[8.0, 0.0, -8.0, 0.0], takeover_buttons="")
    graph.start_oracle()
    husky.buttons = {teleop_buttons[1]}
    assert reset_waits_for(graph, env, f"hold button {expected_button}")
    assert not husky.commands
    husky.buttons, husky.axes = {expected_button}, [1.0, 0.0]
    env.reset(seed=0)
    (teacher := graph.create_teacher()).begin(env.episode, 0)
    graph.client.spin_for(0.4)
    assert teacher.correct(Situation(10, Pose(0, 0, 0), STILL, [], STILL))[0].signs == (None, 1)


def test_robot_stops_when_step_requests_stop(graph):
    husky, env = start_robot(graph, goals=[8.0, 0.0, -8.0, 0.0])
    husky.buttons = {DEAD_MAN}
    env.reset(seed=0)
    while not husky.is_moving:
        env.step(FORWARDS)
    assert graph.client.wait_until(lambda: husky.command == STILL, TIMEOUT)
    assert husky.pose.x < 3


def test_stick_input_is_assigned_to_earlier_steps(graph):
    graph.set_config(RunConfig(teacher="human"))
    husky = graph.spin(Husky(), SingleThreadedExecutor())
    graph.start_oracle()
    teacher = graph.create_teacher()
    teacher.begin(Episode(None, Pose(0, 0, 0), (1, 1)), 0)

    def get_corrections(buttons, axes):
        for husky.buttons, husky.axes in ((buttons, axes), (set(), [0.0, 0.0])):
            graph.client.spin_for(0.4)
        return teacher.correct(Situation(10, Pose(0, 0, 0), STILL, [], STILL))

    assert get_corrections({4}, [1.0, 1.0]) == []  # driving by hand
    arguments = get_corrections({DEAD_MAN}, [1.0, 0.2])
    assert [(it.step, it.signs, it.weight) for it in arguments] == [(step, (None, 1), 0.25) for step in (9, 8, 7, 6)]
    assert get_corrections({DEAD_MAN}, [0.0, -1.0])[0].signs == (-1, None)
    assert get_corrections({DEAD_MAN}, [0.0, 0.0]) == []


def test_run_is_saved_when_cancelled_while_waiting_for_the_operator(graph):
    config = make_config(teacher="human", world="simple", start_from="shipped", validation={"episodes": 1})
    husky, _ = start_robot(graph, config, goals=[8.0, 0.0, -8.0, 0.0])
    graph.start_oracle()
    graph.start(Learner())
    action_client, run, steps = ActionClient(graph.client.node, Train, names.TRAIN), graph.directory / "run", [0]
    graph.stack.callback(action_client.destroy)
    graph.client.wait_for_node("learner", TIMEOUT)
    husky.buttons, husky.axes = {DEAD_MAN}, [1.0, 0.0]
    goal = Train.Goal(config=str(graph.config_file), out=str(run))
    goal_future = action_client.send_goal_async(goal, lambda message: steps.append(message.feedback.step))
    assert graph.client.wait_until(lambda: steps[-1] >= 10, 2 * TIMEOUT)
    husky.buttons = set()
    graph.client.spin_for(2.0)
    goal_future.result().cancel_goal_async()
    ended = goal_future.result().get_result_async()
    assert graph.client.wait_until(ended.done, TIMEOUT)
    assert (ended.result().status, husky.command) == (GoalStatus.STATUS_CANCELED, STILL)
    assert torch.load(run / "checkpoint.pt", weights_only=True)["step"] == ended.result().result.step >= 10
