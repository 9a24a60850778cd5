"""Checks a start and a goal that a user gave."""

import numpy as np

from husky_coach_core.config import RobotConfig
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.episodes import Episode


def find_endpoint_error(episode: Episode, robot: RobotConfig) -> str | None:
    """Why the robot cannot stand at the episode's start, or why its goal is invalid. None if both are valid."""
    world, (x, y, yaw), goal = episode.world, map(float, episode.start), episode.goal
    assert world is not None, "endpoints are checked against a world"
    corners = Footprint.from_robot(robot).corners
    if compute_map_clearance(world.cells_to_obstacle, world.placement, (x, y, yaw), corners, 0.01) == 0:
        return f"the footprint is not on free floor at the start ({x:g}, {y:g})"
    left, right, bottom, top = world.extent
    if not (left < goal.x < right and bottom < goal.y < top) or world.get_clearance(np.array([goal]))[0] < 0:
        return f"the goal ({goal.x:g}, {goal.y:g}) is not on free floor"
    return None
