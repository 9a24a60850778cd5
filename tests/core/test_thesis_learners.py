"""The updates, on networks so small that the numbers can be worked out by hand."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from husky_coach_core.learners.base import Transition, load_learner_class
from husky_coach_core.learners.exploration import NoiseSettings, OrnsteinUhlenbeckNoise
from husky_coach_core.learners.models.point_cloud import PointActor, PointNet, PointSettings
from husky_coach_core.learners.optimising import Descent, make_target_network
from husky_coach_core.learners.storage.replay_buffer import TransitionBatch
from husky_coach_core.teachers.base import Correction
from husky_coach_core.training.settings import make_config

FEATURES = np.zeros(64, np.float32)


class ConstantActor(nn.Module):
    def __init__(self, *action):
        super().__init__()
        self.action = nn.Parameter(torch.tensor(action))

    def forward(self, features):
        return self.action.expand(len(features), 2)


class LinearCritic(nn.Module):
    def __init__(self, *slope):
        super().__init__()
        self.slope = nn.Parameter(torch.tensor(slope))

    def forward(self, features, action):
        return action @ self.slope


def make_learner(algorithm, **settings):
    return load_learner_class(algorithm)(make_config(algorithm=algorithm, learner=settings))


def make_transition(step=0, action=(0.5, 0.0)):
    return Transition(step, FEATURES, np.float32(action), 1.0, FEATURES, False, False, {}, {})


def run_step(learner, step, signs=(1, 1)):
    learner.record(make_transition(step))
    if learner.listens(step):
        learner.record_correction(make_transition(step), Correction(step, signs))
    return learner.update(step)


@pytest.mark.parametrize("weight", [1.0, 0.5])
def test_a_ddpg_update(weight):
    updater = make_learner("ddpg").ddpg
    updater.actor, updater.critic = ConstantActor(0.5, -0.5), LinearCritic(2.0, -1.0)
    updater.target_actor, updater.target_critic = (
        make_target_network(ConstantActor(1.0, 1.0)),
        make_target_network(LinearCritic(3.0, 7.0)),
    )
    updater.actor_optimizer, updater.critic_optimizer = Descent(updater.actor, 1e-4), Descent(updater.critic, 1e-3)
    states = torch.zeros(2, 64)
    losses = updater.update_on_batch(
        TransitionBatch(states, torch.eye(2), torch.tensor([1.0, -200]), torch.tensor([0.99, 0]), states), weight
    )
    # Targets: 1 + 0.99 * 10, and -200. Estimates: 2 and -1. Adam's first step is its learning rate, downhill.
    assert losses["critic_loss"] == pytest.approx((8.9**2 + 199**2) / 2)
    assert updater.critic.slope.tolist() == pytest.approx([2.001, -1.001])
    assert losses["actor_loss"] == pytest.approx(-weight * (0.5 * 2.001 + 0.5 * 1.001))
    assert updater.actor.action.tolist() == pytest.approx([0.5001, -0.5001])
    assert updater.target_critic.slope.tolist() == pytest.approx([0.999 * 3 + 0.002001, 0.999 * 7 - 0.001001])
    assert updater.target_actor.action.tolist() == pytest.approx([0.999 + 0.0005001, 0.999 - 0.0005001])


@pytest.mark.parametrize(
    ("algorithm", "label", "loss", "rate"),
    [("dcoach", [1, -0.25], 0.8**2 + 0.35**2, 2.5e-4), ("hybrid", [1, -0.15], 0.5 * (0.8**2 + 0.25**2), 2e-4)],
)
def test_a_coach_update(algorithm, label, loss, rate):
    learner = make_learner(algorithm)
    updater = learner.coach
    updater.actor = ConstantActor(0.2, 0.1)
    updater.optimizer = Descent(updater.actor, updater.settings.learning_rate)
    losses = run_step(learner, 1, signs=(1, -1))
    assert updater.labels.columns["label"][0] == pytest.approx(label)  # 0.5 + 1.0 is clipped
    assert losses["coach_loss"] == pytest.approx(loss)
    assert updater.actor.action.tolist() == pytest.approx([0.2 + rate, 0.1 - rate])


def test_coach_fits_the_new_pair_then_a_batch_then_another_at_each_interval():
    learner, sizes = make_learner("hybrid"), []
    learner.coach.fit = lambda rows, weight: sizes.append(len(rows)) or 0.0

    def get_batch_sizes(step, signs):
        sizes.clear()
        run_step(learner, step, signs)
        return list(sizes)

    assert [get_batch_sizes(step, (1, 0)) for step in range(1, 16)] == [[1]] * 15
    assert get_batch_sizes(16, (0, 1)) == [1, 128, 128]
    assert get_batch_sizes(17, (0, 1)) == [1, 128]
    assert get_batch_sizes(18, (0, 0)) == []
    assert get_batch_sizes(24, (0, 0)) == [128]


def test_hybrid_schedules():
    learner = make_learner("hybrid")
    assert [learner.get_alpha(step) for step in (0, 20_000, 51_000, 99_000)] == pytest.approx([0.5, 0.5, 0.275, 0.05])
    assert [learner.listens(step) for step in (81_999, 82_000)] == [True, False]
    assert [learner.get_noise_scale(step) for step in (82_000, 126_000, 170_000)] == pytest.approx([0.3, 0.15, 0])


def test_hybrid_weights_ddpg_by_one_minus_alpha():
    learner = make_learner("hybrid")
    learner.ddpg.update = lambda actor_weight: {"weight": actor_weight}
    assert run_step(learner, 51_000)["weight"] == pytest.approx(0.725)


def test_sequential_hands_the_coached_actor_to_ddpg():
    learner = make_learner("sequential", coached_steps=5, ddpg={"batch_size": 4})
    assert [set(run_step(learner, step)) for step in range(5)] == [{"coach_loss"}] * 5
    assert learner.act(FEATURES, 4) == pytest.approx(learner.actor(torch.zeros(1, 64))[0].tolist())
    assert run_step(learner, 5) == {}
    torch.testing.assert_close(learner.ddpg.target_actor.state_dict(), learner.actor.state_dict())
    assert [set(run_step(learner, step)) for step in range(6, 9)][-1] == {"actor_loss", "critic_loss"}


def test_noise_is_resampled_every_second_step():
    noise, rng = OrnsteinUhlenbeckNoise(NoiseSettings(), np.random.default_rng(0)), np.random.default_rng(0)
    first, second = 0.3 * rng.standard_normal((2, 2), np.float32)
    expected = [first, first, 0.85 * first + second, 0.85 * first + second]
    assert np.array([noise.sample(step) for step in range(4)]) == pytest.approx(np.array(expected))


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_point_net_has_the_outputs_and_gradients_of_a_plain_maximum(seed, batch_size):
    torch.manual_seed(seed)
    network, points = PointNet(5, 7), torch.randn(batch_size, 30, 2)
    actual, expected = network(points), nn.Sequential(*network)(points).amax(dim=1)
    with torch.no_grad():
        torch.testing.assert_close((actual, network(points)), (expected, expected))
    parameters, output_gradient = list(network.parameters()), torch.randn_like(expected)
    gradients = (torch.autograd.grad(output, parameters, output_gradient) for output in (actual, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_descent_counts_each_step_once_after_loading_a_shared_step_tensor():
    network = nn.Linear(3, 2)
    step, descent = torch.tensor(5.0), Descent(network, 0.1)
    moments = [dict.fromkeys(("exp_avg", "exp_avg_sq"), parameter.detach().abs()) for parameter in network.parameters()]
    state = {index: saved | {"step": step} for index, saved in enumerate(moments)}
    descent.load_state_dict({"state": state, "param_groups": [{"lr": 0.2}]})
    descent.minimise(network(torch.ones(3)).sum())
    assert [saved["step"] for saved in descent.state_dict()["state"].values()] == [6, 6]
    assert descent.state_dict()["param_groups"][0]["lr"] == 0.2
    with pytest.raises(ValueError, match="parameter 0 has shape"):
        Descent(nn.Linear(4, 2), 0.1).load_state_dict(descent.state_dict())


def test_descent_takes_the_steps_of_torchs_adamw():
    network = nn.Linear(3, 2)
    reference, inputs = make_target_network(network).requires_grad_(), torch.randn(5, 3)
    descent, adam = Descent(network, 0.1, 0.2), torch.optim.AdamW(reference.parameters(), 0.1, weight_decay=0.2)
    for _ in range(5):
        descent.minimise(network(inputs).square().sum())
        adam.zero_grad()
        reference(inputs).square().sum().backward()
        adam.step()
    torch.testing.assert_close(network.state_dict(), reference.state_dict())


def test_the_point_network_ignores_the_order_of_points():
    actor, cloud, rest = PointActor(PointSettings()), torch.randn(30, 2), torch.randn(4)
    first, second = (actor(torch.cat([points.flatten(), rest])[None]) for points in (cloud, cloud.flip(0)))
    torch.testing.assert_close(first, second)


@pytest.mark.parametrize(
    ("algorithm", "steps"), [("ddpg", 400_000), ("dcoach", 80_000), ("sequential", 200_000), ("hybrid", 170_000)]
)
def test_each_brings_the_thesis_defaults(algorithm, steps):
    config = make_config(algorithm=algorithm)
    assert (config.steps, config.world, config.teacher, config.reward) == (steps, "simple", "plan", "thesis")


@pytest.mark.parametrize(
    "algorithm", ["ddpg", "dcoach", *(pytest.param(name, marks=pytest.mark.slow) for name in ("sequential", "hybrid"))]
)
def test_each_learns_to_turn_towards_the_goal(algorithm):
    """One-step episodes, in which both the reward and the teacher want w to be the goal's y."""
    torch.manual_seed(0)
    quick = {"ddpg": {"batch_size": 32, "actor_learning_rate": 3e-4}, "coach": {"batch_size": 32}, "coached_steps": 200}
    fields = load_learner_class(algorithm).Settings.model_fields
    learner, rng = (
        make_learner(algorithm, **{key: quick[key] for key in quick if key in fields}),
        np.random.default_rng(0),
    )

    def make_features(side):
        return np.concatenate([np.zeros(61), [side], np.zeros(2)], dtype=np.float32)

    for step in range(700):
        side = rng.uniform(-0.8, 0.8)
        action = learner.act(make_features(side), step).clip(-1, 1)
        about = Transition(step, make_features(side), action, -abs(side - action[1]), FEATURES, True, False, {}, {})
        learner.record(about)
        if learner.listens(step):
            learner.record_correction(about, Correction(step, (0, int(np.sign(side - action[1])))))
        learner.update(step)
    turns = learner.policy(torch.tensor(np.array([make_features(-0.6), make_features(0.6)])))[:, 1]
    assert turns.tolist() == pytest.approx([-0.6, 0.6], abs=0.25)
