"""Executables that host one node, or several in one process."""

import gc
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import EntryPoint

from rclpy.exceptions import ParameterException
from rclpy.lifecycle import TransitionCallbackReturn

from husky_coach_core.common.errors import InputError
from husky_coach_nodes.common.managed_node import ManagedNode
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ros_process

# Imported on demand, so that only a process with a learner loads torch.
NODES = {
    "episode_supervisor": "husky_coach_nodes.episode_supervisor:EpisodeSupervisor",
    "feedback_oracle": "husky_coach_nodes.feedback_oracle:FeedbackOracle",
    "learner": "husky_coach_nodes.learner:Learner",
    "local_planner": "husky_coach_nodes.local_planner:LocalPlannerNode",
}
TRAINING_NODES = ("episode_supervisor", "feedback_oracle", "learner")
SPIN_TIMEOUT = 0.2
RESULT_GRACE_PERIOD = 0.5  # seconds; a client discards the result of a server that no longer exists


def run_episode_supervisor() -> None:
    """The `episode_supervisor` executable."""
    host_nodes(["episode_supervisor"])


def run_feedback_oracle() -> None:
    """The `feedback_oracle` executable."""
    host_nodes(["feedback_oracle"])


def run_learner() -> None:
    """The `learner` executable."""
    host_nodes(["learner"])


def run_local_planner() -> None:
    """The `local_planner` executable."""
    host_nodes(["local_planner"])


def run_composed() -> None:
    """Run the nodes that the command line names, or the three training nodes by default."""
    host_nodes(())


def host_nodes(names: Sequence[str]) -> None:
    """Spin each node in its own thread until a shutdown is requested or one of them fails."""
    with ros_process() as arguments:
        nodes = [_create_node(name) for name in names or arguments or TRAINING_NODES]
        gc.freeze()  # a full collection of the imported modules would delay a command by tens of milliseconds
        with ThreadPoolExecutor(len(nodes)) as threads:
            for future in [threads.submit(_spin, node) for node in nodes]:
                future.result()


def _create_node(name: str) -> ManagedNode:
    if name not in NODES:
        raise InputError(f"unknown node '{name}': choose from {', '.join(NODES)}")
    try:
        node: ManagedNode = EntryPoint(name, NODES[name], "nodes").load()()
    except ParameterException as error:
        raise InputError(f"{name}: {error}") from error
    if node.autostart():
        if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            sys.exit(2)  # the node has logged the cause
        node.trigger_activate()
    return node


def _spin(node: ManagedNode) -> None:
    executor = node.create_executor()
    executor.add_node(node)
    try:
        while not SHUTDOWN_REQUESTED.is_set():
            executor.spin_once(SPIN_TIMEOUT)
    finally:
        SHUTDOWN_REQUESTED.set()  # if this node failed, the others save and exit too
        node.on_deactivate(None)
        deadline = time.monotonic() + RESULT_GRACE_PERIOD * node.has_pending_requests()
        while time.monotonic() < deadline:
            with suppress(Exception):  # the exception that ended the loop above may recur
                executor.spin_once(SPIN_TIMEOUT)
        node.on_cleanup(None)
        executor.shutdown()
        node.destroy_node()
