"""Stable-Baselines3's SAC and TD3 inside our trainer, on the features and the reward of `coached`."""

from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import nn

from husky_coach_core.baselines.spaces_only import SpacesOnlyEnv
from husky_coach_core.common.plugins import import_extra
from husky_coach_core.config import Fraction, RunConfig, Section
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.features.gym_env import FEATURE_BOUND
from husky_coach_core.learners.base import Learner, Losses, Transition
from husky_coach_core.learners.limits import BatchSize, BufferSize, LayerWidth, StepCount, StepIndex
from husky_coach_core.policy.graph import Array

sb3 = import_extra("stable_baselines3", "benchmark")
BUFFER_COLUMNS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


class SharedSettings(Section):
    """Under Stable-Baselines3's names, with its defaults."""

    buffer_size: BufferSize = 1_000_000
    learning_starts: StepIndex = 100
    batch_size: BatchSize = 256
    tau: Fraction = 0.005
    gamma: Fraction = 0.99
    n_steps: int = Field(default=1, ge=1, le=1000)
    train_freq: StepCount = 1


def add_transition(model: Any, transition: Transition) -> None:
    """Store `transition` in the replay buffer of the library's `model`."""
    done, info = transition.terminated or transition.truncated, {"TimeLimit.truncated": transition.truncated}
    states = transition.features, transition.next_features
    model.replay_buffer.add(*states, transition.action, transition.reward, done, [info])


class _BufferCheckpoint:
    """Lets the library's replay buffer be checkpointed without pickling it."""

    def __init__(self, buffer: Any) -> None:
        self._buffer = buffer

    def state_dict(self) -> dict[str, Any]:
        buffer = self._buffer
        columns = {name: torch.from_numpy(getattr(buffer, name)[: buffer.size()]) for name in BUFFER_COLUMNS}
        return {"pos": buffer.pos, "full": buffer.full, "columns": columns}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._buffer.pos, self._buffer.full = state["pos"], state["full"]
        for name, column in state["columns"].items():
            getattr(self._buffer, name)[: len(column)] = column.numpy()


class _OffPolicy(Learner):
    def __init__(self, config: RunConfig, algorithm: Any, options: dict[str, Any]) -> None:
        super().__init__(config)
        self.encoder = CompassEncoder(config.robot)
        policy, env = {"net_arch": options.pop("net_arch")}, SpacesOnlyEnv(self.encoder.size, FEATURE_BOUND)
        self.model = algorithm("MlpPolicy", env, policy_kwargs=policy, device=self.device, **options)
        self.model.set_logger(sb3.common.logger.Logger(None, []))
        self.networks, self.buffer = self.model.policy, _BufferCheckpoint(self.model.replay_buffer)
        self.actor_adam, self.critic_adam = self.model.actor.optimizer, self.model.critic.optimizer

    def act(self, features: Array, step: int) -> Array:
        if step < self.model.learning_starts:
            return self.rng.uniform(-1, 1, 2).astype(np.float32)
        with torch.no_grad():
            actor = self.get_acting_network(self.model.actor)
            action: Array = actor(torch.from_numpy(features[None]).to(self.device))[0].cpu().numpy()
        return action

    def list_acting_networks(self) -> list[nn.Module]:
        """Return Stable-Baselines3's own actor, which explores."""
        return [self.model.actor]

    def listens(self, step: int) -> bool:
        return False

    def record(self, transition: Transition) -> None:
        add_transition(self.model, transition)

    def update(self, step: int) -> Losses:
        model, frequency = self.model, self.model.train_freq.frequency
        if step < model.learning_starts or step % frequency:
            return {}
        np.random.seed(self.rng.integers(2**32))  # noqa: NPY002 (the library draws its batches from there)
        model._n_updates = step // frequency  # TD3 delays its actor by this count
        model.train(gradient_steps=1, batch_size=model.batch_size)
        return {"critic_loss": float(model.logger.name_to_value["train/critic_loss"])}


class Sac(_OffPolicy):
    """Soft actor-critic (Haarnoja et al. 2018)."""

    class Settings(SharedSettings):
        learning_rate: PositiveFloat = 3e-4
        net_arch: tuple[LayerWidth, ...] = Field(default=(256, 256), max_length=8)
        ent_coef: PositiveFloat = 1.0  # at the start; it is tuned from there

    def __init__(self, config: RunConfig) -> None:
        settings = self.Settings(**config.learner)
        super().__init__(config, sb3.SAC, settings.model_dump(mode="json") | {"ent_coef": f"auto_{settings.ent_coef}"})
        self.actor = nn.Sequential(self.model.actor.latent_pi, self.model.actor.mu, nn.Tanh())
        self.log_ent_coef, self.ent_coef_adam = self.model.log_ent_coef, self.model.ent_coef_optimizer


class Td3(_OffPolicy):
    """Twin delayed DDPG (Fujimoto et al. 2018)."""

    class Settings(SharedSettings):
        learning_rate: PositiveFloat = 1e-3
        net_arch: tuple[LayerWidth, ...] = Field(default=(400, 300), max_length=8)
        action_noise: NonNegativeFloat = 0.1  # one sigma; the library has none by default

    def __init__(self, config: RunConfig) -> None:
        options = self.Settings(**config.learner).model_dump(mode="json")
        self._noise = options.pop("action_noise")
        super().__init__(config, sb3.TD3, options)
        self.actor = self.model.actor.mu

    def act(self, features: Array, step: int) -> Array:
        """Return the actor's action plus Gaussian noise."""
        noise: Array = self._noise * self.rng.standard_normal(2, np.float32)
        return super().act(features, step) + noise
