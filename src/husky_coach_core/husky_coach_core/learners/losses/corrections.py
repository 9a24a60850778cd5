"""Losses that fit a policy to the bounds that a teacher's corrections put on its actions."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from husky_coach_core.features.compass import BRAKING_PROXIMITY
from husky_coach_core.learners.models.compass import ActionMixture
from husky_coach_core.learners.storage.correction_buffer import CorrectionBatch

HINGE_WIDTH = 0.05  # of the softplus that measures a bound's violation
VIOLATION_SCALE = 0.1  # a violation of this size makes an action e times less likely to be the teacher's
PROXIMITY_EXPONENT = 4  # it confines the overspeed loss to about 0.1 m from an obstacle


def compute_bound_loss(batch: CorrectionBatch, mixture: ActionMixture) -> Tensor:
    """Return the negative log-likelihood that an action drawn from `mixture` is within the bounds, in action units."""
    below, above = batch.low.T[..., None] - mixture.actions, mixture.actions - batch.high.T[..., None]
    violation = (softplus(below, 1 / HINGE_WIDTH) + softplus(above, 1 / HINGE_WIDTH)).sum(dim=0)
    log_likelihood = (mixture.logits.log_softmax(dim=1) - violation / VIOLATION_SCALE).logsumexp(dim=1)
    return -VIOLATION_SCALE * torch.logaddexp(log_likelihood, batch.log_outlier_probability).mean()


def compute_overspeed_loss(batch: CorrectionBatch, action: Tensor) -> Tensor:
    """Return the excess of v over its upper bound near obstacles, where that bound holds for every direction."""
    proximity = batch.features[:, BRAKING_PROXIMITY].amax(dim=1).clamp(0, 1) ** PROXIMITY_EXPONENT
    return (proximity * (action[:, 0] - batch.high[:, 0]).relu()).mean()


def compute_reversing_loss(batch: CorrectionBatch, action: Tensor) -> Tensor:
    """Return the reverse speed beyond what the upper bound on v requires."""
    return (batch.high[:, 0].clamp(max=0) - action[:, 0]).relu().mean()
