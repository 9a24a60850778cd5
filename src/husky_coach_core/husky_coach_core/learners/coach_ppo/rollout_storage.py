"""The steps of one rollout, and their advantages."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

EXCLUDED = -1e4  # added to a score; finite, so that the entropy is too


class Decision(NamedTuple):
    """What PPO needs to know of one step in each environment."""

    candidates: Tensor  # (env, candidate, feature); the first was driven
    mask: Tensor  # EXCLUDED for a candidate that only fills its row, and otherwise 0
    log_probability: Tensor  # of the first candidate
    state: Tensor


class Proposal(NamedTuple):
    """The policy's output in each environment, before the guard."""

    features: Tensor
    scores: Tensor
    costs: NDArray[np.float32]  # the action

    def get_state(self) -> Tensor:
        """The critic's input: the samples' features, weighted by their probabilities."""
        return (self.scores.softmax(dim=1)[:, None] @ self.features)[:, 0]

    def make_decision(self, driven: NDArray[np.int64], candidate_count: int) -> Decision:
        """The choice of the `driven` sample over the best of those that the guard did not refuse before it."""
        costs, rows = torch.from_numpy(self.costs).to(self.scores.device), torch.arange(len(driven))[:, None]
        first = torch.from_numpy(driven).to(costs.device)[:, None]
        mask = (EXCLUDED * (costs <= costs.gather(1, first))).scatter(1, first, 0.0)
        indices = (self.scores + mask).scatter(1, first, torch.inf).topk(candidate_count).indices
        log_probability = (self.scores + mask).gather(1, indices).log_softmax(dim=1)[:, 0]
        return Decision(self.features[rows, indices], mask.gather(1, indices), log_probability, self.get_state())


class RolloutStorage:
    """As in Gymnasium's vector API, the step after an episode's end shows its last observation, and only resets."""

    def __init__(self) -> None:
        self._decisions: list[Decision] = []
        self._outcomes: list[tuple[NDArray[Any], ...]] = []

    def add_step(self, decision: Decision, *outcome: NDArray[Any]) -> None:
        """`outcome` is the step's rewards, its costs under the constraint, `terminated` and `truncated`."""
        self._decisions.append(decision)
        self._outcomes.append(outcome)

    def get_states(self, last_proposal: Proposal) -> Tensor:
        """The critic's inputs by step and environment, with those after the last step."""
        return torch.stack([*(decision.state for decision in self._decisions), last_proposal.get_state()])

    def get_mean_cost(self) -> float:
        """The constraint's cost for each step."""
        return float(np.mean([outcome[1] for outcome in self._outcomes]))

    def compute_advantages(
        self, values: Tensor, multiplier: float, gamma: float, gae_lambda: float
    ) -> tuple[Decision, Tensor, Tensor]:
        """The decisions, advantages and returns of all steps but the resets. `values` are those of `get_states`."""
        rewards, costs, terminated, truncated = (
            torch.from_numpy(np.stack(field)).to(values.device) for field in zip(*self._outcomes, strict=True)
        )
        has_ended = terminated | truncated
        errors = rewards.float() - multiplier * costs + gamma * values[1:] * ~terminated - values[:-1]
        advantages, later = torch.empty_like(errors), torch.zeros_like(errors[0])
        for step in reversed(range(len(errors))):
            advantages[step] = later = errors[step] + gamma * gae_lambda * later * ~has_ended[step]
        is_step = torch.cat([torch.ones_like(has_ended[:1]), ~has_ended[:-1]])
        decisions = Decision(*(torch.stack(field)[is_step] for field in zip(*self._decisions, strict=True)))
        return decisions, advantages[is_step], (advantages + values[:-1])[is_step]
