"""`hybrid` in a namespace, with one process for each node, watched from outside through launch_testing."""

import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import launch_testing
import numpy as np
import pytest
import rclpy
from launch.actions import ExecuteProcess
from launches import LAUNCH, TIMEOUT
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Point
from husky_coach_core.world.catalogue import make_episode_source
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import GridPlanner
from husky_coach_core.world.route import Route
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts
from husky_coach_nodes.training.nav2_planner import Nav2Planner
from launch import LaunchDescription

NAMESPACE = "/a200_0000"
CLOCKED = "episode_supervisor feedback_oracle learner bridge robot_state_publisher map_server planner_server"
FILES = {"config.yaml", "metrics.csv", "policy.onnx", "checkpoint.pt", "curves.png", "routes.png", "drive.gif"}


@pytest.mark.launch_test
def generate_test_description():
    directory = tempfile.TemporaryDirectory()
    Path(directory.name, "short.yaml").write_text("episodes: {max_steps: 20}")  # a pause waits for the episode's end
    arguments = ["algorithm:=hybrid", "steps:=200", f"namespace:={NAMESPACE}", "use_composition:=false"]
    training = ExecuteProcess(
        cmd=[*LAUNCH, "train.launch.py", "config:=short.yaml", *arguments], cwd=directory.name, output="screen"
    )
    ready = [training, launch_testing.util.KeepAliveProc(), launch_testing.actions.ReadyToTest()]
    return LaunchDescription(ready), {"training": training, "directory": directory}


class WhileTraining(unittest.TestCase):
    def test_the_graph_and_the_plans_while_the_learner_is_paused(self, training, proc_info, proc_output):
        rclpy.init(args=["--ros-args", "-r", f"__ns:={NAMESPACE}"])
        self.addCleanup(rclpy.shutdown)
        with closing(SyncClient("test", Timeouts(TIMEOUT, TIMEOUT))) as client:
            change_state = client.node.create_client(ChangeState, "learner/change_state")
            client.wait_for_node("learner", TIMEOUT)
            proc_output.assertWaitFor(" of 200", timeout=TIMEOUT, stream="stdout")
            for transition in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVATE):
                request = ChangeState.Request(transition=Transition(id=transition))
                assert client.call(change_state, request, "learner", TIMEOUT).success
                if transition == Transition.TRANSITION_DEACTIVATE:
                    check_graph(client)
                    check_plans(client)
        proc_info.assertWaitForShutdown(training, timeout=TIMEOUT)


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_launch_exits_with_complete_run(self, training, directory, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info, process=training)
        with directory as path:
            assert {file.name for file in Path(path, "runs/hybrid-1").iterdir()} >= FILES


def check_graph(client):
    topics = dict(client.node.get_topic_names_and_types())
    assert {topic for topic in topics if not topic.startswith(NAMESPACE)} <= {
        "/rosout",
        "/parameter_events",
        "/diagnostics",
    }
    assert topics[f"{NAMESPACE}/cmd_vel"] == ["geometry_msgs/msg/TwistStamped"]
    nodes = [*CLOCKED.split(), "global_costmap/global_costmap"]
    clients = {node: client.node.create_client(GetParameters, f"{node}/get_parameters") for node in nodes}
    client.spin_for(2.0)  # for the servers to find the new clients
    for node, service_client in clients.items():
        (value,) = client.call(service_client, GetParameters.Request(names=["use_sim_time"]), node, TIMEOUT).values
        assert (value.type, value.bool_value) == (Parameter.Type.BOOL.value, True), node


def check_plans(client):
    """Nav2's routes end on the goal, leave room to turn, and are typically as long as the built-in planner's."""
    config, rng, lengths = RunConfig(world="simple"), np.random.default_rng(0), []
    episodes, builtin = make_episode_source(config), GridPlanner(config.robot, config.episodes)
    with closing(Nav2Planner(client)) as nav2:
        for episode in (episodes.sample(rng) for _ in range(20)):
            path, builtin_path = (planner.plan(episode, episode.start.position) for planner in (nav2, builtin))
            assert tuple(path[-1]) == pytest.approx(episode.goal, abs=0.01)
            lattice = episode.world.lattice
            assert (
                min(lattice.clearance[lattice.get_node(point)] for point in path)
                > config.robot.circumscribed_radius - 0.1
            )
            lengths.append(Route(path).remaining / Route(builtin_path).remaining)
        assert np.median(lengths) == pytest.approx(1, abs=0.05)  # now and then one passes a block on its other side
        for goal in (Point(*episode.world.origin), Point(100.0, 0.0)):  # in a wall, and off the map
            assert nav2.plan(Episode(None, episode.start, goal), episode.start.position) is None
