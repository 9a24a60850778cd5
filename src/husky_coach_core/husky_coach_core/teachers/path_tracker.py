"""Following a global plan, and replanning when the robot leaves it."""

from husky_coach_core.common.errors import UnplannableError
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner
from husky_coach_core.world.route import Route

MAX_DEVIATION = 0.15  # metres from the plan before a new one is made


class PathTracker:
    """The plan of one episode. The constructor raises UnplannableError if there is no route."""

    def __init__(self, planner: Planner, episode: Episode) -> None:
        self._planner, self._episode = planner, episode
        path = planner.plan(episode, episode.start.position)
        if path is None:
            raise UnplannableError(f"no route to the goal at ({episode.goal.x:.2f}, {episode.goal.y:.2f})")
        self.route = Route(path)

    def get_lookahead_point(self, pose: Pose, distance: float) -> Point:
        """Return the point `distance` along the plan, in the robot's frame. If replanning fails, the plan is kept."""
        has_deviated = self.route.advance(pose.position) > MAX_DEVIATION
        if has_deviated and (path := self._planner.plan(self._episode, pose.position)) is not None:
            self.route = Route(path)
        return pose.to_local(self.route.ahead(distance))
