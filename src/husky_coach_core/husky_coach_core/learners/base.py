"""What the trainer asks of an algorithm. Actions here are fractions of the speed limits, in [-1, 1]."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.plugins import load_plugin
from husky_coach_core.config import RunConfig
from husky_coach_core.features.encoder import Encoder
from husky_coach_core.features.tracing import LiveNetwork
from husky_coach_core.learners.algorithm import Algorithm
from husky_coach_core.learners.state import Stateful
from husky_coach_core.policy.graph import Array
from husky_coach_core.teachers.base import Correction

BUILT_IN = {
    "coach_ppo": "husky_coach_core.learners.coach_ppo.learner:CoachPpo",
    "coached": "husky_coach_core.learners.coached:Coached",
    "safe": "husky_coach_core.learners.safe:Safe",
    "adaptive": "husky_coach_core.learners.adaptive:Adaptive",
    "social": "husky_coach_core.learners.social:Social",
    "ddpg": "husky_coach_core.learners.ddpg:Ddpg",
    "dcoach": "husky_coach_core.learners.dcoach:Dcoach",
    "sequential": "husky_coach_core.learners.sequential:Sequential",
    "hybrid": "husky_coach_core.learners.hybrid:Hybrid",
    "sac": "husky_coach_core.baselines.stable_baselines:Sac",
    "td3": "husky_coach_core.baselines.stable_baselines:Td3",
    "dagger": "husky_coach_core.baselines.dagger:Dagger",
    "ablated": "husky_coach_core.baselines.ablated:Ablated",
}
Losses = dict[str, float]


@dataclass(frozen=True)
class Transition:
    """One step of the environment."""

    step: int
    features: Array
    action: Array  # as applied, after clipping and the guard
    reward: float
    next_features: Array
    terminated: bool
    truncated: bool  # the episode hit a time limit, so the value of `next_features` still counts
    reward_terms: Mapping[str, float]
    costs: Mapping[str, float]


class Learner(Algorithm, Stateful, ABC):
    """For each step the trainer calls `act`, `record`, `record_correction` for any corrections, and `update`.

    Draw random numbers from `self.rng` and keep state in attributes, and runs resume exactly.
    """

    loop_name = "episode"

    encoder: Encoder
    actor: nn.Module  # from a batch of features to a batch of actions

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.device = torch.device(config.device)
        self.rng = np.random.default_rng(config.seed)
        self.acting_copies: Mapping[nn.Module, nn.Module] = {}  # by trained network; set only with `real_time`

    def check_networks(self) -> None:
        """Raise InputError unless `__init__` has built the networks that the trainer needs."""
        name = f"learner '{self.config.algorithm}'"
        if missing := [attribute for attribute in ("encoder", "actor") if not hasattr(self, attribute)]:
            raise InputError(f"{name} must set self.{missing[0]} in __init__")
        requirement = (
            f"the actor of {name} must map features of shape (N, {self.encoder.size}) to actions of shape (N, 2)"
        )
        try:
            with torch.no_grad():
                actions = copy.deepcopy(self.policy).cpu().eval()(torch.zeros(1, self.encoder.size))
        except RuntimeError as error:
            raise InputError(f"{requirement}: {error}") from error
        if getattr(actions, "shape", None) != (1, 2):
            raise InputError(requirement)

    @property
    def policy(self) -> nn.Module:
        """The network that is scored and exported."""
        return self.actor

    def act(self, features: Array, step: int) -> Array:
        """The action to try, with any exploration. When time is real, this runs while `update` does."""
        if self.device.type == "cpu":
            return self._live_actor(features)
        with torch.inference_mode():
            actor = self.get_acting_network(self.actor)
            action: Array = actor(torch.from_numpy(features[None]).to(self.device))[0].cpu().numpy()
        return action

    def list_acting_networks(self) -> list[nn.Module]:
        """Return the trained networks that `act` reads."""
        return [self.actor]

    def get_acting_network(self, network: nn.Module) -> nn.Module:
        """Return what `act` must call instead of `network`: with `real_time`, a copy that no update is changing."""
        return self.acting_copies.get(network, network)

    @cached_property
    def _live_actor(self) -> LiveNetwork:
        return LiveNetwork(self.get_acting_network(self.actor), self.encoder.size)

    def effort(self, step: int) -> float:
        """The time that this step takes, relative to others. It only serves to estimate the time left."""
        return 1.0

    def listens(self, step: int) -> bool:
        """Whether the teacher is asked about this step."""
        return True

    def record(self, transition: Transition) -> None:
        """Store `transition` for later updates."""

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction`, which refers to the transition `about`."""

    @abstractmethod
    def update(self, step: int) -> Losses:
        """Update the networks, and return the metrics to log."""

    def start_from(self, weights: Mapping[str, Tensor]) -> None:
        """Load the weights of an earlier policy."""
        self.actor.load_state_dict(weights)


def load_learner_class(name: str) -> type[Algorithm]:
    """Return the built-in or plug-in learner called `name`. Raises InputError if there is none."""
    learner_class: type[Algorithm] = load_plugin("learner", name, BUILT_IN)
    return learner_class
