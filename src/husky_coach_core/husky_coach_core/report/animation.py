"""A GIF of episodes."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np
from PIL import Image

from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.simulation.renderer import SceneRenderer
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode, Pedestrian

FRAME_PIXELS = 420
SPEED_UP = 4
MAX_FRAMES = 200  # for each episode
FINAL_PAUSE_FRAMES = 6


def write_animation(results: Sequence[EpisodeResult], task: TaskConfig, file: BinaryIO) -> None:
    """Write the episodes one after another, at `SPEED_UP` times real time."""
    frames = (frame for result in results for frame in _render_frames(result, task))
    milliseconds = max(20, round(1000 * task.robot.period / SPEED_UP))
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0, optimize=False)


def _render_frames(result: EpisodeResult, task: TaskConfig) -> Iterator[Image.Image]:
    path = np.array([pose.position for pose in result.poses])
    scene = SceneRenderer(
        result.episode.world,
        task.robot,
        np.vstack([path, result.episode.goal]),
        FRAME_PIXELS,
        person_radius=task.people.radius,
    )
    simulator, rng = Simulator(task.robot, task.simulation, task.simulation.training_beams), np.random.default_rng(0)
    indices = np.linspace(0, result.steps, min(len(path), MAX_FRAMES)).round().astype(int).tolist()
    for index in indices + [result.steps] * FINAL_PAUSE_FRAMES:
        pose = result.poses[index]
        people = result.people[index]
        static_pedestrians = tuple(
            Pedestrian(position[None], 0.0, radius=task.people.radius, has_legs=task.people.legs)
            for position in people[:, :2]
        )
        simulator.place(Episode(result.episode.world, pose, result.episode.goal, pedestrians=static_pedestrians), rng)
        caption = f"{index * task.robot.period:.0f} s" + (f": {result.outcome}" if index == result.steps else "")
        yield scene.draw(
            pose, pose.to_outer(simulator.sense().points), result.episode.goal, path[: index + 1], caption, people
        )
