"""The thesis's observation (section 3.2): a thinned point cloud, the goal and the velocity."""

import torch
from torch import Tensor

from husky_coach_core.config import RobotConfig
from husky_coach_core.features.encoder import SECTOR_ANGLES, SECTOR_COUNT, Encoder

CLOUD_POINTS = 30
STATE_SIZE = 4
MAX_RANGE = 6.0  # metres; an empty sector gives a point this far away
POINT_SCALE = 2.0
INVERSION_SCALE = 5.0
GOAL_SCALE = 5.0


class PointCloudEncoder(Encoder):
    """The nearest point in each of CLOUD_POINTS sectors as (x, y) pairs, then goal (x, y) and velocity (v, w).

    A maximum over points sees mostly the outermost ones. `inverted` makes those the nearest obstacles: each point keeps
    its bearing, and lies at the inverse of its distance.
    """

    size = 2 * CLOUD_POINTS + STATE_SIZE

    def __init__(self, robot: RobotConfig, inverted: bool) -> None:
        super().__init__(robot)
        self._inverted = inverted

    def forward(self, points: Tensor, goal: Tensor, velocity: Tensor, applied: Tensor) -> tuple[Tensor]:
        distance, offset = self.compute_sector_ranges(points, MAX_RANGE).reshape(CLOUD_POINTS, -1).min(dim=1)
        angle = SECTOR_ANGLES[offset + torch.arange(0, SECTOR_COUNT, SECTOR_COUNT // CLOUD_POINTS)]
        radius = (
            INVERSION_SCALE * self.robot.circumscribed_radius / distance if self._inverted else distance / POINT_SCALE
        )
        cloud = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)
        speeds = velocity / torch.tensor(self.robot.limits)
        return (torch.cat([cloud.flatten(), goal / GOAL_SCALE, speeds]),)
