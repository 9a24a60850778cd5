"""Drives episodes through `deploy.launch.py` against Gazebo in real time, with or without Nav2's bt_navigator.

Before each episode, the robot is teleported to its start and the planner is reset. The final heading is random.
"""

import argparse
import itertools
import json
import math
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from deploy_common import TIMEOUTS, NavigationClient
from gazebo_stack import LAUNCH
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from ros_gz_interfaces.msg import Contacts, Entity
from ros_gz_interfaces.srv import SetEntityPose

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Pose, wrap_angle
from husky_coach_core.world.catalogue import make_episode_source
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import save_map
from husky_coach_core.world.suites import load_suite
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import NANOSECONDS, from_pose_msg, to_nanoseconds, to_pose_msg
from husky_coach_nodes.common.process import ros_process
from husky_coach_nodes.common.sync_client import SyncClient

SETTLING_TIME, DEFAULT_TIMEOUT = 0.8, 120.0  # seconds


class EpisodeRunner:
    """A client of one running launch."""

    def __init__(self, client: SyncClient, server: str) -> None:
        self._client, self._contact_count, self._odometry = client, 0, Odometry()
        self._set_pose = client.node.create_client(SetEntityPose, names.SET_POSE)
        client.node.create_subscription(Contacts, names.CONTACTS, self._on_contact, qos_profile_sensor_data)
        client.node.create_subscription(Odometry, names.ODOMETRY, self._on_odometry, qos_profile_sensor_data)
        self.navigator = NavigationClient(client)
        self.navigator.wait_until_ready(server)
        client.wait_or_raise(
            names.CONTACTS, lambda: client.node.count_publishers(f"/{names.CONTACTS}"), TIMEOUTS.startup
        )

    def run_episode(self, episode: Episode, heading: float) -> dict[str, Any]:
        """Returns the episode's row."""
        client, entity = self._client, Entity(name="husky", type=Entity.MODEL)
        for _ in range(2):  # the model keeps its velocity, so it is teleported again when it is at rest
            request = SetEntityPose.Request(entity=entity, pose=to_pose_msg(episode.start))
            client.call(self._set_pose, request, "Gazebo", TIMEOUTS.response)
            client.spin_for(SETTLING_TIME)
        self.navigator.reset_planner()
        self._contact_count, wall_start, start_time = 0, time.monotonic(), self._get_time()
        handle = self.navigator.send_goal(Pose(*episode.goal, heading), names.MAP_FRAME)
        future, timeout = handle.get_result_async(), episode.timeout or DEFAULT_TIMEOUT
        client.wait_until(lambda: future.done() or self._get_time() - start_time > timeout, 5 * timeout)
        if not future.done():
            handle.cancel_goal_async()
            client.wait_or_raise("the goal's result", future.done, TIMEOUTS.response)
        pose = from_pose_msg(self._odometry.pose.pose)
        return {
            "episode": episode.name,
            "reached": future.result().status == GoalStatus.STATUS_SUCCEEDED,
            "error": future.result().result.error_msg,
            "contacts": self._contact_count,
            "position_error": round(math.dist(pose.position, episode.goal), 3),
            "heading_error": round(abs(wrap_angle(pose.yaw - heading)), 3),
            "seconds": round(self._get_time() - start_time, 1),
            "wall_seconds": round(time.monotonic() - wall_start, 1),
        }

    def _get_time(self) -> float:
        return to_nanoseconds(self._odometry.header.stamp) / NANOSECONDS

    def _on_contact(self, message: Contacts) -> None:
        self._contact_count += 1

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message


@contextmanager
def launch_world(world: World, options: argparse.Namespace) -> Iterator[EpisodeRunner]:
    """Run `deploy.launch.py` on `world` until the block ends."""
    with tempfile.TemporaryDirectory() as directory, closing(SyncClient("benchmark", TIMEOUTS)) as client:
        save_map(world, map_file := Path(directory, "map.yaml"))
        arguments = [f"{name}:={getattr(options, name)}" for name in ("policy", "mode", "speed_cap")]
        command = [*LAUNCH, "deploy.launch.py", "sim:=true", f"world:={map_file}", *arguments]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) as launch:
            try:
                runner = EpisodeRunner(client, "bt_navigator" if options.mode == "controller" else "local_planner")
                with closing(runner.navigator):
                    yield runner
            finally:
                launch.send_signal(signal.SIGINT)


def select_episodes(options: argparse.Namespace, rng: np.random.Generator) -> list[Episode]:
    """Random episodes on `--world`, or else episodes at even intervals through `--suite`."""
    if options.world:
        source = make_episode_source(RunConfig(world=options.world))
        return [source.sample(rng) for _ in range(options.goals)]
    episodes = load_suite(options.suite).episodes
    return episodes[:: max(len(episodes) // options.goals, 1)][: options.goals]


def summarize(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Times and errors are those of the goals that were reached."""
    reached = [row for row in rows if row["reached"]]
    return {
        "goals": len(rows),
        "reached": len(reached),
        "with_contact": sum(row["contacts"] > 0 for row in rows),
        "mean_seconds": round(sum(row["seconds"] for row in reached) / max(len(reached), 1), 1),
        **{
            f"max_{key}": max((row[key] for row in reached), default=None)
            for key in ("seconds", "position_error", "heading_error")
        },
        "real_time_factor": round(sum(row["seconds"] for row in rows) / sum(row["wall_seconds"] for row in rows), 3),
    }


def main() -> None:
    """Print one JSON object for each episode, and one with the summary."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="doors")
    parser.add_argument("--world", help="a map for random episodes, instead of the suite")
    parser.add_argument("--mode", choices=["mapless", "controller"], default="mapless")
    parser.add_argument("--policy", default="expert")
    parser.add_argument("--goals", type=int, default=20)
    parser.add_argument("--speed-cap", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, rows = np.random.default_rng(options.seed), []
    with ros_process():
        for _, group in itertools.groupby(select_episodes(options, rng), key=lambda episode: episode.world.name):
            episodes = list(group)
            with launch_world(episodes[0].world, options) as runner:
                for episode in episodes:
                    rows.append(runner.run_episode(episode, rng.uniform(-math.pi, math.pi)))
                    print(json.dumps(rows[-1]), flush=True)
    print(json.dumps(summarize(rows)))


if __name__ == "__main__":
    main()
