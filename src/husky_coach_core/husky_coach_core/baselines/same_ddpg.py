"""Stable-Baselines3's DDPG with the networks and settings of ours. It serves only to compare speed."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from husky_coach_core.baselines.spaces_only import SpacesOnlyEnv
from husky_coach_core.baselines.stable_baselines import add_transition, sb3
from husky_coach_core.config import RunConfig
from husky_coach_core.features.gym_env import FEATURE_BOUND
from husky_coach_core.features.point_cloud import CLOUD_POINTS
from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.ddpg import Ddpg
from husky_coach_core.learners.models.point_cloud import PointActor, PointSettings


class _Extractor(nn.Module):
    """Our network up to its head. The library's critic joins the action after this, and ours one layer before."""

    def __init__(self, observation_space: Any, settings: PointSettings) -> None:
        super().__init__()
        actor = PointActor(settings)
        self.per_point, self.state = actor.per_point, actor.state
        self.features_dim = settings.point_widths[1] + actor.state.out_features

    def forward(self, features: Tensor) -> Tensor:
        cloud, state = features[:, : 2 * CLOUD_POINTS], features[:, 2 * CLOUD_POINTS :]
        pooled = self.per_point(cloud.reshape(-1, CLOUD_POINTS, 2))
        return nn.functional.leaky_relu(torch.cat([pooled, self.state(state)], dim=1))


def make_sb3_ddpg_update(config: RunConfig, transitions: Sequence[Transition]) -> Callable[[], None]:
    """Return a function that takes one of the library's gradient steps on `transitions`."""
    settings = Ddpg.Settings(**config.learner)
    policy = {
        "features_extractor_class": _Extractor,
        "features_extractor_kwargs": {"settings": settings.network},
        "net_arch": [settings.network.width] * 2,
        "activation_fn": nn.LeakyReLU,
    }
    env = SpacesOnlyEnv(len(transitions[0].features), FEATURE_BOUND)
    model = sb3.DDPG("MlpPolicy", env, buffer_size=len(transitions), policy_kwargs=policy, device="cpu")
    model.set_logger(sb3.common.logger.Logger(None, []))
    for transition in transitions:
        add_transition(model, transition)
    return lambda: model.train(gradient_steps=1, batch_size=settings.ddpg.batch_size)
