"""`coach_ppo`, and its policy file."""

import math

import numpy as np
import onnx
import pytest
import torch
from support import make_short_config, read_results, resume_training, run_training

from husky_coach_core import LocalPlanner, Policy
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.planner_rollout import run_random_episodes
from husky_coach_core.evaluation.rollout import run_policy_episodes
from husky_coach_core.learners.coach_ppo.corrections import Corrections, compute_correction_loss, select_samples
from husky_coach_core.learners.coach_ppo.rollout_storage import Decision, Proposal, RolloutStorage
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.training.export import read_network_weights, seal_policy
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.trainer import Trainer

SMALL_LEARNER = {"num_envs": 4, "scenes": {"robots_per_world": 2, "world_steps": 10}, "corrections": {"steps": 80}}


def make_small_config(**settings):
    return make_short_config(**{"algorithm": "coach_ppo", "learner": SMALL_LEARNER} | settings)


@pytest.fixture(scope="module")
def corrected_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("runs") / "corrected"
    learner = {"num_envs": 16, "corrections": {"replay_ratio": 6}}
    validation = {"every": 2000, "episodes": 1}
    run_training(make_small_config(steps=1600, learner=learner, validation=validation), directory)
    return directory


@pytest.mark.parametrize(
    ("signs", "expected"),
    [((1, 0), [0, 1, 0, 0]), ((0, -1), [0, 0, 0, 1]), ((1, math.nan), [0, 1, 1, 0]), ((-1, 0), [0, 0, 0, 0])],
)
def test_signs_name_a_set_of_samples(signs, expected):
    commands = np.array([[(0.5, 0), (1, 0), (1, 0.5), (0.5, -0.5)]])
    corrections = Corrections({"commands": commands}, commands[:, 0], np.array([signs]), np.ones(1))
    assert select_samples(corrections, 0.04)[0].tolist() == expected


def test_the_loss_is_that_of_the_named_sets_probability():
    scores, is_named = torch.tensor([[0.1, 0.2, 0.3, 0.4]]).log(), torch.tensor([[True, False, False, True]])
    assert compute_correction_loss(scores, is_named, torch.ones(1)).item() == pytest.approx(-math.log(0.5))


def test_advantages_bootstrap_a_truncation_and_skip_the_reset():
    rollout, decision = RolloutStorage(), Decision(*torch.zeros(4, 1))
    for reward, terminated, truncated in ((1, 0, 0), (2, 0, 1), (0, 0, 0), (4, 1, 0)):
        rollout.add_step(decision, np.array([reward]), np.ones(1, bool), *np.array([[terminated], [truncated]], bool))
    values = torch.tensor([[0.0], [0.0], [10.0], [0.0], [99.0]])
    _, advantages, _ = rollout.compute_advantages(values, multiplier=1.0, gamma=0.5, gae_lambda=1.0)
    assert advantages.tolist() == [0 + 0.5 * 6, 1 + 0.5 * 10, 3]


@pytest.mark.parametrize("robot", [{}, {"length": 0.5, "width": 0.4, "max_speed": 1.5, "control_rate": 10}])
def test_corrections_alone_teach_driving_for_any_robot(corrected_run, robot):
    results = run_random_episodes(TaskConfig(robot=robot), Policy.load(corrected_run), 3)
    assert [result.outcome for result in results] == [Outcome.SUCCESS] * 3


def test_act_drives_a_scorer_from_points(corrected_run):
    results = run_policy_episodes(simulated_env(TaskConfig()), Policy.load(corrected_run), [None] * 3)
    assert [result.outcome for result in results] == [Outcome.SUCCESS] * 3


@pytest.mark.parametrize("samples", [None, "text", [[0, 0]], [[1, 0], [0, 0]], [[0, 0], [2, 0]], [[0, 0], [1, 0]]])
def test_invalid_samples_are_refused(corrected_run, samples):
    model = seal_policy(
        onnx.load(corrected_run / "policy.onnx"), make_small_config(), 1, format_version=2, samples=samples
    )
    with pytest.raises(InputError, match=r"'samples' is missing or invalid|graph failed"):
        LocalPlanner.load(Policy(model))


@pytest.mark.parametrize("stop_step", [40, 120])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, stop_step):
    config = make_small_config(learner=SMALL_LEARNER | {"budget": 0.01})
    assert run_training(config, tmp_path / "unbroken").learner.multiplier > 0
    trainer = Trainer(config)
    with RunFolder.create(tmp_path / "resumed", config) as run:
        assert not trainer.train(run, lambda progress: progress.step >= stop_step and trainer.stop())
    resume_training(tmp_path / "resumed")
    assert read_results(tmp_path / "resumed") == read_results(tmp_path / "unbroken")


def test_fine_tuning_starts_from_the_file_and_uses_rewards_only(corrected_run, tmp_path):
    learner, robot = SMALL_LEARNER | {"corrections": {}}, {"width": 0.4}
    config = make_small_config(start_from=str(corrected_run), world="simple", steps=40, learner=learner, robot=robot)
    (row,) = run_training(config, tmp_path).metrics.rows
    before, after = (read_network_weights((run / "policy.onnx").read_bytes()) for run in (corrected_run, tmp_path))
    assert 0 < max((before[name] - after[name]).abs().max() for name in before) < 0.02
    assert "learner/correction_loss" not in row


@pytest.mark.parametrize(("teacher", "reward"), [("simulated-human", "progress"), ("expert", "travel-time")])
def test_a_single_robot_learns_from_a_teacher_and_then_from_rewards(tmp_path, teacher, reward):
    config = make_small_config(teacher=teacher, reward=reward, world="simple", people={"count": 1, "fraction": 1})
    rows = run_training(config, tmp_path, env=simulated_env(config)).metrics.rows
    assert rows[0]["training/corrected"] > 0
    assert rows[-1]["learner/entropy"] > 0
    assert rows[-1]["reward/time"] < 0


def test_a_different_network_is_refused(corrected_run):
    with pytest.raises(InputError, match="does not fit"):
        Trainer(make_small_config(start_from=str(corrected_run), learner={"network": {"hidden_sizes": [8]}}))


def test_a_decision_leaves_out_the_samples_that_the_guard_refused():
    features, scores = torch.arange(4.0).reshape(1, 4, 1), torch.tensor([[0.4, 0.3, 0.2, 0.1]]).log()
    decision = Proposal(features, scores, np.array([[0, 2, 1, 3]], np.float32)).make_decision(np.array([2]), 4)
    assert decision.candidates.flatten().tolist() == [2, 1, 3, 0]
    assert decision.log_probability.exp().item() == pytest.approx(0.2 / 0.6)


def test_the_three_presets_train_one_policy_that_infers_its_drivetrain(tmp_path):
    config = make_short_config(file=["safe", "adaptive", "social"], algorithm=None, learner=SMALL_LEARNER)
    rows = run_training(config, tmp_path).metrics.rows
    assert (config.algorithm, config.learner["budget"], config.people.count) == ("coach_ppo", 0.06, (1, 6))
    assert {"learner/multiplier", "reward/norm"} <= rows[-1].keys()
    assert LocalPlanner.load(tmp_path).compensator
