"""`social`: `coached` among people, with motion features, and a teacher and a reward that prefer one passing side."""

from torch import Tensor

from husky_coach_core.features import motion
from husky_coach_core.features.compass import VELOCITY, CompassEncoder
from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.coached import Coached
from husky_coach_core.learners.losses.corrections import compute_reversing_loss
from husky_coach_core.learners.models.compass import CompassActor
from husky_coach_core.learners.storage.correction_buffer import CorrectionBatch
from husky_coach_core.task.norms import SIDE_SIGNS
from husky_coach_core.teachers.base import Correction

WRONG_SIDE_PRIORITY = 5.0


class Social(Coached):
    """`Coached` on the features of `MotionEncoder`."""

    defaults = {"teacher": "courteous", "reward": "social"}  # noqa: RUF012

    def make_encoder(self) -> CompassEncoder:
        """Return an encoder that also detects motion."""
        return motion.MotionEncoder(self.config.robot, SIDE_SIGNS[self.config.people.side])

    def make_actor(self) -> CompassActor:
        """Return a wider actor, with the motion features as extra inputs."""
        return CompassActor(self.settings.network, motion.ROW_COUNT, motion.VALUE_COUNT, width=32)

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction`, with a higher priority in the few steps of an encounter that decide the side."""
        wrong_side = about.features[motion.WRONG_SIDE_AHEAD] * max(about.features[VELOCITY][0], 0)
        self.correction_buffer.add(about, correction, 1 + WRONG_SIDE_PRIORITY * float(wrong_side))

    def _compute_action_loss(self, batch: CorrectionBatch, action: Tensor) -> Tensor:
        # Among people "slower" is so common that the policy would learn to reverse into obstacles.
        reversing_loss = compute_reversing_loss(batch, action)
        return super()._compute_action_loss(batch, action) + self.settings.caution * reversing_loss
