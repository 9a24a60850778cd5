"""Steps a second of `train.launch.py` with its defaults, learning aside. Resets between episodes count as time."""

import argparse
import itertools
import json
import time

from gazebo_stack import Stack, launch_paused_training

from husky_coach_core.control.policy import Policy
from husky_coach_core.geometry import Velocity
from husky_coach_core.teachers.base import Situation


def measure_step_rate(
    stack: Stack, policy: Policy, seeds: "itertools.count[int]", seconds: float, with_teacher: bool
) -> float:
    """Steps per second over whole episodes, for at least `seconds`."""
    start_time, steps = time.perf_counter(), 0
    while time.perf_counter() - start_time < seconds:
        observation, info = stack.env.reset(seed=(seed := next(seeds)))
        policy.reset(new_robot=True)
        if with_teacher:
            stack.teacher.begin(stack.env.episode, seed)
        ended = False
        while not ended:
            action, velocity = Velocity(*policy.act(**observation)), Velocity(*observation["velocity"].tolist())
            situation = Situation(steps, info["pose"], velocity, observation["points"], action)
            observation, _, terminated, truncated, info = stack.env.step(action)
            if with_teacher:
                stack.teacher.correct(situation)
            steps, ended = steps + 1, terminated or truncated
    return round(steps / (time.perf_counter() - start_time), 1)


def main() -> None:
    """Print one JSON object."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="shipped")
    parser.add_argument("--seconds", type=float, default=6.0, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    policy, seeds = Policy.load(options.policy), itertools.count()
    with launch_paused_training({}) as stack:
        rates = {
            name: [
                measure_step_rate(stack, policy, seeds, options.seconds, with_teacher) for _ in range(options.rounds)
            ]
            for name, with_teacher in (("lockstep", False), ("with the teacher and Nav2", True))
        }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
