import json
from pathlib import Path

import numpy as np
import pytest

from husky_coach_core.config import RunConfig
from husky_coach_core.control.policy import Policy
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.setup import make_setup
from husky_coach_core.evaluation.summary import Summary
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.world.catalogue import load_world
from husky_coach_core.world.map_file import save_map

SPECIAL_CHARACTERS = """it's a "$(find x) ${HOME} <&>"""


@pytest.mark.parametrize(("policy", "simulator"), [("expert", "gazebo"), ("shipped", "gazebo"), ("shipped", "builtin")])
def test_scores_match_the_command_line(launch, tmp_path, policy, simulator):
    world, out = tmp_path / f"{SPECIAL_CHARACTERS}.yaml", tmp_path / SPECIAL_CHARACTERS / "scores.json"
    save_map(load_world("simple"), world)
    running = launch("evaluate.launch.py", policy=policy, world=world, episodes=5, out=out, simulator=simulator)
    assert running.wait_for_exit() == 0, running.output
    scores, evaluator = json.loads(out.read_text()), Evaluator(make_setup(policy, {"world": "simple"}), [None] * 5)
    expected = Summary.from_results(evaluator.run_episodes(), evaluator).as_dict()
    assert scores.keys() == expected.keys()
    assert scores["success_rate"] == expected["success_rate"]
    assert scores["mean_steps"] == pytest.approx(expected["mean_steps"], rel=0.25 if simulator == "gazebo" else 0)


@pytest.mark.parametrize("name", ["adaptive", "social"])
def test_a_shipped_config_trains_in_gazebo(launch, tmp_path, name):
    running = launch(config=name, steps=120, out=tmp_path / "run")
    assert running.wait_for_exit() == 0, running.output
    assert Policy.load(tmp_path / "run").description["algorithm"] == name


def test_gazebo_lidars_detect_pedestrians(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from gazebo_stack import launch_paused_training

    settings = {"world": "simple", "people": {"count": 6}, "simulation": {"drivetrain": {"delay": 0.4}}}
    expected, seen = simulated_env(RunConfig(**settings)), 0
    with launch_paused_training(settings) as (_, env, *_):
        for seed in range(2):
            assert env.reset(seed=seed)[1]["people"] == pytest.approx(expected.reset(seed=seed)[1]["people"], abs=1e-5)
            for step in range(15):
                observation, *_, info = env.step((0.0, 0.3))
                assert (observation["velocity"][1] > 0.03) == (step >= 2)
                points = info["pose"].to_outer(observation["points"])
                unmapped_points = points[expected.episode.world.get_clearance(points) > 0.3]
                to_people = np.linalg.norm(unmapped_points[:, None] - info["people"][:, :2], axis=2).min(axis=1)
                assert (abs(to_people - 0.25) > 0.07).sum() <= 0.05 * len(
                    unmapped_points
                ) + 3  # a beam may graze an edge
                seen += len(unmapped_points)
    assert seen > 500
