"""Stable-Baselines3 takes the sizes of its networks from an environment, even where it never steps it."""

import gymnasium
import numpy as np

from husky_coach_core.policy.graph import Array


class SpacesOnlyEnv(gymnasium.Env[Array, Array]):
    """An environment that has spaces, and no dynamics."""

    def __init__(self, feature_size: int, bound: float) -> None:
        self.observation_space = gymnasium.spaces.Box(-bound, bound, (feature_size,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
