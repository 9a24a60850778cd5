"""Scores the `lookahead` teacher driving by itself.

Usage: python benchmarks/teacher.py [SUITE ...]
"""

import sys
from collections import Counter

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.teachers.lookahead import LookaheadTeacher
from husky_coach_core.world.planner import GridPlanner
from husky_coach_core.world.suites import load_suite


def outcomes(suite: str) -> Counter[str]:
    config, counts = RunConfig(), Counter[str]()
    env = simulated_env(config, all_beams=True)
    teacher = LookaheadTeacher(config, GridPlanner(config.robot, config.episodes))
    for seed, episode in enumerate(load_suite(suite).episodes):
        (observation, info), terminated, truncated = env.reset(seed=seed, options={"episode": episode}), False, False
        teacher.begin(episode, seed)
        while not (terminated or truncated):
            command = teacher.compute_command(
                info["pose"], Velocity(*observation["velocity"].tolist()), observation["points"]
            )
            observation, _, terminated, truncated, info = env.step(command)
        counts[str(info["outcome"])] += 1
    return counts


if __name__ == "__main__":
    for suite in sys.argv[1:] or ("unseen", "detours"):
        print(suite, dict(outcomes(suite)))
