"""The core's pedestrians, as cylinders that are moved in Gazebo before each step."""

import math
from collections.abc import Callable

from husky_coach_core.config import PeopleConfig, RobotConfig
from husky_coach_core.geometry import NOBODY, Floats, Pose, Velocity
from husky_coach_core.simulation.pedestrians import LEG_RADIUS, Crowd
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names

HIDDEN_HEIGHT = -10.0  # metres above the ground


def list_model_names(people: PeopleConfig) -> list[str]:
    """One model for each body, or for each leg."""
    return [names.get_pedestrian_model_name(index) for index in range(people.count[1] * (2 if people.legs else 1))]


def get_model_radius(people: PeopleConfig) -> float:
    """The radius of each cylinder."""
    return people.radius * (LEG_RADIUS if people.legs else 1)


class GazeboPedestrians:
    """The models have no collision shapes, so contact is computed as in the built-in simulator."""

    def __init__(
        self, robot: RobotConfig, people: PeopleConfig, move_model: Callable[[str, Pose, float], None]
    ) -> None:
        self._robot, self._model_names, self._move_model = robot, list_model_names(people), move_model
        self._crowd: Crowd | None = None

    @property
    def people(self) -> Floats:
        return self._crowd.people if self._crowd else NOBODY

    def hide(self) -> None:
        """Move all models below the ground."""
        self._crowd = None
        for name in self._model_names:
            self._move_model(name, Pose(0, 0, 0), HIDDEN_HEIGHT)

    def reset(self, episode: Episode) -> None:
        """Move the models to the start positions of the episode's pedestrians."""
        self._crowd = Crowd(episode, self._robot)
        self._update_models(self._crowd)

    def step(self, pose: Pose, velocity: Velocity) -> None:
        """Advance one control period, given the robot's state at its start."""
        if self._crowd:
            self._crowd.step(pose, velocity)
            self._update_models(self._crowd)

    def compute_clearance(self, pose: Pose) -> float:
        """The minimum distance from the footprint to a pedestrian during the last step."""
        return self._crowd.compute_clearance(pose) if self._crowd else math.inf

    def _update_models(self, crowd: Crowd) -> None:
        for name, (x, y) in zip(self._model_names, crowd.get_visible_discs()[0].tolist(), strict=False):
            self._move_model(name, Pose(x, y, 0), 0.0)
