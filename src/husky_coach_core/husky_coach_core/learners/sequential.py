"""D-COACH first, and then DDPG from its policy: the thesis's section 4.2."""

from husky_coach_core.config import RunConfig
from husky_coach_core.learners.base import Losses, Transition
from husky_coach_core.learners.dcoach import CoachSettings, CoachUpdater
from husky_coach_core.learners.ddpg import Ddpg
from husky_coach_core.learners.limits import StepIndex
from husky_coach_core.learners.thesis import THESIS_DEFAULTS
from husky_coach_core.teachers.base import Correction


class Sequential(Ddpg):
    """Switches from D-COACH to DDPG at `coached_steps`."""

    class Settings(Ddpg.Settings):
        coach: CoachSettings = CoachSettings()
        coached_steps: StepIndex = 50_000

    defaults = THESIS_DEFAULTS | {"steps": 200_000}

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.settings = self.Settings(**config.learner)
        self.coach = CoachUpdater(self, self.settings.coach)

    def listens(self, step: int) -> bool:
        """Return whether `step` is in the D-COACH phase."""
        return step < self.settings.coached_steps

    def get_noise_scale(self, step: int) -> float:
        """Return 0 in the D-COACH phase, and 1 after it."""
        return 0.0 if self.listens(step) else 1.0

    def record(self, transition: Transition) -> None:
        """Store `transition`, in the DDPG phase only."""
        if not self.listens(transition.step):
            super().record(transition)

    def record_correction(self, about: Transition, correction: Correction) -> None:
        """Store `correction` as a label."""
        self.coach.record(about, correction)

    def update(self, step: int) -> Losses:
        """Update with the algorithm of the current phase."""
        if self.listens(step):
            return self.coach.update(step)
        if step == self.settings.coached_steps:
            self.ddpg.sync_target_actor()
        return self.ddpg.update()
