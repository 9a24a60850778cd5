"""Worlds and episode sources by name."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path
from husky_coach_core.config import EpisodeRules, RobotConfig, TaskConfig
from husky_coach_core.world.episodes import Episode, EpisodeSource
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import load_map
from husky_coach_core.world.passable_episodes import PassableEpisodes
from husky_coach_core.world.tight_generator import TightEpisodes
from husky_coach_core.world.turnable_episodes import GeneratedEpisodes, TurnableEpisodes

DATA = Path(__file__).parent / "data"
GENERATED = "generated"
TIGHT_PROBABILITY = 0.6  # in `mixed`


class MixedEpisodes:
    """Each episode in a new world, which is tight or else open."""

    def __init__(self, robot: RobotConfig, rules: EpisodeRules) -> None:
        self._tight, self._open = TightEpisodes(robot, rules), GeneratedEpisodes(robot, rules)

    def sample(self, rng: np.random.Generator) -> Episode:
        """See `EpisodeSource.sample`."""
        return (self._tight if rng.random() < TIGHT_PROBABILITY else self._open).sample(rng)


GENERATORS: dict[str, Callable[[RobotConfig, EpisodeRules], EpisodeSource]] = {
    GENERATED: GeneratedEpisodes,
    "tight": TightEpisodes,
    "mixed": MixedEpisodes,
}
BUILT_IN_WORLDS = (*GENERATORS, "simple", "complex")


def load_world(name: str) -> World:
    """`simple`, `complex`, or the path of a map's YAML file."""
    path = DATA / "maps" / f"{name}.yaml" if name in BUILT_IN_WORLDS else expand_path(name)
    if not path.exists():
        raise InputError(f"unknown world '{name}': give {', '.join(BUILT_IN_WORLDS)} or the path of a map's YAML file")
    return load_map(path)


def load_fixed_world(task: TaskConfig, seed: int) -> World:
    """The task's world, for a simulator that cannot change it: a generator gives the one world of this seed."""
    if task.world not in GENERATORS:
        return load_world(task.world)
    world = make_episode_source(task).sample(np.random.default_rng(seed)).world
    assert world is not None
    return world


def make_episode_source(task: TaskConfig, world: World | None = None) -> EpisodeSource:
    """The task's random episodes, on `world` if that is given."""
    if world is None and task.world in GENERATORS:
        return GENERATORS[task.world](task.robot, task.episodes)
    source = PassableEpisodes if task.episodes.routes == "passable" else TurnableEpisodes
    return source(world or load_world(task.world), task.robot, task.episodes)
