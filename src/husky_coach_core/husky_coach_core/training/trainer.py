"""What training shares across algorithms: progress, stopping, validation, metrics, checkpoints and policy files."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from husky_coach_core.common.errors import DivergedError, HuskyCoachError, InputError, LinkLostError, UnplannableError
from husky_coach_core.common.files import write_atomic
from husky_coach_core.config import RunConfig
from husky_coach_core.config.migrations import get_network_settings
from husky_coach_core.learners.base import load_learner_class
from husky_coach_core.policy.runtime import POLICY_FILE, PolicyFile, policy_path
from husky_coach_core.task.environment import Environment
from husky_coach_core.teachers.base import InteractiveTeacher, Teacher
from husky_coach_core.training.best_policy import BestPolicy
from husky_coach_core.training.loop import LoopContext
from husky_coach_core.training.loops import LOOPS
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.threads import set_thread_count
from husky_coach_core.training.validation import ValidationSchedule

MAX_SKIPPED_ITERATIONS = 50  # consecutive


@dataclass(frozen=True)
class Progress:
    """The progress of a run."""

    step: int
    steps: int
    episode: int
    success_rate: float | None  # of the latest validation, which has no exploration noise
    fraction: float = 0.0  # an estimate of the elapsed fraction of the run's duration


@dataclass(frozen=True)
class Snapshot:
    """The policy at a validation."""

    step: int
    seconds: float  # of wall time in training iterations, without validations and checkpoints
    policy: bytes


class Trainer:
    """Runs the algorithm's `TrainingLoop`. Checkpoints fall between iterations, so resuming is exact.

    The constructor checks the world, the teacher and any starting policy, and writes nothing.
    """

    def __init__(
        self,
        config: RunConfig,
        env: Environment | None = None,
        teacher: Teacher | None = None,
        *,
        resume: RunFolder | None = None,
        on_validation: Callable[[Snapshot], None] = lambda snapshot: None,
    ) -> None:
        set_thread_count(1)  # the initial weights must not depend on the core count
        torch.manual_seed(config.seed)
        self._context = LoopContext(config, env, teacher)
        self.loop = LOOPS[load_learner_class(config.algorithm).loop_name](self._context)
        set_thread_count(self.loop.thread_count)
        self.config, self.metrics, self.learner = config, self._context.metrics, self.loop.learner
        self.seconds = 0.0
        self._person = self.loop.teacher if isinstance(self.loop.teacher, InteractiveTeacher) else None
        self._schedule, self._best_policy = ValidationSchedule(config), BestPolicy()
        self._on_validation = on_validation
        self._exported_step, self._exported_policy, self._saved_row_count = -1, b"", 0
        if resume and (checkpoint := resume.load_checkpoint()):
            self._restore_checkpoint(checkpoint, resume.path)
        elif config.start_from:
            self._load_starting_policy(config.start_from)
        steps = np.linspace(0, config.steps, 200)
        paced = config.real_time or env is not None  # a robot or an external simulator sets the step rate
        costs = np.cumsum([0, *(1.0 if paced else self.loop.estimate_step_cost(int(step)) for step in steps[:-1])])
        self._timeline = steps, costs / costs[-1]

    @property
    def step(self) -> int:
        """The number of environment steps so far."""
        return self._context.step

    @property
    def progress(self) -> Progress:
        """The current progress. Its `step` never exceeds `steps`, even if the last rollout did."""
        step, rows = min(self.step, self.config.steps), self.metrics.rows
        success_rate, fraction = rows[-1]["success_rate"] if rows else None, float(np.interp(step, *self._timeline))
        return Progress(step, self.config.steps, self._context.episode, success_rate, fraction)

    def stop(self) -> None:
        """Ask `train` to save and return: at the end of the iteration, or of the step with `real_time`."""
        self._set_stop_requested(True)

    def train(self, run: RunFolder, on_step: Callable[[Progress], None] = lambda progress: None) -> bool:
        """Train into `run`, and return whether it is complete. After `stop`, another call continues the run."""
        skipped_count = 0
        try:
            self._save_run(run)
            while self.step < self.config.steps and not self._context.stop_requested:
                try:
                    self._run_iteration(on_step)
                    skipped_count = 0
                except UnplannableError as error:
                    if (skipped_count := skipped_count + 1) >= MAX_SKIPPED_ITERATIONS:
                        message = f"{skipped_count} episodes in a row could not be planned: {error}"
                        raise HuskyCoachError(message) from error
                self._validate_if_due()
                # Real-time experience is expensive to repeat, so every iteration of it is saved.
                is_save_due = self.config.real_time or len(self.metrics.rows) > self._saved_row_count
                if is_save_due and self.step < self.config.steps:
                    self._save_run(run)
            self._save_run(run)
        except LinkLostError:
            self._save_run(run)
            raise
        except DivergedError as error:
            hint = f"{run.path / POLICY_FILE} holds the last good policy"
            raise DivergedError(f"training diverged at step {self.step}: {error}; {hint}") from error
        finally:
            self._set_stop_requested(False)
        return self.step >= self.config.steps

    def _set_stop_requested(self, requested: bool) -> None:
        self._context.stop_requested = requested
        if self._person:
            self._person.stop_requested = requested

    def _run_iteration(self, on_step: Callable[[Progress], None]) -> None:
        start_time = time.perf_counter()
        for _ in self.loop.run_iteration():
            self.seconds += time.perf_counter() - start_time
            if not self.config.real_time:
                self._validate_if_due()
            on_step(self.progress)
            if self._person and self._person.stop_requested:
                self.stop()
            start_time = time.perf_counter()

    def _validate_if_due(self) -> None:
        last_step = int(self.metrics.rows[-1]["step"]) if self.metrics.rows else 0
        if self._schedule.is_due(self.step, last_step):
            model = self._export_policy()
            result = self.loop.validate_policy(model)
            self.metrics.add_row({"step": self.step, "episode": self._context.episode} | result.metrics)
            self._best_policy.update(model, result.score)
            self._on_validation(Snapshot(self.step, self.seconds, model))

    def _export_policy(self) -> bytes:
        if self._exported_step != self.step:
            self._exported_policy, self._exported_step = self.loop.export_policy(), self.step
        return self._exported_policy

    def _save_run(self, run: RunFolder) -> None:
        model = self._export_policy()
        # The checkpoint is written first, because every other file can be rebuilt from it.
        run.save_checkpoint(
            {
                "step": self.step,
                "episode": self._context.episode,
                "seconds": self.seconds,
                "learner": self.loop.state_dict(),
                "metrics": self.metrics.state_dict(),
                "best_policy": self._best_policy.state_dict(),
                "torch_rng": torch.get_rng_state(),
            }
        )
        write_atomic(run.path / POLICY_FILE, model)
        self._best_policy.write(run.path)
        self.metrics.write(run.path)
        self._saved_row_count = len(self.metrics.rows)

    def _load_starting_policy(self, source: str) -> None:
        policy = PolicyFile.load(source)
        policy.require_robot(self.config.robot.model_dump())
        mismatch_message = (
            f"{source}: its '{policy.description['algorithm']}' network does not fit '{self.config.algorithm}'"
        )
        if get_network_settings(policy.description) not in (None, self.config.learner.get("network")):
            raise InputError(mismatch_message)
        try:
            self.loop.load_policy(policy_path(source).read_bytes())
        except RuntimeError as error:
            raise InputError(mismatch_message) from error

    def _restore_checkpoint(self, state: dict[str, Any], directory: Path) -> None:
        try:
            self._context.step, self._context.episode, self.seconds = state["step"], state["episode"], state["seconds"]
            self.loop.load_state_dict(state["learner"])
            self.metrics.load_state_dict(state["metrics"])
            self._best_policy.load_state_dict(state["best_policy"])
            torch.set_rng_state(state["torch_rng"])
        except (LookupError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{directory}: the checkpoint does not belong to this run's config") from error
