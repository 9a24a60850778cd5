"""Routes from a position to an episode's goal."""

import math
from typing import Protocol

import numpy as np

from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import Floats, Point
from husky_coach_core.planning.marching import Field, compute_costs, descend
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import Lattice

PREFERRED_CLEARANCE = 0.6  # metres beyond the robot's radius within which a route has an extra cost
PROXIMITY_COST = 2.5  # that cost at the radius itself
NARROW_PASSAGE_COST = 200.0  # where the robot only just fits; it fades to nothing where the robot can turn
SEARCH_MARGIN = 8.0  # the search goes this much further than the start, so most replans need no new one


class Planner(Protocol):
    """A global planner, for teachers."""

    def plan(self, episode: Episode, start: Point) -> Floats | None:
        """(N, 2) positions from `start` to the episode's goal, or None if there is no route."""


class GridPlanner:
    """Fast marching on the world's lattice, for a circular robot that prefers clearance."""

    def __init__(self, robot: RobotConfig, rules: EpisodeRules) -> None:
        self._robot, self._search_radius = robot, rules.max_route + SEARCH_MARGIN
        self._last_search: tuple[Episode, Lattice, Field] | None = None

    def plan(self, episode: Episode, start: Point) -> Floats | None:
        """See `Planner.plan`."""
        if (
            self._last_search
            and self._last_search[0] is episode
            and (path := self._extract_path(*self._last_search, start)).size
        ):
            return path
        if episode.world is None:
            return None
        lattice, radius = episode.world.lattice, max(self._search_radius, math.dist(start, episode.goal) + 5)
        window = lattice.crop(lattice.get_window(episode.goal, radius))
        costs, goal = self._compute_traversal_costs(window), window.get_node(episode.goal)
        if not (0 <= goal[0] < costs.shape[0] and 0 <= goal[1] < costs.shape[1] and np.isfinite(costs[goal])):
            return None
        self._last_search = episode, window, compute_costs(costs, goal, math.inf, window.get_node(start), SEARCH_MARGIN)
        path = self._extract_path(*self._last_search, start)
        return path if path.size else None

    def compute_min_clearance(self, episode: Episode) -> float:
        """The minimum clearance along the episode's route."""
        path = self.plan(episode, episode.start.position)
        return 0.0 if path is None or episode.world is None else float(episode.world.get_clearance(path).min())

    def _compute_traversal_costs(self, window: Lattice) -> Field:
        proximity = np.clip(1 - (window.clearance - self._robot.circumscribed_radius) / PREFERRED_CLEARANCE, 0, None)
        costs = 1 + PROXIMITY_COST * proximity**2
        min_clearance = Footprint.from_robot(self._robot).min_width / 2
        tightness = np.clip(
            (self._robot.circumscribed_radius - window.clearance) / (self._robot.circumscribed_radius - min_clearance),
            0,
            None,
        )
        costs += NARROW_PASSAGE_COST * tightness**3
        costs[window.clearance < min_clearance] = np.inf
        return np.asarray(costs * window.spacing, np.float32)

    @staticmethod
    def _extract_path(episode: Episode, window: Lattice, cost: Field, start: Point) -> Floats:
        x, y = (start[0] - window.origin.x) / window.spacing, (start[1] - window.origin.y) / window.spacing
        path: Floats = descend(cost, x, y) * window.spacing + window.origin
        path[-1:] = episode.goal
        return path
