"""DAgger (Ross et al. 2011): the learner drives, and regresses on the teacher's whole action in every state so far."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat
from torch import nn

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig, Section
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.geometry import STILL, Velocity
from husky_coach_core.learners.base import Learner, Losses, Transition
from husky_coach_core.learners.limits import MAX_BUFFER_SIZE, BatchSize, LayerWidth
from husky_coach_core.learners.memory import Table
from husky_coach_core.learners.models.mlp import build_mlp
from husky_coach_core.learners.optimising import Descent
from husky_coach_core.teachers.base import BUILT_IN, Correction, Situation
from husky_coach_core.teachers.lookahead import LookaheadTeacher

WRONG_TEACHER = "dagger learns from complete actions, which teacher '{}' does not give: use 'demonstrator'"


@dataclass(frozen=True)
class Demonstration(Correction):
    """A correction that carries the teacher's complete action."""

    action: Velocity = STILL


class Demonstrator(LookaheadTeacher):
    """A teacher that gives the action of `lookahead`."""

    def correct(self, situation: Situation) -> list[Correction]:
        """Return a Demonstration for `situation`."""
        return [Demonstration(situation.step, (None, None), action=self.compute_target_action(situation))]


class Dagger(Learner):
    """An MLP on the compass features, trained by regression on demonstrations."""

    class Settings(Section):
        learning_rate: PositiveFloat = 1e-3  # it falls to zero over the run
        batch_size: BatchSize = 128
        width: LayerWidth = 256

    defaults = {"teacher": "demonstrator"}  # noqa: RUF012

    @classmethod
    def check_config(cls, config: RunConfig) -> None:
        """Raise InputError for a built-in teacher that gives only signs."""
        if config.teacher in BUILT_IN.keys() - {"demonstrator"}:  # a plug-in may give Demonstrations too
            raise InputError(WRONG_TEACHER.format(config.teacher))

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.settings = self.Settings(**config.learner)
        self.encoder = CompassEncoder(config.robot)
        self.actor = build_mlp(self.encoder.size, (self.settings.width, self.settings.width), 2).to(self.device)
        self.descent = Descent(self.actor, self.settings.learning_rate)
        self.labels = Table(min(config.steps, MAX_BUFFER_SIZE), self.device, features=(self.encoder.size,), label=(2,))

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store the demonstrated action as a label. Raises InputError if `correction` has none."""
        if not isinstance(correction, Demonstration):
            raise InputError(WRONG_TEACHER.format(self.config.teacher))
        self.labels.add(features=about.features, label=np.divide(correction.action, self.config.robot.limits))

    def update(self, step: int) -> Losses:
        """Take one step on the mean squared error against sampled labels."""
        if not len(self.labels):
            return {}
        rows = self.rng.integers(len(self.labels), size=self.settings.batch_size)
        self.descent.set_learning_rate(self.settings.learning_rate * (1 - step / self.config.steps))
        actions, labels = self.actor(self.labels.take("features", rows)), self.labels.take("label", rows)
        return {"loss": self.descent.minimise(nn.functional.mse_loss(actions, labels))}
