"""D-COACH and DDPG on one actor, with the weight passing from the first to the second: the thesis's algorithm 4."""

import numpy as np
from pydantic import NonNegativeFloat

from husky_coach_core.config import Fraction, RunConfig
from husky_coach_core.learners.base import Losses, Transition
from husky_coach_core.learners.dcoach import CoachSettings, CoachUpdater
from husky_coach_core.learners.ddpg import Ddpg, DdpgSettings
from husky_coach_core.learners.limits import StepIndex
from husky_coach_core.learners.thesis import THESIS_DEFAULTS
from husky_coach_core.teachers.base import Correction


class Hybrid(Ddpg):
    """Weights the D-COACH loss by alpha, and DDPG's actor loss by 1 - alpha."""

    class Settings(Ddpg.Settings):
        """Table 4.4."""

        ddpg: DdpgSettings = DdpgSettings(batch_size=128)
        coach: CoachSettings = CoachSettings(
            learning_rate=2e-4,
            error_size=(1.0, 0.15),
            error_threshold=(0.01, 0.028),
            buffer_size=256,
            batch_size=128,
            update_interval=8,
        )
        alpha: tuple[Fraction, Fraction] = (0.5, 0.05)
        alpha_steps: tuple[StepIndex, StepIndex] = (20_000, 82_000)
        relevance_threshold: Fraction = 0.05
        noise_scale: NonNegativeFloat = 0.3
        noise_fade_steps: tuple[StepIndex, StepIndex] = (82_000, 170_000)

    defaults = THESIS_DEFAULTS | {"steps": 170_000}

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.settings = self.Settings(**config.learner)
        self.coach = CoachUpdater(self, self.settings.coach)

    def get_alpha(self, step: int) -> float:
        """Return the weight of the corrections at `step`."""
        return float(np.interp(step, self.settings.alpha_steps, self.settings.alpha))

    def get_noise_scale(self, step: int) -> float:
        """Return `noise_scale`, which falls linearly to 0 over `noise_fade_steps`."""
        return float(np.interp(step, self.settings.noise_fade_steps, (self.settings.noise_scale, 0.0)))

    def listens(self, step: int) -> bool:
        """Return whether alpha is still above `relevance_threshold`."""
        return self.get_alpha(step) > self.settings.relevance_threshold

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction` as a label."""
        self.coach.record(about, correction)

    def update(self, step: int) -> Losses:
        """Take the D-COACH steps that are due, and then one DDPG step."""
        alpha = self.get_alpha(step)
        coaching = self.coach.update(step, weight=alpha) if self.listens(step) else {}
        return coaching | self.ddpg.update(actor_weight=1 - alpha) | {"alpha": alpha}
