"""What the thesis's four algorithms share."""

from husky_coach_core.config import RunConfig, Section
from husky_coach_core.features.point_cloud import PointCloudEncoder
from husky_coach_core.learners.base import Learner
from husky_coach_core.learners.models.point_cloud import PointActor, PointSettings

THESIS_DEFAULTS = {
    "world": "simple",
    "teacher": "plan",
    "reward": "thesis",
    "validation": {"every": 10_000, "episodes": 200},
}


class ThesisLearner(Learner):
    """A point cloud encoder and an actor. Subclasses add the updates."""

    class Settings(Section):
        network: PointSettings = PointSettings()

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self.network = PointSettings(**config.learner.get("network", {}))
        self.encoder = PointCloudEncoder(config.robot, self.network.inverted_points)
        self.actor = PointActor(self.network).to(self.device)
