"""Episodes without a map, from the robot's current pose to the operator's goal or the next waypoint."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_core.geometry import Point
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.faults import NotReadyError
from husky_coach_nodes.hardware.transforms import TransformCache
from husky_coach_nodes.navigation.goal import NavigationGoal


class OperatorGoals:
    """The core's EpisodeSource. Goals are kept in odom."""

    def __init__(self, node: Node, transforms: TransformCache, coordinates: Sequence[float], tolerance: float) -> None:
        self._logger, self._transforms, self._tolerance = node.get_logger(), transforms, tolerance
        self._waypoints = [Point(x, y) for x, y in zip(coordinates[::2], coordinates[1::2], strict=True)]
        self._waypoint_cycle = itertools.cycle(self._waypoints)
        self.goal: Point | None = None
        node.create_subscription(PoseStamped, names.GOAL_POSE, self._on_goal, 1)

    def sample(self, rng: np.random.Generator) -> Episode:
        """Return the next episode. Raises NotReadyError if there is no goal."""
        start = self._transforms.get_pose(names.ODOMETRY_FRAME)
        for goal in itertools.chain([self.goal], itertools.islice(self._waypoint_cycle, len(self._waypoints))):
            if goal and math.dist(goal, start.position) > self._tolerance:
                self.goal = goal
                return Episode(None, start, goal)
        self.goal = None
        raise NotReadyError(f"give a goal on {names.GOAL_POSE}, as RViz's goal tool does")

    def complete_goal(self, goal: Point) -> None:
        """Clear `goal`, unless the operator has already replaced it."""
        if self.goal == goal:
            self.clear_goal()

    def clear_goal(self) -> None:
        """Discard the current goal."""
        self.goal = None

    def _on_goal(self, message: PoseStamped) -> None:
        try:
            goal = NavigationGoal.from_pose_msg(message, self._transforms).transform_to_odometry(self._transforms)
        except HuskyCoachError as error:
            self._logger.warning(f"ignored a goal: {error}")
        else:
            self.goal = goal.pose.position
