"""The description of an episode."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.robot.drivetrain import NOMINAL, Drivetrain
from husky_coach_core.world.grid import World

MAX_ATTEMPTS = 200  # of rejection sampling


class Pedestrian(NamedTuple):
    """One person's path and behaviour. The `people` config section explains the last four fields."""

    waypoints: Floats
    speed: float
    start_time: float = 0.0
    gives_way: bool = True
    radius: float = 0.25
    has_legs: bool = False
    yield_delay: float = 0.7


@dataclass(frozen=True)
class Episode:
    """A start and a goal, and the conditions under which the robot drives between them."""

    world: World | None  # a real robot has none
    start: Pose
    goal: Point
    drivetrain: Drivetrain = NOMINAL
    pedestrians: tuple[Pedestrian, ...] = ()
    route_length: float | None = None  # metres, of the shortest or the reference route
    timeout: float | None = None  # seconds; replaces `episodes.max_steps`
    name: str = ""
    path: Floats | None = None  # (N, 2); a global path that a LocalPlanner is given


class EpisodeSource(Protocol):
    """A distribution of episodes."""

    def sample(self, rng: np.random.Generator) -> Episode:
        """A random episode that depends only on `rng`."""


class NoSpaceError(InputError):
    """No episode fits on a map."""
