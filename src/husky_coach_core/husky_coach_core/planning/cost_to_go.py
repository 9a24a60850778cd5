"""Keeps both levels of the cost-to-go up to date, with a bounded amount of work in each control period."""

import math

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import PlannerSettings
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.planning.costmap import Costmap
from husky_coach_core.planning.heading_cost import (
    ROUTE_CELLS,
    HeadingCostToGo,
    MotionCosts,
    Target,
    compute_heading_cost,
    get_lattice_spacing,
)
from husky_coach_core.planning.navigation_function import NavigationFunction
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.sensing.grid import RollingOccupancyGrid, Surroundings
from husky_coach_core.sensing.obstacle_layer import MAPPING_RANGE
from husky_coach_core.sensing.tracker import BODY_RADIUS

REPLAN_INTERVAL = 0.19  # seconds between updates, which alternate between the levels
WAITING_TIME = 6.0  # seconds that a person may stand before a route is sought round them
STANDING_TIME = 0.5  # seconds after which a person is an obstacle in the second level
KEPT_DISTANCE = 2.0  # metres beyond the robot's radius within which obstacles are never forgotten
MAX_VIRTUAL_OBSTACLES = 16
TRAIL_RADIUS, TRAIL_AGE = 0.7, 1.5  # metres and seconds within which points near a track were left by it
BODY_OUTLINE = (BODY_RADIUS + 0.08) * np.array(
    [(math.cos(angle), math.sin(angle)) for angle in np.arange(16) * math.tau / 16]
)


class CostToGo:
    """Moving objects are left out of both levels, since the trajectories' features account for them."""

    def __init__(self, footprint: Footprint, grid: RollingOccupancyGrid) -> None:
        self._footprint, self._grid = footprint, grid
        self.costmap = Costmap()
        self._navigation = NavigationFunction(self.costmap)
        self.route_length = ROUTE_CELLS * get_lattice_spacing(footprint)
        self.clear_target()

    @property
    def has_no_route(self) -> bool:
        return self._navigation.has_no_route

    def clear_target(self) -> None:
        self._navigation.clear()
        self.heading_cost: HeadingCostToGo | None = None
        self.remaining_cost = math.inf  # to the target, in metres of open ground
        self._virtual_obstacles: Floats = np.empty((0, 2))
        self._update_time, self._is_heading_next, self._has_forgotten = -math.inf, False, False

    def update(
        self,
        pose: Pose,
        target: Target,
        surroundings: Surroundings,
        tracks: Floats,
        settings: PlannerSettings,
        timestamp: float,
        motion: MotionCosts | None,
    ) -> None:
        """Does this control period's share of the work. Without `motion`, the second level is left out."""
        if abs(timestamp - self._update_time) < REPLAN_INTERVAL and not self._navigation.is_searching:
            return
        if not self._is_heading_next or self._navigation.is_searching:
            self._update_positions(pose, target, surroundings, tracks, settings, timestamp)
        radius, field = self._footprint.min_width / 2, self._navigation.field
        route, self.remaining_cost = self._navigation.get_route(pose.position, radius, self.route_length)
        if field is None or motion is None:
            self.heading_cost = None
        elif len(route) and (self._is_heading_next or self.heading_cost is None):
            points = self._collect_points(surroundings.obstacles, surroundings.dark, tracks, STANDING_TIME, timestamp)
            self.heading_cost = compute_heading_cost(
                self._footprint, settings, motion, pose, points, field, route, target
            )
        self._update_time, self._is_heading_next = timestamp, not self._is_heading_next

    def add_virtual_obstacle(self, position: Point) -> None:
        """Closes a passage that seems open, but that the robot has failed to pass. It lasts until the next target."""
        self._virtual_obstacles = np.vstack([self._virtual_obstacles[1 - MAX_VIRTUAL_OBSTACLES :], position])

    def _update_positions(
        self,
        pose: Pose,
        target: Target,
        surroundings: Surroundings,
        tracks: Floats,
        settings: PlannerSettings,
        timestamp: float,
    ) -> None:
        navigation, width = self._navigation, self._footprint.min_width
        if not navigation.is_searching or not self._is_heading_next:
            obstacles = self._grid.obstacles.get_points(pose.x, pose.y, MAPPING_RANGE + 1)
            points = self._collect_points(obstacles, surroundings.dark, tracks, WAITING_TIME, timestamp)
            self.costmap.update(pose.x, pose.y, points, width + 2 * settings.margin, settings.preferred_clearance)
        navigation.update(pose.position, target.position, settings.goal_tolerance, width / 2)
        if navigation.has_no_route:
            self._forget_hidden_obstacles(pose, target.position, timestamp)
        if navigation.has_failed:  # the only route is worth another attempt
            self._virtual_obstacles = self._virtual_obstacles[:0]

    def _collect_points(
        self, obstacles: Floats, dark: Floats, tracks: Floats, standing_time: float, timestamp: float
    ) -> Floats:
        """What a level plans round. Of the people, it has the bodies of those who have stood for `standing_time`."""
        bodies = tracks[tracks[:, 4] >= standing_time, None, :2] + BODY_OUTLINE
        still = _remove_tracked_points(obstacles, tracks, timestamp)
        return np.concatenate([still, dark, self._virtual_obstacles, bodies.reshape(-1, 2)])

    def _forget_hidden_obstacles(self, pose: Pose, target: Point, timestamp: float) -> None:
        """What closes the route may have gone since it was seen. The next scans restore whatever is still in view.

        Obstacles on the target are always forgotten, but all others only once, or the robot would explore for ever.
        """
        obstacles, radius = self._grid.obstacles, self._footprint.circumscribed_radius
        if not self.costmap.is_passable(np.array(target)):
            if math.dist(pose.position, target) > KEPT_DISTANCE + 2 * radius:
                obstacles.remove_points(obstacles.get_points(*target, radius)[:, :2])
        elif not self._has_forgotten:
            kept = obstacles.get_points(pose.x, pose.y, KEPT_DISTANCE + radius)[:, :2]
            self._has_forgotten = True
            self.costmap.clear()
            obstacles.clear()
            obstacles.add_points(kept, timestamp)


@kernel
def _remove_tracked_points(points: Floats, tracks: Floats, timestamp: float) -> Floats:
    """The positions of those `points` that are not on a tracked object, nor newly left behind by one."""
    kept, count = np.empty((len(points), 2)), 0
    for point in range(len(points)):
        x, y, is_tracked = points[point, 0], points[point, 1], False
        radius = TRAIL_RADIUS if timestamp - points[point, 2] < TRAIL_AGE else BODY_RADIUS
        for track in range(len(tracks)):
            is_tracked |= (x - tracks[track, 0]) ** 2 + (y - tracks[track, 1]) ** 2 < radius**2
        if not is_tracked:
            kept[count, 0], kept[count, 1] = x, y
            count += 1
    return kept[:count]
