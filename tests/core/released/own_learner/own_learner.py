"""A researcher's own learner, teacher and reward. pyproject.toml gives them their names."""

from pydantic import PositiveFloat
from torch import nn

from husky_coach_core.config import RunConfig, Section
from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.geometry import bearing
from husky_coach_core.learners.base import Learner, Losses, Transition
from husky_coach_core.learners.memory import Table
from husky_coach_core.learners.optimising import Descent
from husky_coach_core.task.rewards import PROGRESS, Term
from husky_coach_core.teachers.base import Correction, Situation, sign_beyond
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner


class Nudged(Learner):
    """A small network, fitted to its own actions moved a little the way the teacher says."""

    class Settings(Section):
        nudge: PositiveFloat = 0.4

    defaults = {"world": "simple", "steps": 3000}  # noqa: RUF012

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.nudge = self.Settings(**config.learner).nudge
        self.encoder = CompassEncoder(config.robot)
        self.actor = nn.Sequential(nn.Linear(self.encoder.size, 64), nn.ReLU(), nn.Linear(64, 2)).to(self.device)
        self.descent = Descent(self.actor, learning_rate=1e-3)
        self.labels = Table(2000, self.device, features=(self.encoder.size,), label=(2,))

    def record_correction(self, about: Transition, correction: Correction) -> None:
        label = about.action + [self.nudge * (sign or 0) for sign in correction.signs]
        self.labels.add(features=about.features, label=label)

    def update(self, step: int) -> Losses:
        if not len(self.labels):
            return {}
        rows = self.rng.integers(len(self.labels), size=64)
        error = self.actor(self.labels.take("features", rows)) - self.labels.take("label", rows)
        return {"loss": self.descent.minimise(error.square().mean())}


class BeelineTeacher:
    """Wants the robot to head straight for the goal, whatever is in the way."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        pass

    def begin(self, episode: Episode, seed: int) -> None:
        self.goal = episode.goal

    def correct(self, situation: Situation) -> list[Correction]:
        angle, (v, w) = bearing(situation.pose.to_local(self.goal)), situation.action
        return [Correction(situation.step, (sign_beyond(max(1 - abs(angle), 0) - v, 0.1), sign_beyond(angle - w, 0.1)))]


GENTLE = {**PROGRESS, "turning": Term(-0.05, lambda step: abs(step.applied.w))}
