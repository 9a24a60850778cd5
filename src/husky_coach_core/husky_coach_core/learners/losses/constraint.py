"""The losses of primal-dual learning. The cost critic predicts a discounted cost in [0, 1], as a logit."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from husky_coach_core.features.compass import DWELL_TIME

FADE_START, FADE_END = 0.4, 0.8  # in the dwell time feature: about 2 and 6 s at a standstill


def compute_cost_critic_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Return the cross-entropy of `logits`, of shape (batch, critic), against one `target` for each sample."""
    return binary_cross_entropy_with_logits(logits, target.clamp(max=1)[:, None].expand_as(logits))


def compute_constraint_loss(logits: Tensor, features: Tensor) -> Tensor:
    """Return the predicted cost that the Lagrange multiplier weights in the actor's loss."""
    # Within the critic's short horizon, stopping before a narrow passage costs nothing. So the term fades at a stop.
    weight = ((FADE_END - features[:, DWELL_TIME]) / (FADE_END - FADE_START)).clamp(0, 1)
    # Softplus equals the sigmoid where that is small, and does not saturate where the robot is stuck beside a wall.
    return (weight * softplus(logits)).mean()
