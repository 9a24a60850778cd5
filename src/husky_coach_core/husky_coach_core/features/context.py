"""The compass features, and the latest commands with the velocities that followed them."""

import torch
from torch import Tensor

from husky_coach_core.config import RobotConfig
from husky_coach_core.features.compass import COMPASS_SIZE, CompassEncoder

CONTEXT_LENGTH = 50  # steps of context
COMMAND_WINDOW = 6  # commands that may still affect one step's motion
HISTORY_LENGTH = CONTEXT_LENGTH + COMMAND_WINDOW - 1
SERIES_COUNT = 5


class ContextEncoder(CompassEncoder):
    """The compass features, and then SERIES_COUNT rows of HISTORY_LENGTH values, newest first.

    The rows are the command's v and w, the v and w measured after it, and a mask that is 0 for padding.
    A new goal keeps them, since the robot is the same.
    """

    size = COMPASS_SIZE + SERIES_COUNT * HISTORY_LENGTH

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.memory = {**self.memory, "context": (SERIES_COUNT, HISTORY_LENGTH), "route_begun": (1,)}

    def forward(
        self, points: Tensor, goal: Tensor, velocity: Tensor, applied: Tensor, *memory: Tensor
    ) -> tuple[Tensor, ...]:
        (trail, context, started), limits = memory, torch.tensor(self.robot.limits)
        compass, trail = super().forward(points, goal, velocity, applied, trail)
        newest = torch.cat([applied / limits, velocity / limits, started])[:, None]
        # Commands from before a new goal, however long ago, must not seem to have caused what follows it.
        padded = torch.cat([newest.expand(-1, COMMAND_WINDOW - 1), context[:, : 1 - COMMAND_WINDOW]], dim=1)
        context = torch.where(started > 0, torch.cat([newest, context[:, :-1]], dim=1), padded)
        return torch.cat([compass, context.flatten()]), trail, context, started * 0 + 1

    def _fill_mirror_map(self, order: Tensor, signs: Tensor) -> None:
        super()._fill_mirror_map(order, signs)
        signs[COMPASS_SIZE:].view(SERIES_COUNT, HISTORY_LENGTH)[1::2] = -1
