"""Offsets that are added to a policy's actions during training."""

import numpy as np
from pydantic import NonNegativeFloat

from husky_coach_core.config import Fraction, Section
from husky_coach_core.learners.limits import StepCount, StepIndex
from husky_coach_core.learners.state import Stateful
from husky_coach_core.policy.graph import Array


class NoiseSettings(Section):
    """The defaults are those of the thesis's table 4.2."""

    sigma: NonNegativeFloat = 0.3
    theta: Fraction = 0.15
    hold: StepCount = 2  # steps between samples


class OrnsteinUhlenbeckNoise(Stateful):
    """Temporally correlated noise on (v, w)."""

    def __init__(self, settings: NoiseSettings, rng: np.random.Generator) -> None:
        self.settings, self.rng, self.value = settings, rng, np.zeros(2, np.float32)

    def sample(self, step: int) -> Array:
        """Return the offset for the action of `step`."""
        if step % self.settings.hold == 0:
            increment = self.settings.sigma * self.rng.standard_normal(2, np.float32)
            self.value = (1 - self.settings.theta) * self.value + increment
        return self.value


class PerturbationSettings(Section):
    """The `learner.straying` section."""

    after: StepIndex = 3000  # steps; until then the policy makes enough errors of its own
    chance: Fraction = 0.03  # that a perturbation begins, at each step without one
    steps: StepCount = 10
    turn: Fraction = 0.8  # of the maximum turn rate, to either side


class ActionPerturbation(Stateful):
    """Occasional sustained turns. They reach states that a good policy must recover from, but no longer visits."""

    def __init__(self, settings: PerturbationSettings, rng: np.random.Generator) -> None:
        self.settings, self.rng, self.turn_offset, self.end_step = settings, rng, 0.0, 0

    def sample(self, step: int) -> Array:
        """Return the offset for the action of `step`."""
        settings = self.settings
        if settings.chance and step >= max(settings.after, self.end_step) and self.rng.random() < settings.chance:
            self.turn_offset, self.end_step = settings.turn * float(self.rng.choice((-1, 1))), step + settings.steps
        return np.array([0, self.turn_offset * (step < self.end_step)], np.float32)
