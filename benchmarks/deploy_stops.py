"""The maximum time in seconds from each stop condition to a zero command, while `local_planner` drives."""

import argparse
import json
import random
import signal
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np
from deploy_common import TIMEOUTS, NavigationClient, SimulatedRobot, from_twist_msg, run_node
from geometry_msgs.msg import TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from husky_coach_core.config.robot_file import EMERGENCY_STOP
from husky_coach_core.geometry import STILL, Point, Pose, Velocity
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World
from husky_coach_nodes.common import names
from husky_coach_nodes.common.process import ros_process
from husky_coach_nodes.common.sync_client import SyncClient

HALL = World.from_free_cells("hall", np.ones((100, 400), bool), 0.1, Point(-2.0, -5.0))
EPISODE = Episode(HALL, Pose(0.0, 0.0, 0.0), Point(35.0, 0.0))


class StopTimer:
    """Starts a goal, triggers a condition, and waits for the zero command."""

    def __init__(self, client: SyncClient) -> None:
        self._client, self._navigator, self.robot = client, NavigationClient(client), SimulatedRobot(client, EPISODE)
        self.wheel_commands: list[tuple[float, Velocity]] = []
        client.node.create_subscription(
            TwistStamped,
            names.WHEEL_COMMAND,
            lambda it: self.wheel_commands.append((time.time(), from_twist_msg(it))),
            10,
        )
        self.lock = client.node.create_publisher(Bool, EMERGENCY_STOP, 1)
        self._change_state = client.node.create_client(ChangeState, "local_planner/change_state")

    def measure(self, trigger: Callable[[], object], commands: list[tuple[float, Velocity]]) -> float:
        """Seconds from calling `trigger` until a zero is appended to `commands`."""
        self._navigator.wait_until_ready()
        self.goal = self._navigator.send_goal(Pose(*EPISODE.goal, 0.0))
        self._client.spin_for(1.2 + random.random() / 5)
        self._client.wait_or_raise("a command", lambda: commands and commands[-1][1] != STILL, TIMEOUTS.response)
        commands.clear()
        start_time = time.time()
        trigger()
        self._client.wait_or_raise("a zero", lambda: commands and commands[-1][1] == STILL, TIMEOUTS.response)
        return commands[-1][0] - start_time

    def change_state(self, transition: int) -> None:
        """Request a lifecycle transition without waiting for it."""
        self._change_state.call_async(ChangeState.Request(transition=Transition(id=transition)))

    def clear_condition(self, name: str) -> None:
        """Undo the condition `name`, and end the goal."""
        self.robot.muted.clear()
        self.robot.motors_disabled = False
        self.goal.cancel_goal_async()
        self.lock.publish(Bool(data=False))
        if name == "deactivation":
            self.change_state(Transition.TRANSITION_ACTIVATE)


def main() -> None:
    """Print one JSON object."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeat_count, durations = parser.parse_args().repeats, dict[str, float]()
    with ros_process(), closing(SyncClient("benchmark", TIMEOUTS)) as client, run_node("simulated_platform"):
        timer = StopTimer(client)
        robot, inputs = timer.robot, [*timer.robot.scan_topics, names.ODOMETRY, "tf"]
        conditions: dict[str, Callable[[], object]] = {
            **{f"{topic} stops": partial(robot.muted.add, topic) for topic in inputs[1:]},
            "all inputs stop": partial(robot.muted.update, inputs),
            "cancel": lambda: timer.goal.cancel_goal_async(),
            "deactivation": partial(timer.change_state, Transition.TRANSITION_DEACTIVATE),
            "emergency stop": partial(timer.lock.publish, Bool(data=True)),
            "unreported emergency stop": partial(setattr, robot, "motors_disabled", True),
            "takeover": partial(robot.publish, names.JOY, Joy(buttons=[0, 0, 0, 0, 1])),
        }
        with run_node("local_planner", autostart=True, policy="expert") as node:
            for name, trigger in list(conditions.items()) * repeat_count:
                durations[name] = max(durations.get(name, 0), timer.measure(trigger, robot.commands))
                timer.clear_condition(name)
            durations["SIGHUP (once)"] = timer.measure(partial(node.send_signal, signal.SIGHUP), robot.commands)
        with run_node("local_planner", autostart=True, policy="expert") as node:
            durations["SIGKILL, at the wheels (once)"] = timer.measure(node.kill, timer.wheel_commands)
    print(json.dumps({name: round(seconds, 3) for name, seconds in durations.items()}, indent=1))


if __name__ == "__main__":
    main()
