import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.storage.replay_buffer import ReplayBuffer

EPISODES = st.lists(st.tuples(st.integers(1, 7), st.sampled_from(["terminated", "truncated", "abandoned"])), min_size=1)


@given(EPISODES, st.integers(4, 40), st.integers(1, 5))
def test_returns_stop_at_the_end_of_an_episode_and_only_termination_stops_bootstrapping(episodes, capacity, n_steps):
    """States are numbered, and each step's reward is its state's number."""
    buffer, state, expected = ReplayBuffer(capacity, 1, torch.device("cpu")), 0, {}
    for length, ending in episodes[:20]:
        end = state + length
        for now in range(state, end):
            flags = (now + 1 == end and ending == kind for kind in ("terminated", "truncated"))
            buffer.add(
                Transition(now, np.float32([now]), np.float32([now, 0]), now, np.float32([now + 1]), *flags, {}, {})
            )
            reached = min(now + n_steps, end)
            reward = sum(0.5**index * later for index, later in enumerate(range(now, reached)))
            expected[now] = now, reward, 0.5 ** (reached - now) * (reached < end or ending != "terminated"), reached
        state = end + 1
    batch = buffer.sample(np.random.default_rng(0), 64, 0.5, n_steps)
    for features, action, reward, discount, next_features in zip(*batch, strict=True):
        assert (action[0], reward, discount, next_features[0]) == pytest.approx(expected[features.item()])
