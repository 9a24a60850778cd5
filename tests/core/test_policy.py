import json
import math

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import HUSKY, NO_POINTS, make_short_config, run_python, run_training

from husky_coach_core import Policy
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RobotConfig
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.scores import Scores
from husky_coach_core.evaluation.setup import make_setup
from husky_coach_core.task.environment import simulated_env

CLOUDS = arrays(np.float32, st.tuples(st.integers(0, 60), st.just(2)), elements=st.floats(-40, 40, width=32))
PAIRS = st.tuples(st.floats(-1, 1), st.floats(-1, 1))
WALL = np.column_stack([np.full(50, 2.0), np.linspace(-3, 1, 50)])


@pytest.fixture(scope="module")
def policy(finished_run):
    return Policy.load(finished_run[0] / "policy.onnx")


def first_command(policy, points, goal=(4, 1), velocity=(0.3, 0)):
    policy.reset()
    return policy.act(points, goal, velocity)


@pytest.mark.parametrize("algorithm", ["coached", "dcoach"])
def test_the_file_matches_the_trained_network(tmp_path, algorithm):
    config = make_short_config(algorithm=algorithm, steps=40, robot={"max_speed": 0.7})
    learner, policy = run_training(config, tmp_path).learner, Policy.load(tmp_path)
    env = simulated_env(config, all_beams=True)
    observation, memory, command = env.reset(seed=0)[0], map(torch.zeros, learner.encoder.memory.values()), (0.0, 0.0)
    for _ in range(20):
        inputs = (observation["points"], observation["goal"], observation["velocity"], command)
        features, *memory = learner.encoder(*map(torch.tensor, inputs), *memory)
        expected = learner.policy(features[None])[0].clamp(-1, 1) * torch.tensor([0.7, 1])
        command = policy.act(**observation)
        assert command == pytest.approx(expected.tolist(), abs=1e-3)
        observation = env.step(command)[0]


@given(CLOUDS, PAIRS, PAIRS, st.randoms())
def test_the_command_is_within_limits_and_ignores_the_order_of_points(policy, cloud, goal, velocity, random):
    command = first_command(policy, cloud, goal, velocity)
    assert max(map(abs, command)) <= 1
    assert first_command(policy, cloud[random.sample(range(len(cloud)), len(cloud))], goal, velocity) == command


def test_what_is_no_obstacle_is_no_point(policy):
    junk = [[math.nan, 1], [math.inf, 0], [0, 0], [0.2, -0.1], [1e30, 1e30]]
    assert first_command(policy, np.vstack([WALL, junk])) == first_command(policy, WALL)
    assert first_command(policy, []) == first_command(policy, NO_POINTS) != first_command(policy, WALL)


@pytest.mark.parametrize(
    "bad",
    [
        {"goal": (math.nan, 0)},
        {"goal": (1, 2, 3)},
        {"velocity": (0, math.inf)},
        {"applied": (math.nan, 0)},
        {"points": np.ones((2, 5))},
    ],
)
def test_bad_arguments_raise_and_leave_the_memory_alone(policy, bad):
    expected = first_command(policy, WALL)
    policy.reset()
    with pytest.raises(ValueError, match=next(iter(bad))):
        policy.act(**{"points": WALL, "goal": (4, 1), "velocity": (0.3, 0)} | bad)
    assert policy.act(WALL, (4, 1), (0.3, 0)) == expected


def test_reset_clears_the_route(policy):
    fresh = first_command(policy, WALL)
    assert [policy.act(WALL, (4, 1), (0.3, 0)) for _ in range(40)][-1] != fresh
    assert first_command(policy, WALL) == fresh


def test_driving_imports_nothing_that_training_needs():
    code = "from husky_coach_core import Policy; import sys; Policy.load().act([], (1, 0), (0, 0)); print(*sys.modules)"
    assert not {"torch", "numba", "scipy", "pydantic", "onnx", "yaml", "google"} & set(run_python(code).split())


@pytest.mark.parametrize("modules", ["gymnasium, husky_coach_core", "husky_coach_core, gymnasium"])
def test_the_environment_is_registered_in_either_import_order(modules):
    assert "FeatureEnv" in run_python(f"import {modules}; print(gymnasium.spec('HuskyCoach-v0').entry_point)")


def test_the_file_holds_its_robot_and_refuses_another(policy):
    assert (RobotConfig(**policy.robot), policy.control_rate) == (HUSKY, 5)
    make_setup("shipped", {"robot": {"lidars": [{"name": "front", "beams": 360}]}})
    with pytest.raises(InputError, match=r"width 0\.67, not 0\.9"):
        make_setup("shipped", {"robot": {"width": 0.9}})


def test_a_damaged_or_newer_file_is_refused(finished_run):
    content = (finished_run[0] / "policy.onnx").read_bytes()
    for length in (0, 100, len(content) // 2, len(content) - 1):
        with pytest.raises(InputError, match="truncated"):
            Policy(content[:length])
    model = onnx.load_from_string(content)
    weights = model.graph.initializer[0].raw_data
    with pytest.raises(InputError, match="checksum"):
        Policy(content.replace(weights, weights[::-1]))
    onnx.helper.set_model_props(model, {"husky_coach": json.dumps({"format_version": 3})})
    with pytest.raises(InputError, match="newer release"):
        Policy(model.SerializeToString())


def test_the_shipped_policy_drives():
    evaluator = Evaluator(make_setup("shipped", bare=True), [None] * 40)
    assert Scores.from_results(evaluator.run_episodes()).success_rate >= 0.85
