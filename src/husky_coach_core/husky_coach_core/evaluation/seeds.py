"""Seeds of episodes."""

from enum import IntEnum

import numpy as np


class SeedStream(IntEnum):
    """Separate families of seeds, so that no seed scores a policy on the worlds that it trained in."""

    TRAINING = 1
    VALIDATION = 2
    EVALUATION = 3

    def get_seed(self, seed: int, episode_index: int) -> int:
        """Under 2**63, so that it fits a ROS message or parameter."""
        return int(np.random.SeedSequence([self, episode_index, seed]).generate_state(1, np.uint64)[0]) >> 1
