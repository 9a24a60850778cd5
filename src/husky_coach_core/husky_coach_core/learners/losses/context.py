"""The losses that train PEARL's context encoder, besides that of the critic."""

import torch
from torch import Tensor, nn

from husky_coach_core.learners.models.context import Context, Posterior

MOTION_STD = 0.15  # of one step's scaled change of velocity


def compute_kl_divergence(posterior: Posterior) -> Tensor:
    """Return the batch's mean Kullback-Leibler divergence of `posterior` from the unit Gaussian."""
    return (posterior.variance + posterior.mean.square() - 1 - posterior.variance.log()).sum(dim=1).mean() / 2


def compute_motion_loss(decoder: nn.Module, context: Context, latent: Tensor) -> Tensor:
    """Return the Gaussian negative log-likelihood of the velocity changes in `context`, as decoded from `latent`."""
    latents = latent[:, None].expand(-1, context.inputs.shape[1], -1)
    prediction: Tensor = decoder(torch.cat([context.inputs, latents], dim=2))
    return (context.mask * (prediction - context.velocity_change).square()).sum(dim=2).mean() / (2 * MOTION_STD**2)
