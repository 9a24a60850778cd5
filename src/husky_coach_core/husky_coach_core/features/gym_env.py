"""`HuskyCoach-v0`: the simulated task behind the default features, as a flat vector that any RL library takes."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import TaskConfig, validate_config
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.features.encoder import Featurizer
from husky_coach_core.policy.graph import Array
from husky_coach_core.task.environment import Info, simulated_env

FEATURE_BOUND = 10.0


class FeatureEnv(gymnasium.Env[Array, ArrayLike]):
    """Keyword arguments are the fields of TaskConfig, such as `world="simple"`."""

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        task = validate_config(TaskConfig, settings, "HuskyCoach-v0")
        self.navigation = simulated_env(task)
        encoder = CompassEncoder(task.robot)
        self._features = Featurizer(encoder)
        self.observation_space = gymnasium.spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (encoder.size,), np.float32)
        self.action_space = self.navigation.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        """See `NavigationEnv.reset`."""
        super().reset(seed=seed)
        self.navigation.np_random = self.np_random
        observation, info = self.navigation.reset(options=options)
        return self._features.reset(observation), self._pad_people(info)

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, Info]:
        """See `NavigationEnv.step`."""
        observation, reward, terminated, truncated, info = self.navigation.step(action)
        return (
            self._features.step(observation, info["applied"]),
            float(reward),
            terminated,
            truncated,
            self._pad_people(info),
        )

    def _pad_people(self, info: Info) -> Info:
        """Adds rows of NaN up to the maximum count, because a vector environment stacks the arrays of `info`."""
        missing_count = max(self.navigation.task.people.count[1] - len(info["people"]), 0)
        return info | {"people": np.vstack([info["people"], np.full((missing_count, 4), np.nan)])}
