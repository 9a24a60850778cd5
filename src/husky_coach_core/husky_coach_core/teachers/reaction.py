"""Credit assignment for a person's corrections, which have an unknown reaction delay."""

import math
from collections.abc import Callable

from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Correction, Situation

REACTION_TIME = (0.2, 0.8)  # seconds


def assign_credit(step: int, press: tuple[int, int], period: float) -> list[Correction]:
    """Distribute a press made during `step` over the steps that it may be a reaction to.

    `press` is -1, 0 or +1 for v and for w, where 0 is no feedback.
    """
    if not any(press):
        return []
    min_lag, max_lag = (math.floor(seconds / period + 0.5) for seconds in REACTION_TIME)
    lags = range(min_lag, max_lag + 1)
    return [Correction(step - lag, (press[0] or None, press[1] or None), 1 / len(lags)) for lag in lags]


def collect_corrections(
    situation: Situation, period: float, read_press: Callable[[bool], tuple[int, int]]
) -> list[Correction]:
    """Return a person's corrections for one step. `read_press(moving)` waits one control period for a press.

    After an episode's last step it reads for one more reaction time, so that a reaction to a collision counts.
    """
    corrections = assign_credit(situation.step, read_press(True), period)
    if situation.outcome is not Outcome.RUNNING:
        for offset in range(1, round(REACTION_TIME[1] / period) + 1):
            corrections += assign_credit(situation.step + offset, read_press(False), period)
    return [correction for correction in corrections if correction.step <= situation.step]
