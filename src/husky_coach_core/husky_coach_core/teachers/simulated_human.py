"""A simulated person: the `lookahead` teacher made sparse, late and sometimes wrong."""

import numpy as np

from husky_coach_core.config import RunConfig
from husky_coach_core.teachers.base import Correction, Situation
from husky_coach_core.teachers.lookahead import LookaheadTeacher
from husky_coach_core.teachers.reaction import REACTION_TIME, assign_credit
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner

FEEDBACK_PROBABILITY = 0.15  # for a step that needs a correction
ERROR_PROBABILITY = 0.1  # that a sign is inverted


class SimulatedHuman:
    """Models a person's key presses, for experiments that run unattended."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        self._expert, self._period = LookaheadTeacher(config, planner), config.robot.period

    def begin(self, episode: Episode, seed: int) -> None:
        """Plan a route for `episode`, and discard any pending presses."""
        self._expert.begin(episode, seed)
        self._rng = np.random.default_rng([seed, 1])  # the environment draws from the seed itself
        self._presses: list[tuple[int, tuple[int, int]]] = []

    def correct(self, situation: Situation) -> list[Correction]:
        """Schedule a press with FEEDBACK_PROBABILITY, and return the corrections of the presses that are due."""
        (correction,), current_step = self._expert.correct(situation), situation.step
        if any(correction.signs) and self._rng.random() < FEEDBACK_PROBABILITY:
            faster, left = (
                (sign or 0) * (-1 if self._rng.random() < ERROR_PROBABILITY else 1) for sign in correction.signs
            )
            delay_steps = round(self._rng.uniform(*REACTION_TIME) / self._period)
            self._presses.append((current_step + delay_steps, (faster, left)))
        due_presses = [press for step, press in self._presses if step == current_step]
        self._presses = [(step, press) for step, press in self._presses if step > current_step]
        return [correction for press in due_presses for correction in assign_credit(current_step, press, self._period)]
