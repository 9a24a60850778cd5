"""`safe`: primal-dual learning of the highest return that keeps the fraction of near steps within a budget."""

from dataclasses import replace

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from husky_coach_core.config import RunConfig
from husky_coach_core.learners.base import Losses, Transition
from husky_coach_core.learners.coached import Coached
from husky_coach_core.learners.limits import StepIndex
from husky_coach_core.learners.losses.constraint import compute_constraint_loss, compute_cost_critic_loss
from husky_coach_core.learners.models.compass import CompassSettings
from husky_coach_core.learners.optimising import Descent, make_target_network, soft_update
from husky_coach_core.learners.storage.correction_buffer import CorrectionBatch
from husky_coach_core.learners.storage.replay_buffer import ReplayBuffer


class Safe(Coached):
    """`Coached` with a cost critic, whose prediction a Lagrange multiplier adds to the actor's loss."""

    class Settings(Coached.Settings):
        network: CompassSettings = CompassSettings(steers_by_nearness=True)  # keeping a distance needs that input
        budget: float = Field(default=0.06, gt=0, le=1)  # the fraction of steps within `episodes.near_distance`
        dual_rate: PositiveFloat = 1.5e-4  # the multiplier's increase in a step at twice the budget
        dual_warmup: StepIndex = 3000  # steps; until then the cost is high because the policy is untrained
        max_multiplier: PositiveFloat = 10.0

    settings: Settings

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.cost_critic = self.make_critic().to(self.device)
        self.target_cost_critic = make_target_network(self.cost_critic)
        self.cost_optimizer = Descent(self.cost_critic, self.settings.learning_rate)
        self.cost_buffer = ReplayBuffer(self.settings.buffer_size, self.encoder.size, self.device)
        self.multiplier = 0.0

    def record(self, transition: Transition) -> None:
        """Also store the step's cost, and take a dual ascent step on the multiplier."""
        super().record(transition)
        settings, near = self.settings, transition.costs["near"]
        # A collision has the maximum discounted cost, so that ending the episode never lowers it.
        cost = max(near * (1 - settings.gamma), transition.costs["collision"])
        self.cost_buffer.add(replace(transition, reward=cost))
        if transition.step >= settings.dual_warmup:
            ascent = settings.dual_rate * (near / settings.budget - 1)
            self.multiplier = min(max(self.multiplier + ascent, 0.0), settings.max_multiplier)

    def _update_critics(self) -> Losses:
        batch = self._sample_transitions(self.cost_buffer)
        with torch.no_grad():
            next_logits = self.target_cost_critic(batch.next_features, self.ema_actor(batch.next_features))
            target = batch.reward + batch.discount * next_logits.sigmoid().mean(dim=1)
        logits = self.cost_critic(batch.features, batch.action)
        loss = self.cost_optimizer.minimise(compute_cost_critic_loss(logits, target))
        soft_update(self.target_cost_critic, self.cost_critic, self.settings.target_smoothing)
        metrics = {"cost_critic_loss": loss, "expected_cost": float(target.mean()), "multiplier": self.multiplier}
        return super()._update_critics() | metrics

    def _compute_action_loss(self, batch: CorrectionBatch, action: Tensor) -> Tensor:
        constraint_loss = compute_constraint_loss(self.target_cost_critic(batch.features, action), batch.features)
        return super()._compute_action_loss(batch, action) + self.multiplier * constraint_loss
