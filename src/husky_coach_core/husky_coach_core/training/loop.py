"""The protocol between `Trainer` and the loop that collects experience and learns from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from husky_coach_core.config import RunConfig
from husky_coach_core.learners.algorithm import Algorithm
from husky_coach_core.task.environment import Environment
from husky_coach_core.teachers.base import Teacher
from husky_coach_core.training.metrics import Metrics


@dataclass
class LoopContext:
    """What the trainer shares with its loop. The trainer checkpoints `metrics`, `step` and `episode`."""

    config: RunConfig
    env: Environment | None = None  # an external environment, such as Gazebo; with None the loop builds its own
    teacher: Teacher | None = None  # an external teacher; with None the loop builds the config's
    metrics: Metrics = field(default_factory=Metrics)
    step: int = 0  # environment steps so far, which the loop advances
    episode: int = 0  # episodes started so far, which the loop advances
    stop_requested: bool = False


class ValidationResult(NamedTuple):
    """The outcome of one validation."""

    score: float  # the run's best policy is the one with the highest score
    metrics: dict[str, float]  # columns of `metrics.csv`, which must include `success_rate`


class TrainingLoop(Protocol):
    """Constructed from a LoopContext, after torch is seeded. The constructor checks its inputs and writes nothing."""

    @property
    def learner(self) -> Algorithm:
        """The instance of the config's algorithm."""

    @property
    def teacher(self) -> Teacher | None:
        """The teacher in use. If it is a `InteractiveTeacher`, the trainer stops when that person leaves."""

    @property
    def thread_count(self) -> int:
        """The number of threads that torch and BLAS may use."""

    def run_iteration(self) -> Iterator[None]:
        """Collect one episode or rollout and learn from it. Checkpoints are saved only between iterations.

        Yield at least once, each time after advancing `context.step` by any amount and learning from those steps.
        The trainer then reports progress and may validate. With `config.real_time` it validates only between
        iterations, and the iteration must end as soon as `context.stop_requested` is set.
        Raise UnplannableError to skip the iteration, and DivergedError if a value is not finite.
        """

    def estimate_step_cost(self, step: int) -> float:
        """Return the duration of `step` relative to other steps, for the estimate of the remaining time."""

    def export_policy(self) -> bytes:
        """Finish any pending updates, and return the policy file. Raise DivergedError if a weight is not finite."""

    def validate_policy(self, model: bytes) -> ValidationResult:
        """Score the policy file `model` without changing the training state."""

    def load_policy(self, model: bytes) -> None:
        """Start from the weights in the policy file `model`. Raise RuntimeError if they do not fit the network."""

    def state_dict(self) -> dict[str, Any]:
        """Return all that resuming needs, as tensors and plain values. It is called after `export_policy`."""

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned. `context.step` and `context.episode` are already restored."""
