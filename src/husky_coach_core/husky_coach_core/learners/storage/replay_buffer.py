"""Transitions for off-policy learning, sampled as n-step returns."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from husky_coach_core.common.jit import kernel
from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.memory import Rows, Table
from husky_coach_core.learners.state import Stateful
from husky_coach_core.policy.graph import Array


class TransitionBatch(NamedTuple):
    """The target for Q(features, action) is reward + discount * Q(next_features, ...)."""

    features: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor
    next_features: Tensor


class ReplayBuffer(Stateful):
    """The latest `capacity` states in order, each stored once."""

    def __init__(self, capacity: int, feature_size: int, device: torch.device) -> None:
        # `has_action` is 0 in the last state of an episode, and `non_terminal` is 0 there if the episode terminated.
        self.table = Table(
            capacity, device, features=(feature_size,), action=(2,), reward=(), has_action=(), non_terminal=()
        )
        self.device, self.in_episode = device, False

    def __len__(self) -> int:
        return len(self.table)

    def add(self, transition: Transition) -> None:
        """Store `transition`, overwriting the oldest states if the buffer is full."""
        table, non_terminal = self.table, not transition.terminated
        if self.in_episode and self._is_newest_state(transition.features):
            table.added -= 1  # that row has no action yet, so it is written again
        table.add(
            features=transition.features,
            action=transition.action,
            reward=transition.reward,
            has_action=1,
            non_terminal=1,
        )
        table.add(features=transition.next_features, action=0, reward=0, has_action=0, non_terminal=non_terminal)
        self.in_episode = non_terminal and not transition.truncated

    def sample(self, rng: np.random.Generator, batch_size: int, gamma: float, n_steps: int = 1) -> TransitionBatch:
        """Sample uniformly. Each reward is the discounted sum over `n_steps` steps, or up to its episode's end."""
        table, columns = self.table, self.table.columns
        rows = rng.integers(len(table), size=batch_size)
        next_rows, returns, discounts = _compute_returns(
            rows, columns["has_action"], columns["non_terminal"], columns["reward"], gamma, n_steps
        )
        return TransitionBatch(
            table.take("features", rows),
            table.take("action", rows),
            torch.from_numpy(returns).to(self.device),
            torch.from_numpy(discounts).to(self.device),
            table.take("features", next_rows),
        )

    def _is_newest_state(self, features: Array) -> bool:
        """False after an episode that was abandoned between two steps."""
        newest = self.table.columns["features"][(self.table.added - 1) % self.table.capacity]
        return bytes(newest) == bytes(features.astype(np.float16))


@kernel
def _compute_returns(
    rows: Rows, has_action: Array, non_terminal: Array, rewards: Array, gamma: float, n_steps: int
) -> tuple[Rows, Array, Array]:
    """Return each row's bootstrap row, return and discount. A row without an action is moved back, in place."""
    next_rows, capacity = np.empty_like(rows), len(rewards)
    returns, discounts = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        row -= has_action[row] == 0  # the last state of an episode stands for the step into it
        # If that step has been overwritten, `row` is now the newest state, which has no action either.
        row -= has_action[row] == 0
        rows[index], total, discount = row, 0.0, 1.0
        while row < rows[index] + n_steps and has_action[row % capacity]:
            total, discount, row = total + discount * rewards[row % capacity], discount * gamma, row + 1
        next_rows[index], returns[index], discounts[index] = row, total, discount * non_terminal[row % capacity]
    return next_rows, returns, discounts
