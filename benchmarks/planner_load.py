"""CPU time, latency and memory of `LocalPlanner` over one long drive, at UTM coordinates.

    python benchmarks/planner_load.py [--length 2000] [--beams 1081]

Both lidars scan at 40 Hz. The guard checks the command after each pair of scans, and the policy decides at 5 Hz.
The simulator's own time is not counted.
"""

import argparse
import resource
import time

import numpy as np

from husky_coach_core import LocalPlanner
from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.geometry import STILL, Point, Pose
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World

SCAN_RATE, RESOLUTION, WIDTH = 40, 0.1, 10.0
UTM_OFFSET = np.array([352_000.0, 6_297_000.0, 0.0])


def build_rooms(length: float, rng: np.random.Generator) -> World:
    """A row of rooms of 10 x 10 m, each with three boxes and a door of 1 m."""
    side = round(WIDTH / RESOLUTION)
    free = np.ones((side, round(length / RESOLUTION) + side), bool)
    for wall in range(side, free.shape[1] - side, side):
        door = rng.integers(side // 2 - 20, side // 2 + 10)
        free[:door, wall : wall + 2] = free[door + 10 :, wall : wall + 2] = False
        for row, column in rng.integers((0, wall + 25), (side, wall + side - 30), (3, 2)):
            free[row : row + 6, column : column + 6] = False
    return World.from_free_cells("rooms", free, RESOLUTION, Point(-WIDTH / 2, -WIDTH / 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--length", type=float, default=2000, help="metres to the goal")
    parser.add_argument("--beams", type=int, default=1081, help="of each lidar")
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    robot = RobotConfig(
        lidars=tuple(lidar.model_copy(update={"beams": arguments.beams}) for lidar in RobotConfig().lidars)
    )
    planner, goal = LocalPlanner.load("expert", robot), Point(arguments.length, 0.0)
    simulator = Simulator(robot.model_copy(update={"control_rate": SCAN_RATE}), SimulationConfig(fixed_delay=0.04))
    simulator.place(Episode(build_rooms(arguments.length, rng), Pose(0, 0, 0), goal), rng)
    decision, seconds, latencies, next_report = STILL, 0.0, [], 0.0
    for step in range(round(3 * arguments.length * SCAN_RATE)):
        data = simulator.sense()
        if data.pose.x >= next_report:
            print(
                f"{data.pose.x:,.0f} m: peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
            )
            next_report += (arguments.length - 1) / 5
        if data.contact or data.pose.x > arguments.length - 1 or planner.get_report().has_failed:
            break
        pose, start_time = UTM_OFFSET + data.pose, time.perf_counter()
        for index, (scan, _, timestamp) in enumerate(data.scans):
            planner.add_scan(index, scan, pose, timestamp)
        command_time = time.perf_counter()
        if step % round(SCAN_RATE / planner.control_rate):
            command = planner.filter_command(pose, data.velocity, decision, data.timestamp)
        else:
            command = decision = planner.compute_velocity_command(
                pose, data.velocity, UTM_OFFSET[:2] + goal, data.timestamp
            )
            latencies.append(time.perf_counter() - command_time)
        seconds += time.perf_counter() - start_time
        simulator.command(command)
    median, p99, worst = 1000 * np.percentile(latencies, [50, 99, 100])
    print(f"{data.pose.x:,.0f} m in {data.timestamp:,.0f} s, contact: {data.contact}, status: {planner.get_status()}")
    print(f"{seconds / data.timestamp:.1%} of one core")
    print(f"compute_velocity_command: median {median:.1f} ms, 99th percentile {p99:.1f} ms, worst {worst:.1f} ms")


if __name__ == "__main__":
    main()
