"""Turns what a Teacher says about a single robot into corrections for `coach_ppo`."""

import math
from collections import deque
from typing import Any

import numpy as np

from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Floats, Velocity
from husky_coach_core.learners.coach_ppo.corrections import Corrections
from husky_coach_core.task.planner_env import PlannerEnv
from husky_coach_core.task.vector_env import Arrays
from husky_coach_core.teachers.base import Situation, Teacher
from husky_coach_core.training.episode_loop import MAX_CORRECTION_AGE


class TeacherFeedback:
    """A teacher sees the command that was applied, and may answer about earlier steps of the episode."""

    def __init__(self, teacher: Teacher, env: PlannerEnv, robot: RobotConfig) -> None:
        self._teacher, self._env, self._limits = teacher, env, robot.limits
        self._recent_steps: deque[tuple[Arrays, Floats]] = deque(maxlen=MAX_CORRECTION_AGE)

    def begin(self, seed: int) -> None:
        """Call it after each reset of the environment."""
        self._teacher.begin(self._env.env.get_wrapper_attr("episode"), seed)
        self._recent_steps.clear()
        self._before = self._env.sensor_data

    def collect(self, step: int, observations: Arrays, info: dict[str, Any]) -> list[Corrections]:
        """Call it after each step, with the observations before that step and the `info` after it."""
        before, self._before, recent = self._before, self._env.sensor_data, self._recent_steps
        recent.append((observations, info["applied"] / self._limits))
        applied, batches = Velocity(*info["applied"][0].tolist()), []
        situation = Situation(
            step, before.pose, before.velocity, before.points, applied, info["outcome"], before.people
        )
        for correction in self._teacher.correct(situation):
            if 0 <= (age := step - correction.step) < len(recent):
                signs = np.array([[math.nan if sign is None else sign for sign in correction.signs]])
                batches.append(Corrections(*recent[-1 - age], signs, np.array([correction.weight])))
        return batches
