"""Deep COACH: the thesis's algorithm 3."""

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from husky_coach_core.config import RunConfig, Section
from husky_coach_core.learners.base import Learner, Losses, Transition
from husky_coach_core.learners.limits import MAX_BUFFER_SIZE, BatchSize, StepCount
from husky_coach_core.learners.memory import Rows, Table
from husky_coach_core.learners.optimising import Descent
from husky_coach_core.learners.state import Stateful
from husky_coach_core.learners.thesis import THESIS_DEFAULTS, ThesisLearner
from husky_coach_core.teachers.base import Correction
from husky_coach_core.teachers.plan import THRESHOLDS


class CoachSettings(Section):
    """Table 4.3."""

    learning_rate: PositiveFloat = 2.5e-4
    error_size: tuple[PositiveFloat, PositiveFloat] = (1.0, 0.25)
    error_threshold: tuple[NonNegativeFloat, NonNegativeFloat] = THRESHOLDS  # read by the `plan` teacher
    buffer_size: int = Field(default=1000, ge=1, le=MAX_BUFFER_SIZE)
    min_buffer: StepCount = 16
    batch_size: BatchSize = 256
    update_interval: StepCount = 1


class CoachUpdater(Stateful):
    """Trains a learner's actor on corrected actions. `dcoach`, `sequential` and `hybrid` share it."""

    def __init__(self, learner: Learner, settings: CoachSettings) -> None:
        self.settings, self.rng, self.actor = settings, learner.rng, learner.actor
        self.optimizer = Descent(self.actor, settings.learning_rate)
        self.labels = Table(settings.buffer_size, learner.device, features=(learner.encoder.size,), label=(2,))
        self.new_label_count = 0

    def record(self, transition: Transition, correction: Correction) -> None:
        """Store a label: the action, moved by `error_size` in the direction of each sign."""
        if any(correction.signs):
            error = np.multiply([sign or 0 for sign in correction.signs], self.settings.error_size)
            self.labels.add(features=transition.features, label=np.clip(transition.action + error, -1, 1))
            self.new_label_count += 1

    def update(self, step: int, weight: float = 1.0) -> Losses:
        """Fit any new labels and then a sampled batch, and one more batch every `update_interval` steps."""
        losses = []
        can_replay = len(self.labels) >= self.settings.min_buffer
        if self.new_label_count:
            losses.append(self.fit(np.arange(self.labels.added - self.new_label_count, self.labels.added), weight))
            self.new_label_count = 0
            if can_replay:
                losses.append(self.fit(self._sample_rows(), weight))
        if can_replay and step % self.settings.update_interval == 0:
            losses.append(self.fit(self._sample_rows(), weight))
        return {"coach_loss": losses[-1]} if losses else {}

    def fit(self, rows: Rows, weight: float) -> float:
        """Take one step on the squared error of the actions against the labels in `rows`, and return the loss."""
        error = self.actor(self.labels.take("features", rows)) - self.labels.take("label", rows)
        return self.optimizer.minimise(weight * error.square().sum(dim=1).mean())

    def _sample_rows(self) -> Rows:
        return self.rng.integers(len(self.labels), size=self.settings.batch_size)


class Dcoach(ThesisLearner):
    """Learns from corrections alone."""

    class Settings(ThesisLearner.Settings):
        coach: CoachSettings = CoachSettings()

    defaults = THESIS_DEFAULTS | {"steps": 80_000}

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.coach = CoachUpdater(self, self.Settings(**config.learner).coach)

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction` as a label."""
        self.coach.record(about, correction)

    def update(self, step: int) -> Losses:
        """Take the D-COACH steps that are due."""
        return self.coach.update(step)
