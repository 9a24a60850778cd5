"""The record of one episode."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.configuration_space import compute_path_length
from husky_coach_core.world.episodes import Episode


@dataclass(frozen=True)
class EpisodeResult:
    """`poses` and `people` have one entry for the start, and one for each step."""

    episode: Episode
    outcome: Outcome
    total_reward: float
    near_steps: int  # within `episodes.near_distance` of a point
    poses: Sequence[Pose]
    people: Sequence[Floats]
    # The rest is known only where the environment runs in this process.
    reason: str = ""  # of a failure
    duration: float | None = None  # simulated seconds
    min_clearance: float | None = None  # metres from the footprint to the map and to people, capped at 0.5
    person_contact: bool = False  # whether a collision was with a person

    @property
    def steps(self) -> int:
        return len(self.poses) - 1

    @property
    def path_length(self) -> float:
        return compute_path_length(np.array(self.poses))
