"""Random commands through the guard in `tight` worlds. Each is held for 3 s, and two thirds of them are creeps.

python benchmarks/guard.py [EPISODES]
"""

import sys

import numpy as np

from husky_coach_core import LocalPlanner
from husky_coach_core.config import EpisodeRules, RobotConfig, SimulationConfig
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.tight_generator import TightEpisodes

ROBOTS = {"two lidars": RobotConfig(), "one front lidar": RobotConfig(lidars=[{"name": "front", "x": 0.35}])}
COMMAND_COUNT, STEPS_PER_COMMAND = 16, 15


def measure_clearance(planner: LocalPlanner, seed: int) -> float:
    """The least true clearance in one episode."""
    robot, rng = planner.robot, np.random.default_rng(seed)
    simulator = Simulator(robot, SimulationConfig(max_scan_age=0.025))
    simulator.place(TightEpisodes(robot, EpisodeRules()).sample(rng), rng)
    commands = rng.uniform(-1, 1, (COMMAND_COUNT, 2)) * rng.choice([0.05, 0.15, 1], (COMMAND_COUNT, 1))
    planner.reset()
    clearances = []
    for command in commands.repeat(STEPS_PER_COMMAND, axis=0):
        data = simulator.sense()
        clearances.append(data.clearance)
        for index, scan in enumerate(data.scans):
            planner.add_scan(index, *scan)
        simulator.command(planner.filter_command(data.pose, data.velocity, command, data.timestamp))
    return min(clearances)


if __name__ == "__main__":
    for name, config in ROBOTS.items():
        guarded = LocalPlanner.load("expert", config)
        results = np.array([measure_clearance(guarded, 1000 + seed) for seed in range(int([*sys.argv, 100][1]))])
        print(f"{name}: {(results == 0).sum()} of {len(results)} with contact;", end=" ")
        print(f"least clearance: worst {results.min():.3f} m, median {np.median(results):.3f} m")
