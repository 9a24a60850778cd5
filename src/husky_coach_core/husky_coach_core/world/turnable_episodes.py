"""Random episodes whose routes let the robot turn on the spot everywhere, as end-to-end policies need."""

import math

import numpy as np
from scipy import ndimage

from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import Pose
from husky_coach_core.planning.marching import compute_costs
from husky_coach_core.world.episodes import MAX_ATTEMPTS, Episode, NoSpaceError
from husky_coach_core.world.generator import generate_world
from husky_coach_core.world.grid import World

DETOUR_WEIGHT_RANGE = (0.2, 2.5)  # a goal's weight is the metres of its detour, within these bounds


class TurnableEpisodes:
    """Random episodes on one world. Raises NoSpaceError at once if there are none."""

    def __init__(self, world: World, robot: RobotConfig, rules: EpisodeRules, favour_detours: bool = False) -> None:
        self.world, self._robot, self._rules, self._favour_detours = world, robot, rules, favour_detours
        # Lattice clearance can be this much too high, where the nearest obstacle is a cell's corner.
        self._end_clearance = (
            robot.circumscribed_radius + rules.start_margin + (math.sqrt(0.5) - 0.5) * world.resolution
        )
        self._starts = self._find_start_nodes()

    def sample(self, rng: np.random.Generator) -> Episode:
        """A uniformly random start, and a random goal among those that the rules allow from there."""
        for _ in range(MAX_ATTEMPTS):
            start = self.world.lattice.get_position(*self._starts[rng.integers(len(self._starts))])
            window = self.world.lattice.crop(self.world.lattice.get_window(start, self._rules.max_route + 1))
            traversal_cost = np.where(
                window.clearance >= self._robot.circumscribed_radius, np.float32(window.spacing), np.float32(np.inf)
            )
            row, column = window.get_node(start)
            route = compute_costs(traversal_cost, (row, column), self._rules.max_route)
            rows, columns = np.nonzero(np.isfinite(route) & (window.clearance >= self._end_clearance))
            straight = np.hypot(rows - row, columns - column) * window.spacing
            weights = 1.0 * ((straight >= self._rules.min_distance) & (route[rows, columns] >= self._rules.min_route))
            if self._favour_detours:
                weights *= np.clip(route[rows, columns] - straight, *DETOUR_WEIGHT_RANGE)
            if weights.any():
                goal = rng.choice(len(weights), p=weights / weights.sum())
                heading = rng.uniform(-math.pi, math.pi)
                return Episode(
                    self.world,
                    Pose(*start, heading),
                    window.get_position(rows[goal], columns[goal]),
                    route_length=float(route[rows[goal], columns[goal]]),
                )
        raise self._make_error(
            f"no route is from min_route={self._rules.min_route:g} to max_route={self._rules.max_route:g} m long"
        )

    def _find_start_nodes(self) -> np.ndarray:
        lattice = self.world.lattice
        has_clearance = lattice.clearance >= self._end_clearance
        if not has_clearance.any():
            raise self._make_error(
                f"no position has {self._robot.circumscribed_radius + self._rules.start_margin:.2f} m of clearance"
            )
        regions = np.where(has_clearance, ndimage.label(lattice.clearance >= self._robot.circumscribed_radius)[0], 0)
        angles = np.linspace(0, math.tau, 32, endpoint=False)
        directions = np.array([np.cos(angles), np.sin(angles)], np.float32)
        starts = []
        for label, box in enumerate(ndimage.find_objects(regions), start=1):
            if box is None:
                continue
            nodes = (np.argwhere(regions[box] == label) + (box[0].start, box[1].start)).astype(np.int32)
            sides = nodes.max(axis=0) - nodes.min(axis=0)
            if sides.max() * lattice.spacing < 2 * self._rules.min_distance:
                # In a small region only some nodes have a distant enough goal, and the farthest is on its outline.
                outline = nodes[(nodes @ directions).argmax(axis=0)]
                farthest = np.linalg.norm(nodes[:, None] - outline, axis=2).max(axis=1)
                nodes = nodes[farthest * lattice.spacing >= self._rules.min_distance]
            starts.append(nodes)
        if not any(map(len, starts)):
            raise self._make_error(
                f"no two positions {self._rules.min_distance:g} m apart are joined by a wide enough route"
            )
        return np.concatenate(starts)

    def _make_error(self, reason: str) -> NoSpaceError:
        return NoSpaceError(f"map '{self.world.name}' has no room for an episode: {reason}")


class GeneratedEpisodes:
    """Each episode in a new world, mostly with an obstacle between start and goal."""

    def __init__(self, robot: RobotConfig, rules: EpisodeRules) -> None:
        self._robot, self._rules = robot, rules

    def sample(self, rng: np.random.Generator) -> Episode:
        """Generates worlds until one has space for an episode."""
        for _ in range(MAX_ATTEMPTS):
            try:
                world = generate_world(rng, self._robot.circumscribed_radius)
                return TurnableEpisodes(world, self._robot, self._rules, favour_detours=True).sample(rng)
            except NoSpaceError:
                continue
        raise NoSpaceError("generated worlds have no room for an episode of this robot under these rules")
