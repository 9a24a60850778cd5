"""The thesis's actor and critic (figure 3.3): a shared MLP on every point, and max pooling over the points."""

from typing import Annotated, cast

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from husky_coach_core.config import Section
from husky_coach_core.features.point_cloud import CLOUD_POINTS, STATE_SIZE
from husky_coach_core.learners.models.mlp import apply_to_columns

STATE_WIDTH = 32
Width = Annotated[int, Field(ge=1, le=2048)]


class PointSettings(Section):
    """The `learner.network` section of the thesis's algorithms."""

    point_widths: tuple[Annotated[int, Field(ge=1, le=128)], Width] = (8, 16)
    width: Width = 64
    inverted_points: bool = True


class PointNet(nn.Sequential):
    """Maps points of shape (batch, point, 2) to each output channel's maximum over the points.

    Intermediate tensors are (unit, point, batch), because the batch is the only dimension long enough to vectorise.
    """

    def __init__(self, hidden_size: int, channel_count: int) -> None:
        super().__init__(nn.Linear(2, hidden_size), nn.LeakyReLU(inplace=True), nn.Linear(hidden_size, channel_count))

    def forward(self, points: Tensor) -> Tensor:
        points, output_layer = points.permute(2, 1, 0).contiguous(), cast(nn.Linear, self[2])
        with torch.no_grad():
            channels: Tensor = torch.tensordot(output_layer.weight, self._compute_hidden(points), dims=1)
        if not torch.is_grad_enabled():
            return channels.amax(dim=1).T + output_layer.bias
        # A maximum depends on one point, so autograd records only that point for each channel, in half the time.
        # Pooling finds the indices several times as fast as `argmax` does.
        _, indices = max_pool2d(channels[:, :, None].permute(0, 3, 1, 2), (points.shape[1], 1), return_indices=True)
        hidden = self._compute_hidden(points.gather(1, indices.flatten(1).expand(2, -1, -1)))
        return (output_layer.weight.T[..., None] * hidden).sum(dim=0).T + output_layer.bias

    def _compute_hidden(self, points: Tensor) -> Tensor:
        hidden: Tensor = self[1](apply_to_columns(cast(nn.Linear, self[0]), points.flatten(1)))
        return hidden.reshape(-1, *points.shape[1:])


class _PointNetwork(nn.Module):
    def __init__(self, settings: PointSettings, action_size: int, output_size: int) -> None:
        super().__init__()
        (hidden_size, channel_count), width = settings.point_widths, settings.width
        self.per_point = PointNet(hidden_size, channel_count)
        self.state = nn.Linear(STATE_SIZE + action_size, STATE_WIDTH)
        self.head = nn.Sequential(
            nn.LeakyReLU(),  # it commutes with the maximum, and costs far less after it
            nn.Linear(channel_count + STATE_WIDTH, width),
            nn.LeakyReLU(),
            nn.Linear(width, width),
            nn.LeakyReLU(),
            nn.Linear(width, output_size),
        )

    def _compute_output(self, features: Tensor, *action: Tensor) -> Tensor:
        cloud, state = features[:, : 2 * CLOUD_POINTS], features[:, 2 * CLOUD_POINTS :]
        pooled = self.per_point(cloud.reshape(-1, CLOUD_POINTS, 2))
        output: Tensor = self.head(torch.cat([pooled, self.state(torch.cat([state, *action], dim=1))], dim=1))
        return output


class PointActor(_PointNetwork):
    """Maps a batch of features to actions in [-1, 1]."""

    def __init__(self, settings: PointSettings) -> None:
        super().__init__(settings, action_size=0, output_size=2)

    def forward(self, features: Tensor) -> Tensor:
        return self._compute_output(features).tanh()


class PointCritic(_PointNetwork):
    """Maps a batch of features and actions to Q-values."""

    def __init__(self, settings: PointSettings) -> None:
        super().__init__(settings, action_size=2, output_size=1)

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        return self._compute_output(features, action).squeeze(1)
