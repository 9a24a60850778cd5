"""Where a robot can go on a map: its reachable areas, and the result of driving through each bottleneck."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.bottlenecks import Bottleneck, find_bottlenecks
from husky_coach_core.world.configuration_space import ConfigurationSpace, compute_path_length
from husky_coach_core.world.episodes import Episode, NoSpaceError
from husky_coach_core.world.grid import World
from husky_coach_core.world.reachability import Reachability

TURN_MARGIN = 0.05  # metres beyond the circumscribed radius and the route margin at which floor counts as open
MIN_WIDTH_FRACTION = 0.75  # of the robot's width; narrower gaps are not listed
CROP_MARGIN = 4.0  # metres of the map round a bottleneck's endpoints in which it is driven
MAX_DETOUR_FACTOR = 2.0  # times the straight distance; a longer route to the bottleneck uses another passage
MAX_BOTTLENECKS = 2000
NO_FIT = "does not fit"


class Passage(NamedTuple):
    """A bottleneck with the numbers of the areas at its ends, and an episode for each direction if the robot fits."""

    number: int
    bottleneck: Bottleneck
    area_numbers: tuple[int, int]
    episodes: tuple[Episode, ...]
    results: tuple[EpisodeResult, ...] = ()

    @property
    def verdicts(self) -> tuple[str, ...]:
        """For each direction: `passed`, `detour` if it arrived by another passage, the failure, or NO_FIT."""
        return tuple(self._get_verdict(result) for result in self.results) or (NO_FIT, NO_FIT)

    def _get_verdict(self, result: EpisodeResult) -> str:
        if result.outcome is not Outcome.SUCCESS:
            return str(result.outcome)
        positions = np.array(result.poses)[:, :2]
        step_length = np.hypot(*np.diff(positions, axis=0).T).max()
        distance = np.hypot(*(positions - self.bottleneck.position).T).min()
        return "passed" if distance <= self.bottleneck.width / 2 + step_length else "detour"


@dataclass(frozen=True)
class Survey:
    """`passages` are ordered by width. `world` is the map at the resolution of `reachability`."""

    world: World
    reachability: Reachability
    passages: list[Passage]

    @property
    def episodes(self) -> list[Episode]:
        return [episode for passage in self.passages for episode in passage.episodes]

    def with_results(self, results: Iterable[EpisodeResult]) -> "Survey":
        """A copy with the results of `episodes`, which are in that order."""
        remaining = iter(list(results))
        passages = [
            passage._replace(results=tuple(next(remaining) for _ in passage.episodes)) for passage in self.passages
        ]
        return replace(self, passages=passages)


def plan_survey(world: World, task: TaskConfig) -> Survey:
    """The survey before any driving. Raises NoSpaceError if the robot can turn nowhere on the map."""
    robot, margin, width = task.robot, task.episodes.route_margin, Footprint.from_robot(task.robot).min_width
    space, radius = ConfigurationSpace(world, robot, margin), robot.circumscribed_radius + margin
    reachability = Reachability.from_space(space, width / 2 + margin)
    if not reachability.areas:
        raise NoSpaceError(f"map '{world.name}' has no position with the {radius:.2f} m that the robot needs to turn")
    bottlenecks = find_bottlenecks(space.world, radius + TURN_MARGIN, (MIN_WIDTH_FRACTION * width, 2 * radius))
    if len(bottlenecks) > MAX_BOTTLENECKS:
        raise NoSpaceError(
            f"map '{world.name}' has {len(bottlenecks):,} bottlenecks, over the limit of {MAX_BOTTLENECKS:,}: crop it"
        )
    passages = list[Passage]()
    for bottleneck in bottlenecks:
        first, second = (int(reachability.labels[space.lattice.get_node(end)]) for end in bottleneck.endpoints)
        episodes = _make_episodes(world, task, bottleneck, len(passages) + 1) if first == second else ()
        if episodes or first != second:  # within an area, a gap that is too narrow is only another obstacle
            passages.append(Passage(len(passages) + 1, bottleneck, (min(first, second), max(first, second)), episodes))
    return Survey(space.world, reachability, passages)


def _make_episodes(world: World, task: TaskConfig, bottleneck: Bottleneck, number: int) -> tuple[Episode, ...]:
    """One in each direction, with a path through the bottleneck. There are none if the robot does not fit."""
    world = world.crop(np.array([bottleneck.position, *bottleneck.endpoints]), CROP_MARGIN)
    space, halves = ConfigurationSpace(world, task.robot, task.episodes.route_margin), []
    for end in bottleneck.endpoints:
        half = space.find_path(Pose(*end, 0.0), bottleneck.position, 2 * space.lattice.spacing)
        if half is None or compute_path_length(half) > MAX_DETOUR_FACTOR * math.dist(end, bottleneck.position) + 1:
            return ()
        halves.append(half)
    path = np.vstack([halves[0], halves[1][-2::-1]])
    return _make_episode(world, path, f"{number} forward"), _make_episode(world, path[::-1], f"{number} back")


def _make_episode(world: World, path: Floats, name: str) -> Episode:
    (x, y), (dx, dy) = path[0].tolist(), (path[len(path) // 2] - path[0]).tolist()
    start, goal = Pose(x, y, math.atan2(dy, dx)), Point(*path[-1].tolist())
    return Episode(world, start, goal, route_length=compute_path_length(path), name=name, path=path)
