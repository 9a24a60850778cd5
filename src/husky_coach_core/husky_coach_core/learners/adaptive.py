"""`adaptive`: PEARL inside `coached`. A soft actor and its critics are conditioned on a latent drivetrain variable."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from husky_coach_core.config import RunConfig
from husky_coach_core.features.compass import COMPASS_SIZE, CompassEncoder
from husky_coach_core.features.context import CONTEXT_LENGTH, ContextEncoder
from husky_coach_core.learners.base import Losses
from husky_coach_core.learners.coached import Coached
from husky_coach_core.learners.exploration import NoiseSettings
from husky_coach_core.learners.losses.context import compute_kl_divergence, compute_motion_loss
from husky_coach_core.learners.models.compass import CompassSettings, TwinCritic
from husky_coach_core.learners.models.context import (
    CONDITIONING_SIZE,
    LATENT_SIZE,
    STEP_INPUT_SIZE,
    AdaptiveActor,
    Context,
    GaussianHead,
    condition_features,
)
from husky_coach_core.learners.models.mlp import build_mlp
from husky_coach_core.learners.optimising import Descent, soft_update
from husky_coach_core.learners.storage.correction_buffer import CorrectionBatch
from husky_coach_core.policy.graph import Array

DECODED_STEP_COUNT = 16  # steps of each context whose motion is predicted
TEMPERATURE_RATE = 0.003


class Adaptive(Coached):
    """`Coached` with a context encoder, which is trained together with the critics."""

    class Settings(Coached.Settings):
        infers: bool = True  # false disables the context encoder
        network: CompassSettings = CompassSettings(steers_by_nearness=True)
        noise: NoiseSettings = NoiseSettings(sigma=0.15)  # the soft actor's target standard deviation

    defaults = {"teacher": "compensating"}  # noqa: RUF012
    settings: Settings
    actor: AdaptiveActor
    ema_actor: AdaptiveActor

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        settings = self.settings
        self.gaussian_head = GaussianHead().to(self.device)
        self.decoder = build_mlp(STEP_INPUT_SIZE + LATENT_SIZE, (48, 48), 2).to(self.device)
        actor_modules = nn.ModuleList([self.actor, self.gaussian_head])
        critic_modules = nn.ModuleList([self.critic, self.actor.inference, self.decoder])
        self.actor_optimizer = Descent(actor_modules, settings.learning_rate, settings.weight_decay)
        self.critic_optimizer = Descent(critic_modules, settings.learning_rate)
        self.log_temperature = math.log(0.01)

    def make_encoder(self) -> CompassEncoder:
        """Return an encoder that also keeps the recent commands and velocities."""
        return ContextEncoder(self.config.robot)

    def make_actor(self) -> AdaptiveActor:
        """Return an actor that contains the inference network."""
        return AdaptiveActor(self.settings.network, self.settings.infers)

    def make_critic(self) -> TwinCritic:
        """Return Q-functions of conditioned features."""
        return TwinCritic(COMPASS_SIZE + CONDITIONING_SIZE)

    def list_acting_networks(self) -> list[nn.Module]:
        """Return the actor, and the network of its standard deviation."""
        return [self.actor, self.gaussian_head]

    def _update_critics(self) -> Losses:
        batch = self._sample_transitions(self.replay_buffer)
        posterior = self.actor.infer_posterior(batch.features)
        latent = posterior.sample()
        with torch.no_grad():
            next_features = condition_features(batch.next_features, latent, posterior)
            next_action, entropy = self._sample_action(next_features, self.ema_actor.compute_action(next_features))
            next_q_value = self.target_critic(next_features, next_action).amin(dim=1)
            target = batch.reward + batch.discount * (next_q_value + math.exp(self.log_temperature) * entropy)
        q_values = self.critic(condition_features(batch.features, latent, posterior), batch.action)
        losses = {"critic_loss": (q_values - target[:, None]).square().mean()}
        if self.settings.infers:
            # Rewards alone carry too little information about a drivetrain to train the encoder in minutes.
            losses["motion_loss"] = compute_motion_loss(self.decoder, self._sample_context(batch.features), latent)
            losses["divergence"] = compute_kl_divergence(posterior) / CONTEXT_LENGTH
        self.critic_optimizer.minimise(sum(losses.values(), torch.zeros(())))

        soft_update(self.target_critic, self.critic, self.settings.target_smoothing)
        self.log_temperature -= TEMPERATURE_RATE * float(entropy.mean())
        return {name: loss.item() for name, loss in losses.items()} | {"temperature": math.exp(self.log_temperature)}

    def _compute_q_value(self, features: Tensor, action: Tensor) -> Tensor:
        action, entropy = self._sample_action(features, action)
        return super()._compute_q_value(features, action) + math.exp(self.log_temperature) * entropy.mean()

    def _sample_action(self, features: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        """Return a sample of the soft actor, and its entropy relative to that of the target standard deviation."""
        std, target_std = self.gaussian_head(features), max(self.settings.noise.sigma, 1e-3)
        return mean + std * torch.randn(mean.shape).to(self.device), (std / target_std).log().sum(dim=1)

    def _sample_context(self, features: Tensor) -> Context:
        indices = torch.from_numpy(self.rng.integers(CONTEXT_LENGTH, size=DECODED_STEP_COUNT)).to(self.device)
        return Context(*(tensor.index_select(1, indices) for tensor in Context.from_features(features)))

    def _sample_corrections(self) -> CorrectionBatch:
        batch = super()._sample_corrections()
        with torch.no_grad():
            posterior = self.actor.infer_posterior(batch.features)
            return batch._replace(features=condition_features(batch.features, posterior.sample(), posterior))

    def _sample_exploration(self, features: Array, step: int) -> Array:
        head = self.get_acting_network(self.gaussian_head)
        with torch.inference_mode():
            std: Array = head(torch.from_numpy(features[None]).to(self.device))[0].cpu().numpy()
        return std * self.rng.standard_normal(2, np.float32)
