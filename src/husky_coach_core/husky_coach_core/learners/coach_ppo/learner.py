"""The learner of `coach_ppo`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from husky_coach_core.common.errors import DivergedError
from husky_coach_core.config import RunConfig
from husky_coach_core.learners.algorithm import Algorithm
from husky_coach_core.learners.base import Losses
from husky_coach_core.learners.coach_ppo.corrections import (
    Corrections,
    SampleSetBuffer,
    compute_correction_loss,
)
from husky_coach_core.learners.coach_ppo.rollout_storage import Decision, Proposal, RolloutStorage
from husky_coach_core.learners.coach_ppo.scorer import TrajectoryScorer
from husky_coach_core.learners.coach_ppo.settings import CoachPpoSettings
from husky_coach_core.learners.models.mlp import build_mlp
from husky_coach_core.planning.features import FEATURE_COUNT
from husky_coach_core.task.travel_reward import TRAVEL_TIME
from husky_coach_core.task.vector_env import Arrays

CRITIC_SIZES = (64, 64)
FINE_TUNING_RATE, FINE_TUNING_WARMUP = 0.03, 500  # of the learning rate, and the corrections until it applies in full
MAX_GRADIENT_NORM = 1.0
VALUE_LOSS_BETA = 2.0  # seconds of error beyond which the critic's loss is linear
DEFAULT_CORRECTION_STEPS, SINGLE_ROBOT_STEPS = 8000, 60_000


class CoachPpo(Algorithm):
    """`training.vector_loop` calls its methods."""

    Settings = CoachPpoSettings
    defaults = {  # noqa: RUF012 (a ClassVar of Algorithm)
        "world": "mixed",
        "reward": TRAVEL_TIME,
        "teacher": "expert",
        "steps": 500_000,
        "episodes": {"routes": "passable"},
        "people": {"count": (2, 6), "fraction": 0.5, "min_area": 25.0, "legs": True, "stubborn": 0.7},
        "validation": {"episodes": 10},
    }
    loop_name = "vector"

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.settings = settings = CoachPpoSettings(**config.learner)
        self.device, self.rng = torch.device(config.device), np.random.default_rng(config.seed)
        self.scorer = TrajectoryScorer(settings.network.hidden_sizes).to(self.device)
        self.critic = build_mlp(FEATURE_COUNT, CRITIC_SIZES, 1).to(self.device)
        self.multiplier = 0.0
        self._corrections = SampleSetBuffer(settings.corrections.buffer_size, self.device)
        self._correction_optimiser = torch.optim.Adam(self.scorer.parameters(), fused=True)
        self._reward_optimiser = torch.optim.Adam([*self.scorer.parameters(), *self.critic.parameters()], fused=True)

    @classmethod
    def get_defaults(cls, overrides: Mapping[str, Any]) -> Mapping[str, Any]:
        """Tight worlds leave no choice but to be near, and another reward is learnt by one robot, which is slow."""
        defaults = dict(cls.defaults)
        if (overrides.get("learner") or {}).get("budget") is not None:
            defaults["world"] = "generated"
        if overrides.get("reward", TRAVEL_TIME) != TRAVEL_TIME:
            defaults["steps"] = SINGLE_ROBOT_STEPS
        return defaults

    def get_correction_steps(self, *, has_expert: bool) -> int:
        """The length of the first phase. By default, a trained policy is not pulled back to the expert."""
        steps = self.settings.corrections.steps
        if steps is None:
            steps = 0 if has_expert and self.config.start_from else DEFAULT_CORRECTION_STEPS
        return min(steps, self.config.steps)

    @torch.no_grad()
    def act(self, observations: Arrays) -> Proposal:
        """Orders the samples at random, as if by drawing them one by one with the probabilities of their scores."""
        features = torch.from_numpy(observations["features"]).to(self.device)
        scores = self.scorer(features)
        if not scores.isfinite().all():
            raise DivergedError("a score is not finite")
        gumbel_noise = -np.log(self.rng.standard_exponential(scores.shape, np.float32) + 1e-20)
        return Proposal(features, scores, -scores.cpu().numpy() - gumbel_noise)

    def add_corrections(self, corrections: Corrections) -> None:
        """Stores each step's features with the set of samples that its signs name."""
        self._corrections.add_corrections(corrections, self.settings.corrections.tolerance)

    def learn_corrections(self, step_count: int, remaining: float) -> Losses:
        """Takes the gradient steps of `step_count` environment steps. `remaining` is the phase's fraction left."""
        settings, losses = self.settings.corrections, {}
        rate = settings.learning_rate * min(0.1 + 2 * remaining, 1)
        if self.config.start_from:  # a few corrections, some of them wrong, must not undo a trained policy
            rate *= FINE_TUNING_RATE * min(len(self._corrections) / FINE_TUNING_WARMUP, 1)
        _set_learning_rate(self._correction_optimiser, rate)
        update_count = max(int(step_count * settings.replay_ratio / settings.batch_size + self.rng.random()), 1)
        for _ in range(update_count if self._corrections else 0):
            features, is_named, weights = self._corrections.sample(settings.batch_size, self.rng)
            loss = compute_correction_loss(self.scorer(features), is_named, weights)
            self._correction_optimiser.zero_grad()
            loss.backward()
            self._correction_optimiser.step()
            losses = {"correction_loss": loss.item()}
        return losses

    def learn_rewards(self, rollout: RolloutStorage, last_observations: Arrays, remaining: float) -> Losses:
        """Runs PPO's epochs over `rollout`, and then a step of the constraint's multiplier."""
        settings, ppo, batch_metrics = self.settings, self.settings.ppo, []
        with torch.no_grad():
            values = self.critic(rollout.get_states(self.act(last_observations)))[..., 0]
        decisions, advantages, returns = rollout.compute_advantages(values, self.multiplier, ppo.gamma, ppo.gae_lambda)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        _set_learning_rate(self._reward_optimiser, ppo.learning_rate * remaining)
        for _ in range(ppo.epochs):
            for rows in torch.from_numpy(self.rng.permutation(len(returns))).to(self.device).split(ppo.batch_size):
                batch_metrics.append(
                    self._update(Decision(*(field[rows] for field in decisions)), advantages[rows], returns[rows])
                )
        losses = dict(
            zip(
                ("value_loss", "entropy", "kl_divergence"), torch.stack(batch_metrics).mean(dim=0).tolist(), strict=True
            )
        )
        if settings.budget is None:
            return losses
        ascent = settings.dual_rate * (rollout.get_mean_cost() / settings.budget - 1)
        self.multiplier = min(max(self.multiplier + ascent, 0.0), settings.max_multiplier)
        return losses | {"multiplier": self.multiplier}

    def state_dict(self, *, with_corrections: bool) -> dict[str, Any]:
        """All that resuming needs."""
        state = {name: part.state_dict() for name, part in self._get_stateful_parts().items()}
        corrections = self._corrections.state_dict() if with_corrections else None
        return state | {"corrections": corrections, "multiplier": self.multiplier, "rng": self.rng.bit_generator.state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores what `state_dict` returned."""
        for name, part in self._get_stateful_parts().items():
            part.load_state_dict(state[name])
        if state["corrections"]:
            self._corrections.load_state_dict(state["corrections"])
        self.multiplier, self.rng.bit_generator.state = state["multiplier"], state["rng"]

    def _get_stateful_parts(self) -> dict[str, Any]:
        optimisers = {"correction_optimiser": self._correction_optimiser, "reward_optimiser": self._reward_optimiser}
        return {"scorer": self.scorer, "critic": self.critic, **optimisers}

    def _update(self, decisions: Decision, advantages: Tensor, returns: Tensor) -> Tensor:
        """One gradient step. Returns the value loss, the entropy and the divergence from the policy that acted."""
        ppo, log_probabilities = (
            self.settings.ppo,
            (self.scorer(decisions.candidates) + decisions.mask).log_softmax(dim=1),
        )
        log_ratio = log_probabilities[:, 0] - decisions.log_probability
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)
        policy_loss = -torch.minimum(ratio * advantages, clipped_ratio * advantages).mean()
        value_loss = smooth_l1_loss(self.critic(decisions.state)[:, 0], returns, beta=VALUE_LOSS_BETA)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(dim=1).mean()
        self._reward_optimiser.zero_grad()
        (policy_loss + value_loss - ppo.entropy_weight * entropy).backward()
        torch.nn.utils.clip_grad_norm_(self.scorer.parameters(), MAX_GRADIENT_NORM)
        self._reward_optimiser.step()
        return torch.stack([value_loss, entropy, (ratio - 1 - log_ratio).mean()]).detach()


def _set_learning_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate
