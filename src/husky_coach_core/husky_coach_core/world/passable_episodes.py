"""Random episodes whose routes go wherever the footprint fits, whether or not the robot could turn there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.world.configuration_space import ConfigurationSpace, get_configuration_space
from husky_coach_core.world.episodes import Episode, NoSpaceError
from husky_coach_core.world.grid import World

Nodes = NDArray[np.intp]  # a row and a column, or one such pair in each row

OPEN_FLOOR_DISTANCE = 1.5  # metres; floor this near to a position with `start_margin` is represented by that position
TIGHT_ENDPOINT_MARGIN = 0.1  # metres round the footprint at a start or goal elsewhere
UNIFORM_ATTEMPTS = 10  # random starts, before one is taken from the edge of a region
SWEEP_COUNT = 3


class Goals(NamedTuple):
    """The goals that the rules allow from `start`, with their route lengths, and the farthest endpoint of any kind."""

    start: Pose
    nodes: Nodes
    route_lengths: Floats
    farthest: Nodes


class PassableEpisodes:
    """Random episodes on one world. Raises NoSpaceError at once if there are none.

    `coverage` is the fraction of the positions where the robot fits that lie in connected regions with episodes.
    """

    def __init__(self, world: World, robot: RobotConfig, rules: EpisodeRules) -> None:
        self.world, self._rules = world, rules
        self._space = self._endpoint_space = get_configuration_space(world, robot, rules.route_margin)
        lattice, is_passable = self._space.lattice, self._space.headings > 0
        # Lattice clearance can be 0.21 cells too high, where the nearest obstacle is a cell's corner.
        min_clearance = robot.circumscribed_radius + rules.start_margin + 0.21 * lattice.spacing
        self._is_endpoint = is_passable & (lattice.clearance >= min_clearance)
        if rules.tight_endpoints:
            self._endpoint_space = ConfigurationSpace(world, robot, max(rules.route_margin, TIGHT_ENDPOINT_MARGIN))
            is_remote = ~_dilate(self._is_endpoint, OPEN_FLOOR_DISTANCE / lattice.spacing)
            self._is_endpoint |= is_remote & (self._endpoint_space.headings > 0)
        if not self._is_endpoint.any():
            raise self._make_error("no position has the clearance that a start needs")

        self._regions = self._space.label_regions()
        self._known_goals = self._find_goals_by_region()
        if not self._known_goals:
            raise self._make_error(
                f"no two positions min_distance={rules.min_distance:g} m apart are joined by a wide enough route "
                f"of min_route={rules.min_route:g} to max_route={rules.max_route:g} m"
            )
        is_covered = np.isin(self._regions, list(self._known_goals))
        self._starts = np.argwhere(self._is_endpoint & is_covered)
        self.coverage = float(is_covered.sum() / is_passable.sum())

    def sample(self, rng: np.random.Generator) -> Episode:
        """A uniformly random start where that has any goal, and a uniformly random one of its goals."""
        for _ in range(UNIFORM_ATTEMPTS):
            goals = self._find_goals(self._starts[rng.integers(len(self._starts))], rng)
            if len(goals.nodes):
                break
        else:
            region = self._regions[self._space.lattice.get_node(goals.start.position)]
            goals = self._sweep(goals.farthest, rng) or self._known_goals[region]
        index = rng.integers(len(goals.nodes))
        goal = self._space.lattice.get_position(*goals.nodes[index])
        return Episode(self.world, goals.start, goal, route_length=float(goals.route_lengths[index]))

    def _find_goals_by_region(self) -> dict[int, Goals]:
        """One start with its goals, for each region that has any."""
        lattice, rng, goals_by_region = self._space.lattice, np.random.default_rng(0), {}
        regions = np.where(self._is_endpoint, self._regions, 0)
        for region, window in enumerate(ndimage.find_objects(regions), start=1):
            if window and np.hypot(*regions[window].shape) * lattice.spacing >= self._rules.min_distance:
                clearance = lattice.clearance[window] * (regions[window] == region)
                node = np.add(np.unravel_index(clearance.argmax(), clearance.shape), (window[0].start, window[1].start))
                if goals := self._sweep(node, rng):
                    goals_by_region[region] = goals
        return goals_by_region

    def _sweep(self, node: Nodes, rng: np.random.Generator) -> Goals | None:
        """Moves the start to the farthest endpoint until it has goals, which finds a region's longest routes."""
        for _ in range(SWEEP_COUNT):
            goals = self._find_goals(node, rng)
            if len(goals.nodes):
                return goals
            node = goals.farthest
        return None

    def _find_goals(self, node: Nodes, rng: np.random.Generator) -> Goals:
        rules, lattice, (row, column) = self._rules, self._space.lattice, node
        space = self._endpoint_space if self._endpoint_space.headings[row, column] else self._space
        start = Pose(*lattice.get_position(row, column), space.sample_heading(row, column, rng))
        window, lengths = self._space.compute_route_lengths(start, rules.max_route)
        is_reached = np.isfinite(lengths)
        nodes = np.argwhere(is_reached) + lattice.get_node(window.origin)
        is_endpoint = self._is_endpoint[tuple(nodes.T)]
        nodes, lengths = nodes[is_endpoint], lengths[is_reached][is_endpoint]
        is_goal = (lengths >= rules.min_route) & (np.hypot(*(nodes - node).T) * lattice.spacing >= rules.min_distance)
        return Goals(start, nodes[is_goal], lengths[is_goal], nodes[lengths.argmax()])

    def _make_error(self, reason: str) -> NoSpaceError:
        return NoSpaceError(f"map '{self.world.name}' has no room for an episode: {reason}")


def _dilate(mask: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    return np.asarray(ndimage.distance_transform_edt(~mask) <= radius) if mask.any() else mask
