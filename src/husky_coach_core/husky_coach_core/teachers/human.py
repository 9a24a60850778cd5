"""A person at a window. It holds each step for one control period, so the simulator runs in real time."""

import time
from collections import deque
from functools import partial

import numpy as np

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import Pose
from husky_coach_core.simulation.renderer import SceneRenderer
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Correction, Situation
from husky_coach_core.teachers.controls import Controls, Press
from husky_coach_core.teachers.reaction import collect_corrections
from husky_coach_core.teachers.window import SCENE_PIXELS, Window
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner

FRAME_PERIOD = 1 / 30
RECENT_EPISODES = 10
MAX_VIEW_SIZE = 25.0  # metres; of a larger world, only the part around the episode is shown


class HumanTeacher:
    """Shows the scene in a window, and reads corrections from the keyboard or a gamepad."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        self._config, self._period = config, config.robot.period
        self._window = Window()
        self._controls = Controls(self._period)
        self._outcomes: deque[Outcome] = deque(maxlen=RECENT_EPISODES)
        self._correction_count, self._deadline = 0, 0.0
        self.stop_requested = False

    def begin(self, episode: Episode, seed: int) -> None:
        """Set up the view of `episode`."""
        positions = np.array([episode.start.position, episode.goal])
        if episode.world:
            corners = np.reshape(episode.world.extent, (2, 2)).T
            fits = np.ptp(corners, axis=0).max() <= MAX_VIEW_SIZE
            positions = corners if fits else np.vstack([positions.min(axis=0) - 5, positions.max(axis=0) + 5])
        self._scene = SceneRenderer(
            episode.world, self._config.robot, positions, SCENE_PIXELS, 0.3, self._config.people.radius
        )
        self._goal, self._trail = episode.goal, [episode.start.position]
        self._controls.poll()  # discards presses made between episodes

    def correct(self, situation: Situation) -> list[Correction]:
        """Show one control period, and return the corrections for what was pressed during it."""
        self._trail.append(situation.pose.position)
        if situation.outcome is not Outcome.RUNNING:
            self._outcomes.append(situation.outcome)
        return collect_corrections(situation, self._period, partial(self._read_press, situation))

    def _read_press(self, situation: Situation, moving: bool) -> Press:
        """Show one control period, and any pause. Returns the last sign given for v and for w."""
        now = time.monotonic()
        self._deadline = (self._deadline if now - self._deadline < self._period / 2 else now) + self._period
        faster = left = 0
        while not self.stop_requested:
            for press in self._controls.poll():
                self._window.highlight_press(press)
                faster, left = press[0] or faster, press[1] or left
            self.stop_requested |= self._controls.quit
            remaining = self._deadline - time.monotonic()
            if remaining <= 0 and not self._controls.paused:
                break
            self._draw(situation, self._period - max(remaining, 0) * moving, moving)
            time.sleep(
                FRAME_PERIOD if self._controls.paused else min(FRAME_PERIOD, max(self._deadline - time.monotonic(), 0))
            )
        self._correction_count += bool(faster or left)
        return faster, left

    def _draw(self, situation: Situation, elapsed: float, moving: bool) -> None:
        """The pose is extrapolated at the robot's velocity, since five frames a second are hard to follow."""
        start, (v, w) = situation.pose, situation.velocity
        x, y = start.to_outer(np.array([[v * elapsed, 0.0]]))[0]
        caption = "Paused. Space to go on." if self._controls.paused else "" if moving else str(situation.outcome)
        pose, points = Pose(x, y, start.yaw + w * elapsed), start.to_outer(situation.points)
        scene = self._scene.draw(pose, points, self._goal, np.array(self._trail), caption, situation.people)
        status_lines = (
            f"step {situation.step + 1:,} of {self._config.steps:,}",
            f"corrections: {self._correction_count}",
        )
        self._window.show(scene, situation.action, self._outcomes, status_lines)
