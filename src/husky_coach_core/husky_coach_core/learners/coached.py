"""`coached`: an end-to-end policy, fitted to the bounds that corrections imply and refined within them by critics."""

from collections.abc import Mapping

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import Fraction, RunConfig, Section
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.learners.base import Learner, Losses, Transition
from husky_coach_core.learners.exploration import (
    ActionPerturbation,
    NoiseSettings,
    OrnsteinUhlenbeckNoise,
    PerturbationSettings,
)
from husky_coach_core.learners.limits import BatchSize, BufferSize, StepCount, StepIndex
from husky_coach_core.learners.losses.corrections import compute_bound_loss, compute_overspeed_loss
from husky_coach_core.learners.models.compass import ActionMixture, CompassActor, CompassSettings, TwinCritic
from husky_coach_core.learners.optimising import Descent, make_target_network, soft_update
from husky_coach_core.learners.storage.correction_buffer import CorrectionBatch, CorrectionBuffer
from husky_coach_core.learners.storage.replay_buffer import ReplayBuffer, TransitionBatch
from husky_coach_core.policy.graph import Array
from husky_coach_core.teachers.base import Correction

MIN_CORRECTIONS = 4  # by weight, before the first update
MIN_PENDING_UPDATES = 4  # updates run in groups, which keeps the processor's caches warm
STEP_COST = 0.15  # the time of a simulated step, relative to that of an update
PRETRAINED_WEIGHT = 5000  # the number of corrections that a starting policy counts as


