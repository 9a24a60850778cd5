"""The settings of a training run."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from husky_coach_core.config.base import Section
from husky_coach_core.config.task import TaskConfig

MAX_STEPS = 1_000_000_000
MAX_VALIDATIONS = 100_000  # in one run


class ValidationConfig(Section):
    """When the policy is scored and a checkpoint is saved."""

    every: PositiveInt | None = None  # steps between validations; by default the interval grows to a fifth of the run
    also_at: tuple[PositiveInt, ...] = ()  # further steps
    episodes: int = Field(default=50, ge=1, le=100_000)


class RunConfig(TaskConfig):
    """What a training run needs. Build one with `training.settings.make_config` to get an algorithm's defaults."""

    format_version: Literal[3] = 3
    algorithm: str = "coached"
    teacher: str = "lookahead"
    real_time: bool = False  # a person or a real robot sets the step rate, so updates run in a background thread
    steps: int = Field(default=60_000, ge=1, le=MAX_STEPS)
    seed: NonNegativeInt = Field(default=0, lt=2**63)
    device: Literal["cpu", "cuda"] = "cpu"
    start_from: str | None = None
    validation: ValidationConfig = ValidationConfig()
    learner: dict[str, Any] = Field(default={})  # checked by the algorithm's own Settings

    @model_validator(mode="after")
    def _check_validation_count(self) -> Self:
        if (interval := self.validation.every) and self.steps > interval * MAX_VALIDATIONS:
            raise ValueError(f"steps / validation.every must be at most {MAX_VALIDATIONS:,}: raise validation.every")
        return self
