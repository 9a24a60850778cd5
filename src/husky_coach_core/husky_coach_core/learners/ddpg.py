"""Deep deterministic policy gradient: the thesis's algorithm 2."""

from collections.abc import Mapping

import torch
from pydantic import PositiveFloat
from torch import Tensor
from torch.nn.functional import mse_loss

from husky_coach_core.config import Fraction, RunConfig, Section
from husky_coach_core.learners.base import Losses, Transition
from husky_coach_core.learners.exploration import NoiseSettings, OrnsteinUhlenbeckNoise
from husky_coach_core.learners.limits import BatchSize, BufferSize
from husky_coach_core.learners.models.point_cloud import PointCritic
from husky_coach_core.learners.optimising import Descent, make_target_network, soft_update
from husky_coach_core.learners.state import Stateful
from husky_coach_core.learners.storage.replay_buffer import ReplayBuffer, TransitionBatch
from husky_coach_core.learners.thesis import THESIS_DEFAULTS, ThesisLearner
from husky_coach_core.policy.graph import Array


class DdpgSettings(Section):
    """Table 4.2."""

    actor_learning_rate: PositiveFloat = 1e-4
    critic_learning_rate: PositiveFloat = 1e-3
    target_smoothing: Fraction = 1e-3
    gamma: Fraction = 0.99
    buffer_size: BufferSize = 400_000
    batch_size: BatchSize = 256
    noise: NoiseSettings = NoiseSettings()


class DdpgUpdater(Stateful):
    """Trains a learner's actor from rewards. `ddpg`, `sequential` and `hybrid` share it."""

    def __init__(self, learner: ThesisLearner, settings: DdpgSettings) -> None:
        self.settings, self.rng = settings, learner.rng
        self.actor, self.critic = learner.actor, PointCritic(learner.network).to(learner.device)
        self.target_actor, self.target_critic = make_target_network(self.actor), make_target_network(self.critic)
        self.actor_optimizer = Descent(self.actor, settings.actor_learning_rate)
        self.critic_optimizer = Descent(self.critic, settings.critic_learning_rate)
        self.replay_buffer = ReplayBuffer(settings.buffer_size, learner.encoder.size, learner.device)
        self.noise = OrnsteinUhlenbeckNoise(settings.noise, learner.rng)

    def sync_target_actor(self) -> None:
        """Copy the actor into its target network, after its weights were loaded or trained elsewhere."""
        soft_update(self.target_actor, self.actor, 1.0)

    def update(self, actor_weight: float = 1.0) -> Losses:
        """Update on a sampled batch, once the buffer holds enough transitions."""
        if len(self.replay_buffer) < min(self.settings.batch_size, self.settings.buffer_size):
            return {}
        return self.update_on_batch(
            self.replay_buffer.sample(self.rng, self.settings.batch_size, self.settings.gamma), actor_weight
        )

    def update_on_batch(self, batch: TransitionBatch, actor_weight: float) -> Losses:
        """Take one step on the critic and one on the actor, whose loss is scaled by `actor_weight`."""
        with torch.no_grad():
            next_q_value = self.target_critic(batch.next_features, self.target_actor(batch.next_features))
            target = batch.reward + batch.discount * next_q_value
        critic_loss = self.critic_optimizer.minimise(mse_loss(self.critic(batch.features, batch.action), target))

        q_value = self.critic(batch.features, self.actor(batch.features))
        actor_loss = self.actor_optimizer.minimise(-actor_weight * q_value.mean())

        soft_update(self.target_critic, self.critic, self.settings.target_smoothing)
        soft_update(self.target_actor, self.actor, self.settings.target_smoothing)
        return {"critic_loss": critic_loss, "actor_loss": actor_loss}


class Ddpg(ThesisLearner):
    """Learns from rewards alone."""

    class Settings(ThesisLearner.Settings):
        ddpg: DdpgSettings = DdpgSettings()

    defaults = THESIS_DEFAULTS | {"steps": 400_000}

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.ddpg = DdpgUpdater(self, self.Settings(**config.learner).ddpg)

    def act(self, features: Array, step: int) -> Array:
        """Return the actor's action plus Ornstein-Uhlenbeck noise."""
        return super().act(features, step) + self.get_noise_scale(step) * self.ddpg.noise.sample(step)

    def get_noise_scale(self, step: int) -> float:
        """Return the factor on the exploration noise at `step`."""
        return 1.0

    def listens(self, step: int) -> bool:
        """Return False: there is no teacher."""
        return False

    def record(self, transition: Transition) -> None:
        """Store `transition` in the replay buffer."""
        self.ddpg.replay_buffer.add(transition)

    def update(self, step: int) -> Losses:
        """Take one DDPG step."""
        return self.ddpg.update()

    def start_from(self, weights: Mapping[str, Tensor]) -> None:
        """Load `weights` into the actor and its target network."""
        super().start_from(weights)
        self.ddpg.sync_target_actor()
