"""The steps at which a run's policy is validated."""

from bisect import bisect

from husky_coach_core.config import RunConfig

FIRST_STEP = 200


class ValidationSchedule:
    """A validation is due once the step count reaches or passes a scheduled step."""

    def __init__(self, config: RunConfig) -> None:
        also_at = (step for step in config.validation.also_at if step <= config.steps)
        self._steps = sorted({*_compute_schedule(config), *also_at})

    def is_due(self, step: int, last_step: int) -> bool:
        """Return whether a scheduled step is after `last_step` and no later than `step`."""
        return bisect(self._steps, step) > bisect(self._steps, last_step)


def _compute_schedule(config: RunConfig) -> list[int]:
    """By default the steps start close together, where learning is quickest, and end a fifth of the run apart."""
    if every := config.validation.every:
        return [*range(every, config.steps, every), config.steps]
    steps = [FIRST_STEP]
    while steps[-1] < config.steps:
        steps.append(steps[-1] + min(2 * steps[-1], max(config.steps // 5, 1000)))
    return [*(step for step in steps if step < config.steps), config.steps]
