"""The `learner` section of `coach_ppo`."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from husky_coach_core.config import Section
from husky_coach_core.config.base import Fraction
from husky_coach_core.config.run import MAX_STEPS
from husky_coach_core.planning.trajectories import SAMPLES
from husky_coach_core.task.scenes import SceneSettings

Size = Annotated[int, Field(ge=1, le=1024)]
Count = Annotated[int, Field(ge=1, le=100_000)]


class NetworkSettings(Section):
    hidden_sizes: tuple[Size, ...] = Field(default=(64, 32), min_length=1, max_length=8)


class CorrectionSettings(Section):
    """The first phase."""

    steps: int | None = Field(default=None, ge=0, le=MAX_STEPS)  # by default, see `CoachPpo.get_correction_steps`
    learning_rate: PositiveFloat = 3e-3
    batch_size: Count = 64
    replay_ratio: float = Field(default=4.0, gt=0, le=1000)  # how often a step is learnt from, on average
    buffer_size: Count = 4096
    tolerance: Fraction = 0.04  # of a speed limit; the sign 0 names the samples this near to the chosen one


class PpoSettings(Section):
    """The second phase."""

    learning_rate: PositiveFloat = 2e-3  # it falls linearly to zero
    gamma: Fraction = 0.97
    gae_lambda: Fraction = 0.9
    clip_range: PositiveFloat = 0.2
    entropy_weight: NonNegativeFloat = 0.01
    epochs: Count = 3
    batch_size: Count = 512
    candidates: int = Field(default=16, ge=2, le=len(SAMPLES))  # samples that an update compares


class CoachPpoSettings(Section):
    num_envs: Size = 128
    scenes: SceneSettings = SceneSettings(random_robots=0.6)
    network: NetworkSettings = NetworkSettings()
    corrections: CorrectionSettings = CorrectionSettings()
    ppo: PpoSettings = PpoSettings()
    # The constraint: the largest fraction of steps within `episodes.near_distance` of an obstacle or a person.
    budget: float | None = Field(default=None, gt=0, le=1)
    dual_rate: PositiveFloat = 0.05  # the multiplier's rise after a rollout at twice the budget
    max_multiplier: PositiveFloat = 1.0  # seconds for each near step
