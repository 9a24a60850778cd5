"""The policy network of `coach_ppo`."""

from collections.abc import Sequence

from torch import Tensor, nn

from husky_coach_core.learners.models.mlp import build_mlp
from husky_coach_core.planning.features import FEATURE_COUNT

SCORE_SCALE = 4.0  # a choice among similar trajectories needs large logits


class TrajectoryScorer(nn.Module):
    """Maps features of shape (..., samples, FEATURE_COUNT) to one logit for each sample."""

    def __init__(self, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.layers = build_mlp(FEATURE_COUNT, hidden_sizes, 1)

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.layers(features)[..., 0]
        return SCORE_SCALE * scores
