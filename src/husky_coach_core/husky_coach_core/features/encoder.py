"""The base of all preprocessing. It is written once, in torch, and always runs as its ONNX export.

So training and the robot compute the same features, and a policy file needs no code from the release that made it.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from husky_coach_core.config import RobotConfig
from husky_coach_core.features.tracing import export_graph
from husky_coach_core.policy.graph import Array, Graph, open_session
from husky_coach_core.task.step import Observation

SECTOR_COUNT = 120
SECTOR_ANGLES = torch.arange(SECTOR_COUNT) * (math.tau / SECTOR_COUNT)


class Encoder(nn.Module):
    """`forward(points, goal, velocity, applied, *memory)` returns `(features, *memory)` for one observation."""

    size: int  # of the feature vector
    memory: Mapping[str, tuple[int, ...]] = {}  # shapes by name; each starts as zeros

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__()
        self.robot = robot

    def compute_sector_ranges(self, points: Tensor, max_range: float) -> Tensor:
        """Return the distance from the base to the nearest point around each of SECTOR_ANGLES, up to `max_range`."""
        x, y = points[:, 0], points[:, 1]
        distance = torch.sqrt(x * x + y * y)
        inside_footprint = (x.abs() < self.robot.length / 2) & (y.abs() < self.robot.width / 2)
        nearest = torch.full((SECTOR_COUNT,), max_range)
        return nearest.scatter_reduce(
            0, compute_sector_index(x, y, distance), torch.where(inside_footprint, max_range, distance), "amin"
        )


def compute_sector_index(x: Tensor, y: Tensor, distance: Tensor) -> Tensor:
    """Return the index of the sector of each point (x, y), whose norm is `distance`."""
    angle = torch.acos((x / distance.clamp(min=1e-6)).clamp(-1, 1))
    return torch.round(torch.where(y < 0, math.tau - angle, angle) * (SECTOR_COUNT / math.tau)).long() % SECTOR_COUNT


class Featurizer:
    """Applies an encoder to the observations of one episode after another."""

    def __init__(self, encoder: Encoder) -> None:
        self._graph = Graph(open_session(export_graph(encoder, encoder.memory, "features")))

    def reset(self, observation: Observation) -> Array:
        """Clear the encoder's memory, and return the features of an episode's first observation."""
        self._graph.forget()
        return self.step(observation, (0.0, 0.0))

    def step(self, observation: Observation, applied: tuple[float, float]) -> Array:
        """Return the features of the observation that followed the command `applied`."""
        return self._graph(**observation, applied=np.array(applied, np.float32))
