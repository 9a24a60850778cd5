import threading

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan, PointCloud2

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import RobotConfig, RunConfig
from husky_coach_core.task.environment import simulated_env
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_pose_msg
from husky_coach_nodes.common.sync_client import Timeouts
from husky_coach_nodes.episode_supervisor import EpisodeSupervisor
from husky_coach_nodes.feedback_oracle import FeedbackOracle
from husky_coach_nodes.learner import Learner
from husky_coach_nodes.local_planner import LocalPlannerNode


def test_remote_builtin_env_equals_local_env(graph):
    graph.start_supervisor(simulator="builtin")
    remote, local = graph.create_env(), simulated_env(graph.config, all_beams=True)
    np.testing.assert_equal(remote.reset(seed=5), local.reset(seed=5))
    ended = False
    while not ended:
        np.testing.assert_equal(remote.step((0.9, 0.1)), step := local.step((0.9, 0.1)))
        ended = step[2] or step[3]


def test_builtin_simulator_publishes_robot_topics(graph):
    graph.start_supervisor(simulator="builtin")
    env, received = graph.create_env(), {}
    topics = {"platform/odom/filtered": Odometry, "sensors/lidar2d_1/scan": LaserScan, names.POINTS: PointCloud2}
    for topic, cls in topics.items():
        graph.client.node.create_subscription(cls, topic, lambda message, cls=cls: received.update({cls: message}), 1)
    graph.client.spin_for(0.5)
    observation, info = env.reset(seed=0)
    graph.client.wait_or_raise("the topics", lambda: len(received) == len(topics), 10)
    assert from_pose_msg(received[Odometry].pose.pose) == pytest.approx(info["pose"])
    assert (received[LaserScan].header.frame_id, len(received[LaserScan].ranges)) == ("lidar2d_1_laser", 1081)
    cloud = np.frombuffer(received[PointCloud2].data, np.float32).reshape(-1, 3)
    np.testing.assert_allclose(cloud[:, :2], info["pose"].to_outer(observation["points"]), atol=1e-4)


def test_client_with_different_robot_is_rejected(graph):
    graph.start_supervisor(simulator="builtin")
    with pytest.raises(InputError, match=r"episode_supervisor was configured with 'robot.width' 0.67, not 0.5"):
        graph.create_env(RunConfig(world="simple", robot=RobotConfig(width=0.5))).reset(seed=0)


def test_client_waits_for_activation(graph):
    supervisor = graph.start_supervisor(simulator="builtin", activate=False)
    waiting_env = graph.create_env()
    graph.client.timeouts = Timeouts(startup=2, response=60)
    with pytest.raises(LinkLostError, match="waiting for episode_supervisor to be activated"):
        graph.create_env().reset(seed=0)
    threading.Timer(0.5, supervisor.trigger_activate).start()
    assert len(waiting_env.reset(seed=0)[0]["points"]) > 2000


def test_startup_timeout_names_missing_node(graph):
    graph.client.timeouts = Timeouts(startup=1, response=1)
    with pytest.raises(LinkLostError, match="waiting for episode_supervisor to start"):
        graph.create_env().reset(seed=0)


def test_cleanup_frees_the_services_and_the_node_can_be_configured_again(graph):
    node = EpisodeSupervisor()
    graph.stack.callback(node.destroy_node)
    initial_count = len(list(node.services))
    for _ in range(2):
        assert node.trigger_configure() == TransitionCallbackReturn.SUCCESS
        assert len(list(node.services)) == initial_count + 2
        node.trigger_cleanup()
        assert len(list(node.services)) == initial_count


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("config", "/no/such.yaml", "/no/such.yaml: No such file"), ("simulator", "webots", "unknown simulator 'webots'")],
)
def test_invalid_parameter_fails_configuration(graph, capfd, name, value, cause):
    node = EpisodeSupervisor()
    graph.stack.callback(node.destroy_node)
    node.set_parameters([Parameter(name, value=value)])
    assert node.trigger_configure() == TransitionCallbackReturn.FAILURE
    assert cause in capfd.readouterr().err


@pytest.mark.parametrize("cls", [EpisodeSupervisor, FeedbackOracle, Learner, LocalPlannerNode])
def test_every_parameter_is_described(graph, cls):
    node = cls()
    graph.stack.callback(node.destroy_node)
    declared = node.get_parameters_by_prefix("").keys() - {"use_sim_time", "start_type_description_service"}
    assert "autostart" in declared
    assert all(node.describe_parameter(name).description for name in declared)
