"""Sends a `Train` goal, and exits when it finishes."""

import argparse
import time
from contextlib import closing
from pathlib import Path

from action_msgs.msg import GoalStatus
from husky_coach_interfaces.action import Train
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_nodes.common import names
from husky_coach_nodes.common.faults import raise_on_fault
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError, ros_process
from husky_coach_nodes.common.sync_client import RETRY_INTERVAL, Deadline, SyncClient
from husky_coach_nodes.training.node_client import CLIENT_TIMEOUTS


def main() -> None:
    """The `train` executable."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="", help="a YAML file of settings")
    parser.add_argument("--out", default="", help="a new directory; by default runs/ALGORITHM-NUMBER")
    parser.add_argument("--resume", default="", help="a run directory; excludes --config and --out")
    with ros_process() as arguments, closing(SyncClient("train_client", CLIENT_TIMEOUTS)) as client:
        options, start_time = vars(parser.parse_args(arguments)), time.monotonic()
        result = run_training(
            client, Train.Goal(**{key: str(Path(path).absolute()) for key, path in options.items() if path})
        )
        print(
            f"Done in {time.monotonic() - start_time:.0f} s. {result.run} holds policy.onnx, metrics.csv and pictures."
        )


def run_training(client: SyncClient, goal: Train.Goal) -> Train.Result:
    """Send `goal` and wait for its result. A shutdown request cancels it."""
    feedback: list[object] = []
    action_client = ActionClient(client.node, Train, names.TRAIN)
    try:
        handle = _send_goal(client, action_client, goal, feedback)
        result_future = handle.get_result_async()
        try:
            while not result_future.done():
                feedback.clear()
                client.wait_or_raise(
                    "the learner to report progress", lambda: feedback or result_future.done(), client.timeouts.response
                )
        except ShutdownRequestedError:
            SHUTDOWN_REQUESTED.clear()  # allows the wait for the cancellation
            client.wait_until(handle.cancel_goal_async().done, RETRY_INTERVAL)
            raise
    finally:
        action_client.destroy()
    result = result_future.result().result
    raise_on_fault(result.fault)
    if result_future.result().status != GoalStatus.STATUS_SUCCEEDED:
        raise HuskyCoachError(f"training was cancelled at step {result.step:,}")
    return result


def _send_goal(
    client: SyncClient, action_client: ActionClient, goal: Train.Goal, feedback: list[object]
) -> ClientGoalHandle:
    client.wait_for_node("learner", client.timeouts.startup)
    client.wait_or_raise(
        f"the learner to offer the action '{names.TRAIN}'", action_client.server_is_ready, client.timeouts.startup
    )
    deadline = Deadline(client.node, client.timeouts.startup)
    while True:
        goal_future = action_client.send_goal_async(goal, feedback.append)
        client.wait_or_raise("the learner to accept the goal", goal_future.done, client.timeouts.response)
        if goal_future.result().accepted:
            return goal_future.result()
        deadline.raise_if_expired("the learner to be active and idle")
        client.spin_for(RETRY_INTERVAL)
