"""The networks of `coached`."""

import math
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from husky_coach_core.config import Section
from husky_coach_core.features.compass import (
    ANGLES,
    BRAKING_PROXIMITY,
    CHANNEL_COUNT,
    COMPASS_SIZE,
    DIRECTION_COUNT,
    DWELL_TIME,
    GOAL_PROGRESS,
    PROBE_COUNT,
    TURN_RATE,
    VELOCITY,
)
from husky_coach_core.learners.models.mlp import apply_to_columns, build_mlp

KERNEL_RADIUS = 2  # a direction's logit also depends on this many directions on each side
LOGIT_SCALE = 4.0  # lets logits grow large in few updates
# A logit bonus for the heading of one second ahead. It grows with the dwell time, which stops oscillation.
HYSTERESIS_GAIN, MAX_HYSTERESIS = 5.0, 3.0
INVERSE_TEMPERATURE = 2.0


class CompassSettings(Section):
    """The `learner.network` section of `coached`."""

    # Whether actions also depend on the proximity in every direction. With it, they overfit to a single map.
    steers_by_nearness: bool = False


class ActionMixture(NamedTuple):
    """For each direction, the logit that the route lies there, and the action to take if it does."""

    logits: Tensor  # (batch, direction)
    actions: Tensor  # (2, batch, direction)

    @classmethod
    def from_action(cls, action: Tensor) -> Self:
        """Return the mixture whose only component is `action`, of shape (batch, 2)."""
        return cls(torch.zeros_like(action[:, :1]), action.T[..., None])


class CompassActor(nn.Module):
    """Scores every direction with one circular convolution, so what it learns about one side holds for all sides.

    A teacher with a map may pass left or right of obstacles that give the same observation. Regression would average
    the two and stall; a mixture keeps both, and selects the likelier.
    The compass features may be followed by `extra_rows` for the logits, and then `extra_values` for the actions.
    """

    headings: Tensor
    basis: Tensor
    coefficient_offset: Tensor

    def __init__(self, settings: CompassSettings, extra_rows: int = 0, extra_values: int = 0, width: int = 24) -> None:
        super().__init__()
        self._proximity_size = DIRECTION_COUNT if settings.steers_by_nearness else 0
        self._channel_count = CHANNEL_COUNT + extra_rows
        self._extra_values_start = COMPASS_SIZE + extra_rows * DIRECTION_COUNT
        self.perceive = nn.Linear(self._channel_count * (2 * KERNEL_RADIUS + 1) + 2, width)  # the convolution
        self.judge = nn.Linear(width, 16)  # a pointwise hidden layer
        self.score = nn.Linear(16, 1)
        self.shortcut = nn.Linear(self._channel_count, 1)
        # An action is a smooth function of the direction: a sum of basis functions, with coefficients from `steer`.
        angle = torch.where(ANGLES.cos() > -0.999, (ANGLES + math.pi) % math.tau - math.pi, 0)
        front = torch.exp(-2 * angle**2) * (ANGLES.cos() > 0)
        basis = [ANGLES.cos(), front, angle.tanh(), (3 * angle).tanh(), torch.ones_like(angle), 3 * angle * front]
        self.steer = build_mlp(self._proximity_size + PROBE_COUNT + 2 + extra_values, (96, 96), 2 * len(basis))
        self.register_buffer("basis", torch.stack(basis), persistent=False)
        self.register_buffer("headings", torch.stack([ANGLES.cos(), ANGLES.sin()]), persistent=False)
        # Scoring the direction to avoid and steering away from it fits the corrections too. This rules that out.
        offset = torch.tensor([[1.0, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0]])
        self.register_buffer("coefficient_offset", offset, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return self.select_action(features, self.compute_mixture(features))

    def compute_mixture(self, features: Tensor) -> ActionMixture:
        """Return a logit and an action for each direction."""
        return ActionMixture(self._compute_logits(features), self._compute_actions(features))

    def select_action(self, features: Tensor, mixture: ActionMixture) -> Tensor:
        """Return the mixture's mean action, after adding the hysteresis to its logits and sharpening them."""
        turn = features[:, TURN_RATE]
        alignment = torch.cat([turn.cos(), turn.sin()], dim=1) @ self.headings
        hysteresis = (HYSTERESIS_GAIN * features[:, DWELL_TIME]).clamp(max=MAX_HYSTERESIS)
        probabilities = (INVERSE_TEMPERATURE * (mixture.logits + hysteresis * alignment)).softmax(dim=1)
        return (probabilities * mixture.actions.clamp(-1, 1)).sum(dim=2).T

    def _compute_logits(self, features: Tensor) -> Tensor:
        # One column for each direction of each sample, which makes every layer a single wide matrix product.
        rows = features[:, : CHANNEL_COUNT * DIRECTION_COUNT]
        if self._channel_count > CHANNEL_COUNT:
            rows = torch.cat([rows, features[:, COMPASS_SIZE : self._extra_values_start]], dim=1)
        rows = rows.reshape(-1, self._channel_count, DIRECTION_COUNT).transpose(0, 1)
        padded = torch.cat([rows[..., -KERNEL_RADIUS:], rows, rows[..., :KERNEL_RADIUS]], dim=2)
        shifted = [padded[..., start : start + DIRECTION_COUNT] for start in range(2 * KERNEL_RADIUS + 1)]
        progress = features[:, GOAL_PROGRESS].T[..., None].expand(-1, -1, DIRECTION_COUNT)
        columns = torch.cat([*shifted, progress]).flatten(1)
        hidden = apply_to_columns(self.judge, apply_to_columns(self.perceive, columns).relu_()).relu_()
        unshifted = columns[KERNEL_RADIUS * self._channel_count : (KERNEL_RADIUS + 1) * self._channel_count]
        logits = apply_to_columns(self.score, hidden) + apply_to_columns(self.shortcut, unshifted)
        return LOGIT_SCALE * logits.reshape(-1, DIRECTION_COUNT)

    def _compute_actions(self, features: Tensor) -> Tensor:
        slices = slice(self._proximity_size), BRAKING_PROXIMITY, VELOCITY, slice(self._extra_values_start, None)
        output: Tensor = self.steer(torch.cat([features[:, columns] for columns in slices], dim=1))
        coefficients = output.reshape(-1, *self.coefficient_offset.shape) + self.coefficient_offset
        return coefficients.transpose(0, 1) @ self.basis / 2


class TwinCritic(nn.Module):
    """Two Q-functions with shared hidden layers. The output has shape (batch, 2)."""

    def __init__(self, feature_size: int = COMPASS_SIZE) -> None:
        super().__init__()
        self.values = build_mlp(DIRECTION_COUNT + feature_size - VELOCITY.start + 2, (64, 64), 2)
        self.values.insert(1, nn.LayerNorm(64))

    def forward(self, features: Tensor, action: Tensor) -> Tensor:
        acceleration = torch.tanh(3 * (action - features[:, VELOCITY]))  # it saturates, as the robot's does
        inputs = torch.cat([features[:, :DIRECTION_COUNT], features[:, VELOCITY.start :], acceleration], dim=1)
        q_values: Tensor = self.values(inputs)
        return q_values
