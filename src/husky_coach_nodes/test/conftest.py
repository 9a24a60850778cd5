import itertools
import os
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import rclpy
import stand_ins
import yaml
from ament_index_python import get_package_prefix
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.parameter import Parameter

from husky_coach_core.config import RunConfig
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts
from husky_coach_nodes.episode_supervisor import EpisodeSupervisor
from husky_coach_nodes.feedback_oracle import FeedbackOracle
from husky_coach_nodes.training.remote_env import RemoteEnv
from husky_coach_nodes.training.remote_teacher import RemoteTeacher

# The tests send velocity commands, which no real robot may hear.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS="")
NUMBERS = itertools.count()
PROGRAMS = Path(get_package_prefix("husky_coach_nodes"), "lib", "husky_coach_nodes")


class Graph:
    """Nodes that spin in this process, in a namespace of their own, until the test ends."""

    def __init__(self, stack, directory, namespace):
        self.stack, self.directory, self.namespace = stack, directory, namespace
        self.client = stack.enter_context(closing(SyncClient("test", Timeouts(startup=90, response=60))))
        self.set_config(RunConfig(world="simple"))

    def set_config(self, config):
        self.config, self.config_file = config, self.directory / "settings.yaml"
        self.config_file.write_text(yaml.safe_dump(config.model_dump(mode="json")))

    def spin(self, node, executor, shut_down=lambda: None):
        done = threading.Event()

        def run():
            while not done.is_set():
                executor.spin_once(0.05)

        executor.add_node(node)
        (thread := threading.Thread(target=run)).start()
        for step in (node.destroy_node, executor.shutdown, shut_down, thread.join, done.set):
            self.stack.callback(step)
        return node

    def start(self, node, activate=True, **parameters):
        results = node.set_parameters([Parameter(name, value=value) for name, value in parameters.items()])
        assert all(result.successful for result in results)
        assert node.trigger_configure() == TransitionCallbackReturn.SUCCESS
        if activate:
            node.trigger_activate()
        return self.spin(node, node.create_executor(), lambda: node.on_shutdown(None))

    def start_supervisor(self, **parameters):
        return self.start(EpisodeSupervisor(), config=str(self.config_file), **parameters)

    def start_oracle(self, **parameters):
        return self.start(FeedbackOracle(), config=str(self.config_file), **parameters)

    def start_gazebo(self, **options):
        return self.spin(stand_ins.Gazebo(self.config, **options), SingleThreadedExecutor())

    def start_nav2(self):
        planner = self.spin(stand_ins.Nav2(self.config), MultiThreadedExecutor(8))
        self.stack.callback(planner.released.set)
        return planner

    def create_env(self, config=None):
        return RemoteEnv(self.client, config or self.config)

    def create_teacher(self, config=None):
        return RemoteTeacher(self.client, config or self.config)


@pytest.fixture
def graph(tmp_path):
    namespace = f"/husky_coach_test_{os.getpid()}_{next(NUMBERS)}"
    rclpy.init(args=["--ros-args", "-r", f"__ns:={namespace}"])
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        yield Graph(stack, tmp_path, namespace)


@pytest.fixture
def start(graph):
    def run(program, *arguments, **parameters):
        settings = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        command = [PROGRAMS / program, *arguments, "--ros-args", "-r", f"__ns:={graph.namespace}", *settings]
        process = graph.stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        graph.stack.callback(process.kill)
        return process

    return run