class Coached(Learner):
    """Subclasses may override `make_encoder`, `make_actor` and `make_critic`. docs/algorithms.md has the equations."""

    class Settings(Section):
        network: CompassSettings = CompassSettings()
        learning_rate: PositiveFloat = 3e-3
        weight_decay: NonNegativeFloat = 0.02
        batch_size: BatchSize = 96
        buffer_size: BufferSize = 400_000
        eager_steps: StepCount = 3000  # each of these gets one update; the rate then falls as 1 / step
        min_updates_per_step: float = Field(default=0.25, gt=0, le=1000)
        averaging: Fraction = 0.003  # the policy is an exponential moving average (EMA) of the actor, at this rate
        straying: PerturbationSettings = PerturbationSettings()
        noise: NoiseSettings = NoiseSettings(sigma=0, theta=0.7, hold=1)
        critic_weight: NonNegativeFloat = 0.1
        critic_warmup: StepIndex = 1000  # steps before the actor's loss includes the Q-value and overspeed
        caution: NonNegativeFloat = 2.0  # the weight of the overspeed loss
        gamma: Fraction = 0.9
        return_steps: StepCount = 3
        target_smoothing: Fraction = 0.04

    encoder: CompassEncoder
    mirroring = True  # whether half of the batches have left and right swapped

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.settings = settings = self.Settings(**config.learner)
        self.encoder = self.make_encoder()
        self.actor, self.critic = self.make_actor().to(self.device), self.make_critic().to(self.device)
        self.ema_actor, self.target_critic = make_target_network(self.actor), make_target_network(self.critic)
        self.actor_optimizer = Descent(self.actor, settings.learning_rate, settings.weight_decay)
        self.critic_optimizer = Descent(self.critic, settings.learning_rate)
        self.correction_buffer = CorrectionBuffer(settings.buffer_size, self.encoder.size, self.device)
        self.replay_buffer = ReplayBuffer(settings.buffer_size, self.encoder.size, self.device)
        self.noise = OrnsteinUhlenbeckNoise(settings.noise, self.rng)
        self.perturbation = ActionPerturbation(settings.straying, self.rng)
        self.actor_update_count, self.pending_updates, self.pretrained_weight = 0, 0.0, 0

    def make_encoder(self) -> CompassEncoder:
        """Return the encoder from observations to features."""
        return CompassEncoder(self.config.robot)

    def make_actor(self) -> nn.Module:
        """Return a CompassActor, or any module from a batch of features to a batch of actions."""
        return CompassActor(self.settings.network)

    def make_critic(self) -> TwinCritic:
        """Return a new pair of Q-functions."""
        return TwinCritic(self.encoder.size)

    def check_networks(self) -> None:
        """Also raise InputError if a subclass has replaced the actor that the optimizer updates."""
        super().check_networks()
        if not self.actor_optimizer.optimises(self.actor):
            raise InputError(
                f"learner '{self.config.algorithm}' replaces self.actor too late: override make_actor instead"
            )

    @property
    def policy(self) -> nn.Module:
        """The moving average of the actor."""
        return self.ema_actor

    def start_from(self, weights: Mapping[str, Tensor]) -> None:
        """Load `weights` into the actor and its average, and start with a low learning rate."""
        super().start_from(weights)
        self.ema_actor.load_state_dict(weights)
        self.pretrained_weight = PRETRAINED_WEIGHT

    def act(self, features: Array, step: int) -> Array:
        """Return the actor's action plus exploration."""
        return super().act(features, step) + self._sample_exploration(features, step)

    def record(self, transition: Transition) -> None:
        """Store `transition` for the critics."""
        self.replay_buffer.add(transition)

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction` as bounds for the actor."""
        self.correction_buffer.add(about, correction)

    def update(self, step: int) -> Losses:
        """Run the updates that are due. The critics are updated half as often as the actor."""
        if self.correction_buffer.total_weight < MIN_CORRECTIONS:
            return {}
        self.pending_updates += self._get_updates_per_step(step)
        if self.pending_updates < MIN_PENDING_UPDATES:
            return {}
        losses: Losses = {}
        while self.pending_updates >= 1:
            self.pending_updates -= 1
            self.actor_update_count += 1
            if self.actor_update_count % 2:
                losses |= self._update_critics()
            losses["actor_loss"] = self._update_actor(step)
        return losses

    def effort(self, step: int) -> float:
        """Return the time that `step` takes, relative to that of an update."""
        return STEP_COST + self._get_updates_per_step(step)

    def _update_critics(self) -> Losses:
        if not self.settings.critic_weight:
            return {}
        batch = self._sample_transitions(self.replay_buffer)
        with torch.no_grad():
            next_q_value = self.target_critic(batch.next_features, self.ema_actor(batch.next_features)).amin(dim=1)
            target = batch.reward + batch.discount * next_q_value
        td_error = self.critic(batch.features, batch.action) - target[:, None]
        loss = self.critic_optimizer.minimise(td_error.square().mean())
        soft_update(self.target_critic, self.critic, self.settings.target_smoothing)
        return {"critic_loss": loss}

    def _update_actor(self, step: int) -> float:
        batch = self._sample_corrections()
        mixture = self._compute_mixture(batch.features)
        loss = compute_bound_loss(batch, mixture)
        # To save time, half of the updates include the action loss, at twice the weight.
        if step >= self.settings.critic_warmup and self.actor_update_count % 4 < 2:
            # Its horizon is too short to choose a direction, so it has no gradient to the logits.
            action = self._select_action(batch.features, mixture._replace(logits=mixture.logits.detach()))
            loss = loss + 2 * self._compute_action_loss(batch, action)

        self.actor_optimizer.set_learning_rate(self._get_learning_rate(step))
        loss_value = self.actor_optimizer.minimise(loss)
        soft_update(self.ema_actor, self.actor, max(self.settings.averaging, 10 / (10 + self.actor_update_count)))
        return loss_value

    def _compute_action_loss(self, batch: CorrectionBatch, action: Tensor) -> Tensor:
        """The terms of the actor's loss that depend on the selected action."""
        loss = self.settings.caution * compute_overspeed_loss(batch, action)
        if weight := self.settings.critic_weight:
            loss = loss - weight / self.correction_buffer.mean_weight * self._compute_q_value(batch.features, action)
        return loss

    def _compute_q_value(self, features: Tensor, action: Tensor) -> Tensor:
        q_value: Tensor = self.target_critic(features, action).mean()
        return q_value

    def _compute_mixture(self, features: Tensor) -> ActionMixture:
        if isinstance(self.actor, CompassActor):
            return self.actor.compute_mixture(features)
        return ActionMixture.from_action(self.actor(features))

    def _select_action(self, features: Tensor, mixture: ActionMixture) -> Tensor:
        if isinstance(self.actor, CompassActor):
            return self.actor.select_action(features, mixture)
        return mixture.actions[..., 0].T.clamp(-1, 1)

    def _sample_transitions(self, buffer: ReplayBuffer) -> TransitionBatch:
        settings = self.settings
        batch = buffer.sample(self.rng, settings.batch_size, settings.gamma, settings.return_steps)
        if self.mirroring and self.rng.random() < 0.5:
            batch.action[:, 1] *= -1
            features, next_features = map(self.encoder.mirror_features, (batch.features, batch.next_features))
            return batch._replace(features=features, next_features=next_features)
        return batch

    def _sample_corrections(self) -> CorrectionBatch:
        batch = self.correction_buffer.sample(self.rng, self.settings.batch_size)
        return batch.mirror(self.encoder) if self.mirroring and self.actor_update_count % 2 else batch

    def _sample_exploration(self, features: Array, step: int) -> Array:
        # In real time a person may be correcting the robot, and would take a perturbation for the policy's error.
        return self.noise.sample(step) + (0 if self.config.real_time else self.perturbation.sample(step))

    def _get_updates_per_step(self, step: int) -> float:
        return max(self.settings.min_updates_per_step, min(1.0, self.settings.eager_steps / (step + 1)))

    def _get_learning_rate(self, step: int) -> float:
        """The warm-up keeps a few corrections from undoing a starting policy. The decay spans the run's last half."""
        buffer = self.correction_buffer
        warmup = buffer.total_weight / (buffer.total_weight + self.pretrained_weight)
        decay = min(1.0, 0.05 + 2 * (1 - step / self.config.steps))
        return self.settings.learning_rate * buffer.mean_weight * warmup**2 * decay
