"""Searches for `ExpertWeights` by the cross-entropy method, on generated worlds only.

    python benchmarks/tune_expert.py obstacles state.json
    python benchmarks/tune_expert.py people state.json

Each stage tunes its own weights, starting from those in the state file, or else from the defaults. The file is written
after every generation, so the same command continues an interrupted search.
"""

import argparse
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from husky_coach_core import LocalPlanner
from husky_coach_core.common.files import write_atomic
from husky_coach_core.config import PlannerSettings, TaskConfig
from husky_coach_core.control.expert import ExpertPolicy, ExpertWeights
from husky_coach_core.evaluation.planner_rollout import run_planner_episode
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.task.environment import NavigationEnv, simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.episodes import Episode

SENSORS = {"fixed_delay": 0.04, "max_scan_age": 0.025}
FAST_ROBOT = {
    "length": 0.5,
    "width": 0.43,
    "max_speed": 2,
    "max_turn_rate": 2,
    "max_acceleration": 4,
    "max_turn_acceleration": 6,
    "control_rate": 10,
    "lidars": [{"name": "front", "beams": 720, "field_of_view": 6.27}],
}
CASES: dict[str, dict[str, Any]] = {
    "tight": {"world": "tight"},
    "open": {"world": "generated"},
    "fast": {"world": "tight", "robot": FAST_ROBOT},
    "people": {"world": "generated", "people": {"count": 6, "legs": True, "stubborn": 1.0}},
}
PEOPLE_WEIGHTS = ("moving_gap", "standing_gap", "personal_space", "gap_cost_at_rest")
STAGES = {
    "obstacles": (("tight", "open", "tight", "fast"), tuple(set(ExpertWeights._fields) - set(PEOPLE_WEIGHTS))),
    "people": (("people",), PEOPLE_WEIGHTS),
}
FAILURE_COST, COLLISION_COST = 0.7, 2.0  # added to the logarithm of an episode's duration
CLOSE_CALL_COST, CLOSE_CALL = 0.3, 0.1  # at zero clearance, and the metres at which that cost begins
INITIAL_SPREAD, MIN_SPREAD, SMOOTHING = 0.7, 0.2, 0.7


@cache
def load_case(name: str) -> tuple[NavigationEnv, LocalPlanner, ExpertPolicy]:
    task, policy = TaskConfig(**CASES[name], simulation=SENSORS), ExpertPolicy()
    return simulated_env(task, all_beams=True), LocalPlanner(policy, task.robot, PlannerSettings()), policy


def score_episode(case: str, seed: int, candidates: list[ExpertWeights]) -> list[float]:
    """The cost of each candidate on one episode."""
    env, planner, policy = load_case(case)
    episode: Episode = env.episodes.sample(np.random.default_rng(seed))
    costs = []
    for policy.weights in candidates:
        result = run_planner_episode(env, planner, seed, episode)
        cost = np.log(result.duration if result.outcome is Outcome.SUCCESS else 40.0)
        cost += CLOSE_CALL_COST * max(1 - result.min_clearance / CLOSE_CALL, 0)
        cost += FAILURE_COST * (result.outcome is not Outcome.SUCCESS) + COLLISION_COST * (
            result.outcome is Outcome.COLLISION
        )
        costs.append(float(cost))
    return costs


def to_weights(logarithms: np.ndarray) -> ExpertWeights:
    values = iter(np.exp(logarithms).round(3).tolist())
    return ExpertWeights(
        *(tuple(next(values) for _ in field) if np.ndim(field) else next(values) for field in ExpertWeights())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("state", type=Path)
    parser.add_argument("--generations", type=int, default=8)
    parser.add_argument("--population", type=int, default=16)
    parser.add_argument(
        "--episodes", type=int, default=16, help="new ones in each generation, shared by its candidates"
    )
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()

    cases, names = STAGES[arguments.stage]
    is_tuned = np.hstack([np.full(np.size(value), name in names) for name, value in ExpertWeights()._asdict().items()])
    state = json.loads(arguments.state.read_text()) if arguments.state.exists() else {}
    mean = np.array(state.get("mean", np.log(np.hstack(ExpertWeights()))))
    first, spread = state.get(arguments.stage, (0, INITIAL_SPREAD * is_tuned))
    for generation in range(first, arguments.generations):
        noise = np.random.default_rng(generation).standard_normal((arguments.population // 2, len(mean)))
        samples = mean + np.concatenate([noise, -noise]) * spread
        candidates = [to_weights(sample) for sample in samples]
        seeds = [SeedStream.TRAINING.get_seed(generation, index) for index in range(arguments.episodes)]
        jobs = (delayed(score_episode)(cases[index % len(cases)], seed, candidates) for index, seed in enumerate(seeds))
        costs = np.mean(Parallel(arguments.jobs)(jobs), axis=0)
        elite = samples[costs.argsort()[: len(samples) // 3]]
        mean += SMOOTHING * (elite.mean(axis=0) - mean)
        spread = np.maximum(spread + SMOOTHING * (elite.std(axis=0, ddof=1) - spread), MIN_SPREAD) * is_tuned
        state |= {"mean": mean.tolist(), arguments.stage: (generation + 1, spread.tolist())}
        write_atomic(arguments.state, json.dumps(state))
        print(f"generation {generation}: cost {costs.min():.3f} to {costs.max():.3f}\n{to_weights(mean)}", flush=True)


if __name__ == "__main__":
    main()
