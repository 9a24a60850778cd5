"""The planner's memory of its surroundings."""

from typing import NamedTuple

from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.sensing.beams import Beams
from husky_coach_core.sensing.obstacle_layer import MAPPING_RANGE, ObstacleLayer
from husky_coach_core.sensing.visibility_layer import VisibilityLayer

MIN_VISIBILITY_RADIUS = 2.2  # metres; dark objects within it can be planned round


class Surroundings(NamedTuple):
    """What the grid holds near the robot, as rows that start with x and y in the odometry frame."""

    obstacles: Floats  # the third column is the time of the first hit
    dark: Floats  # the outline of ground that only invalid beams cross
    unknown: Floats  # the outline of ground that has never been seen
    stale: Floats  # the outline of ground that is remembered or assumed to be free


class RollingOccupancyGrid:
    """0.05 m cells in the odometry frame, in a window of fixed size around the robot."""

    def __init__(self, footprint: Footprint) -> None:
        self.obstacles, self.visibility = ObstacleLayer(footprint), VisibilityLayer(footprint)

    def update(self, beams: Beams, pose: Pose, range_noise: float, braking_reach: float) -> None:
        """Adds a scan. Free space is recorded out to `braking_reach` from `pose` at least."""
        self.obstacles.update(beams, pose, range_noise)
        self.visibility.update(beams, pose, min(max(braking_reach, MIN_VISIBILITY_RADIUS), MAPPING_RANGE))

    def get_surroundings(self, pose: Pose, half_size: float, timestamp: float) -> Surroundings:
        """For the square that extends `half_size` metres to each side of `pose`."""
        half_size = min(half_size, MAPPING_RANGE + 1)
        frontiers = self.visibility.get_frontiers(pose.x, pose.y, half_size, timestamp)
        return Surroundings(self.obstacles.get_points(pose.x, pose.y, half_size), *frontiers)

    def clear(self) -> None:
        self.obstacles.clear()
        self.visibility.clear()
