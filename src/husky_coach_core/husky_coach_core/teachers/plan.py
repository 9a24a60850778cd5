"""The thesis's teacher: equations 3.4 to 3.6."""

import math

from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import bearing
from husky_coach_core.teachers.base import Correction, Situation, sign_beyond
from husky_coach_core.teachers.path_tracker import PathTracker
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import Planner

PLAN_STEP = 0.375  # 15 NavFn poses on a 0.05 m map
THRESHOLDS = (0.01, 0.02)  # table 4.3


class PlanTeacher:
    """Compares where the action leads in one period with the next point of the plan."""

    def __init__(self, config: RunConfig, planner: Planner) -> None:
        self._planner, self._period = planner, config.robot.period
        # The thesis lists the thresholds with each algorithm's settings.
        self._thresholds = config.learner.get("coach", {}).get("error_threshold", THRESHOLDS)

    def begin(self, episode: Episode, seed: int) -> None:
        """Plan a route for `episode`."""
        self._path_tracker = PathTracker(self._planner, episode)

    def correct(self, situation: Situation) -> list[Correction]:
        """Return the signs of the range error and the bearing error."""
        target = self._path_tracker.get_lookahead_point(situation.pose, PLAN_STEP)
        range_error = math.hypot(*target) - situation.action.v * self._period
        bearing_error = bearing(target) - situation.action.w * self._period
        signs = sign_beyond(range_error, self._thresholds[0]), sign_beyond(bearing_error, self._thresholds[1])
        return [Correction(situation.step, signs)]
