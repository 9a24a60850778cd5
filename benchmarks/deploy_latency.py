"""CPU use of `local_planner`, and the time from publishing a scan to receiving its command in another process.

The node drives episodes of the suite `doors` in closed loop, with two lidars of 1,081 beams at 40 Hz.
"""

import argparse
import gc
import itertools
import json
import time
from contextlib import closing

import numpy as np
from action_msgs.msg import GoalStatus
from deploy_common import TIMEOUTS, NavigationClient, SimulatedRobot, run_node

from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.world.suites import load_suite
from husky_coach_nodes.common.process import ros_process
from husky_coach_nodes.common.sync_client import SyncClient

AMBIGUITY_WINDOW = 0.002  # seconds


def compute_latencies(scan_times: list[float], commands: list[tuple[float, Velocity]]) -> list[float]:
    """For the scans that arrive while the robot is commanded to move, because only those trigger a command.

    The control cycle also publishes. If two commands closely follow a scan, the later one counts as its response.
    """
    times, latencies = np.array([receive_time for receive_time, _ in commands]), []
    for scan_time, next_scan_time in itertools.pairwise(scan_times):
        index = times.searchsorted(scan_time)
        if 0 < index < len(times) - 1 and commands[index - 1][1] != STILL:
            index += times[index + 1] < min(times[index] + AMBIGUITY_WINDOW, next_scan_time)
            latencies.append(times[index] - scan_time)
    return latencies


def main() -> None:
    """Print one JSON object."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="expert")
    parser.add_argument("--episodes", type=int, default=3)
    options = parser.parse_args()
    episodes = load_suite("doors").episodes[: options.episodes]
    latencies, cpu_time, wall_time, success_count = [], 0.0, 0.0, 0
    with (
        ros_process(),
        closing(SyncClient("benchmark", TIMEOUTS)) as client,
        run_node("local_planner", autostart=True, policy=options.policy, speed_cap=1.0) as node,
    ):
        robot, navigator = SimulatedRobot(client, episodes[0]), NavigationClient(client)
        gc.disable()  # pauses of the measuring process must not count
        for episode in episodes:
            robot.teleport(episode)
            navigator.wait_until_ready()
            navigator.reset_planner()
            robot.scan_times.clear()
            start_cpu_time, start_time = sum(node.cpu_times()[:2]), time.monotonic()
            future = navigator.send_goal(Pose(*episode.goal, 0.0)).get_result_async()
            client.wait_or_raise("the goal's result", future.done, episode.timeout)
            cpu_time += sum(node.cpu_times()[:2]) - start_cpu_time
            wall_time += time.monotonic() - start_time
            success_count += future.result().status == GoalStatus.STATUS_SUCCEEDED
            latencies += compute_latencies(robot.scan_times, robot.commands)
        memory = node.memory_info().rss
    percentiles = np.percentile(1000 * np.array(latencies), (50, 99, 100)).round(2)
    metrics = dict(zip(("median_ms", "p99_ms", "max_ms"), percentiles, strict=True))
    resources = {"cores": round(cpu_time / wall_time, 3), "megabytes": round(memory / 1e6)}
    print(
        json.dumps(
            {"reached": success_count, "seconds": round(wall_time), "scans": len(latencies)} | metrics | resources
        )
    )


if __name__ == "__main__":
    main()
