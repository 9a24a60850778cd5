"""PEARL's inference network, and an actor that is conditioned on its latent variable z."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from husky_coach_core.features.compass import COMPASS_SIZE
from husky_coach_core.features.context import COMMAND_WINDOW, CONTEXT_LENGTH, HISTORY_LENGTH, SERIES_COUNT
from husky_coach_core.learners.models.compass import CompassActor, CompassSettings
from husky_coach_core.learners.models.mlp import build_mlp

LATENT_SIZE = 6
STEP_INPUT_SIZE = 2 * COMMAND_WINDOW + 2
CONDITIONING_SIZE = 2 * COMMAND_WINDOW + LATENT_SIZE + 1
VELOCITY_CHANGE_SCALE = 5.0
MIN_STD, MAX_STD = 0.03, 0.4


class Context(NamedTuple):
    """The recent steps, as tensors of shape (batch, step, ...)."""

    inputs: Tensor  # the commands that may affect the step, and the velocity before it
    velocity_change: Tensor
    mask: Tensor  # 0 for padding

    @classmethod
    def from_features(cls, features: Tensor) -> Self:
        """Extract the context from a batch of `ContextEncoder`'s features."""
        series = features[:, COMPASS_SIZE:].reshape(-1, SERIES_COUNT, HISTORY_LENGTH).transpose(1, 2)
        before, after = series[:, 1 : CONTEXT_LENGTH + 1, 2:4], series[:, :CONTEXT_LENGTH, 2:4]
        commands = [series[:, age : age + CONTEXT_LENGTH, :2] for age in range(COMMAND_WINDOW)]
        inputs, mask = torch.cat([*commands, before], dim=2), series[:, :CONTEXT_LENGTH, 4:]
        return cls(inputs, VELOCITY_CHANGE_SCALE * (after - before), mask)


class Posterior(NamedTuple):
    """A diagonal Gaussian over z."""

    mean: Tensor
    variance: Tensor

    def sample(self) -> Tensor:
        """Return a reparameterised sample. The noise comes from the CPU's generator, which checkpoints store."""
        return self.mean + self.variance.sqrt() * torch.randn(self.mean.shape).to(self.mean.device)


class InferenceNetwork(nn.Module):
    """q(z | context): the unit Gaussian, times one Gaussian factor for each step."""

    def __init__(self) -> None:
        super().__init__()
        self.factors = build_mlp(STEP_INPUT_SIZE + 2, (40, 40), 2 * LATENT_SIZE)

    def forward(self, context: Context) -> Posterior:
        factors = self.factors(torch.cat([context.inputs, context.velocity_change], dim=2))
        means, logits = factors.split(LATENT_SIZE, dim=2)
        precisions = softplus(logits) * context.mask
        variance = 1 / (1 + precisions.sum(dim=1))
        return Posterior(variance * (precisions * means).sum(dim=1), variance)


class AdaptiveActor(CompassActor):
    """`forward` conditions on the posterior's mean. The methods of `CompassActor` take conditioned features."""

    def __init__(self, settings: CompassSettings, use_context: bool) -> None:
        super().__init__(settings, extra_values=CONDITIONING_SIZE)
        self.use_context, self.inference = use_context, InferenceNetwork()

    def forward(self, features: Tensor) -> Tensor:
        posterior = self.infer_posterior(features)
        return self.compute_action(condition_features(features, posterior.mean, posterior))

    def infer_posterior(self, features: Tensor) -> Posterior:
        """Return q(z | context), or the prior if `use_context` is false."""
        zeros = features[:, :LATENT_SIZE] * 0
        return self.inference(Context.from_features(features)) if self.use_context else Posterior(zeros, zeros + 1)

    def compute_action(self, conditioned_features: Tensor) -> Tensor:
        """Return the actions for the result of `condition_features`."""
        return super().forward(conditioned_features)


class GaussianHead(nn.Module):
    """The soft actor's standard deviation around its action."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(COMPASS_SIZE, 2)

    def forward(self, features: Tensor) -> Tensor:
        return MIN_STD + (MAX_STD - MIN_STD) * torch.sigmoid(self.layer(features[:, :COMPASS_SIZE]) / 8 - 0.7)


def condition_features(features: Tensor, latent: Tensor, posterior: Posterior) -> Tensor:
    """Return the compass features, the latest commands, `latent` and the posterior's mean standard deviation."""
    commands = features[:, COMPASS_SIZE : COMPASS_SIZE + 2 * HISTORY_LENGTH].reshape(-1, 2, HISTORY_LENGTH)
    std = posterior.variance.sqrt().mean(dim=1, keepdim=True)
    return torch.cat([features[:, :COMPASS_SIZE], commands[..., :COMMAND_WINDOW].flatten(1), latent, std], dim=1)
