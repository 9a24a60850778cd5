"""`coached` with one component removed. Those that it has a setting for are not repeated here."""

from typing import Literal

import numpy as np
from torch import Tensor

from husky_coach_core.config import RunConfig
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.coached import Coached
from husky_coach_core.learners.models.compass import ActionMixture, CompassActor, CompassSettings
from husky_coach_core.learners.models.mlp import build_mlp
from husky_coach_core.learners.storage.correction_buffer import CorrectionBuffer
from husky_coach_core.teachers.base import Correction

LABEL_OFFSET = 0.3  # from an action to its label
LABEL_CAPACITY = 1000  # as in the thesis, because a label becomes stale as the policy changes


class Ablated(Coached):
    """`Coached` without the component that `learner.without` names."""

    class Settings(Coached.Settings):
        without: Literal["bounds", "directions", "mirroring", "commitment", "orientation", "trail"] = "bounds"

    def __init__(self, config: RunConfig) -> None:
        self._without = self.Settings(**config.learner).without
        super().__init__(config)
        match self._without:
            case "bounds":
                self.correction_buffer = _LabelBuffer(LABEL_CAPACITY, self.encoder.size, self.device)
            case "mirroring":
                self.mirroring = False
            case "trail":
                self.encoder = _NoTrailEncoder(config.robot)

    def make_actor(self) -> CompassActor:
        """Return the actor, without its directions, hysteresis or coefficient offset if that is the ablation."""
        actor = (_MlpActor if self._without == "directions" else CompassActor)(self.settings.network)
        if self._without == "commitment":
            actor.headings.zero_()
        if self._without == "orientation":
            actor.coefficient_offset.zero_()
        return actor


class _LabelBuffer(CorrectionBuffer):
    def compute_bounds(self, transition: Transition, correction: Correction) -> np.ndarray:
        label = np.clip(transition.action + [LABEL_OFFSET * (sign or 0) for sign in correction.signs], -1, 1)
        return np.stack([label, label])


class _MlpActor(CompassActor):
    """One MLP from all the features to a single action."""

    def __init__(self, settings: CompassSettings) -> None:
        super().__init__(settings)
        self.steer = build_mlp(CompassEncoder.size, (128, 128), 2)

    def compute_mixture(self, features: Tensor) -> ActionMixture:
        return ActionMixture.from_action(self.steer(features))


class _NoTrailEncoder(CompassEncoder):
    def _advance_trail(self, trail: Tensor, velocity: Tensor) -> Tensor:
        return trail * 0
