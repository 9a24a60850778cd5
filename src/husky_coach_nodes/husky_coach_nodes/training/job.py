"""The execution of one `Train` goal: the core's trainer, on the remote environment and teacher."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from husky_coach_interfaces.action import Train

from husky_coach_core.cli.display import show_training_progress
from husky_coach_core.common.errors import InputError
from husky_coach_core.report.pictures import draw_run
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Progress, Trainer
from husky_coach_nodes.common.sync_client import POLL_INTERVAL, SyncClient
from husky_coach_nodes.training.node_client import WaitCancelledError
from husky_coach_nodes.training.remote_env import RemoteEnv
from husky_coach_nodes.training.remote_teacher import RemoteTeacher


class TrainingJob:
    """Trains while the node is active, and saves whenever it pauses."""

    def __init__(self, active: threading.Event) -> None:
        self._active = active
        self._unsaved = threading.Lock()  # held while the trainer is ahead of its checkpoint
        self.run_directory = ""
        self.progress = Progress(step=0, steps=0, episode=0, success_rate=None)

    def run(self, goal: Train.Goal, client: SyncClient, is_cancelled: Callable[[], bool]) -> bool:
        """Train until the run is complete or cancelled, and save it. Returns whether it is complete."""
        with ExitStack() as stack:
            trainer, run = self._create_trainer(goal, client, stack)
            self.run_directory, self.progress = str(run.path.absolute()), trainer.progress
            title = f"Training {run.config.algorithm} into {run.path}"
            show = stack.enter_context(show_training_progress(title, trainer.progress))

            def should_stop() -> bool:
                return is_cancelled() or not self._active.is_set()

            client.should_stop_waiting = should_stop

            def on_step(progress: Progress) -> None:
                self.progress = progress
                show(progress)
                if should_stop():
                    trainer.stop()

            while not is_cancelled():
                with self._unsaved, suppress(WaitCancelledError):
                    if self._active.is_set() and trainer.train(run, on_step):
                        draw_run(run.path)
                        return True
                time.sleep(POLL_INTERVAL)
            return False

    def wait_until_saved(self) -> None:
        """Block until the checkpoint is up to date."""
        with self._unsaved:
            pass

    def get_feedback(self) -> Train.Feedback:
        """The current progress as an action feedback message."""
        progress = self.progress
        return Train.Feedback(
            run=self.run_directory,
            step=progress.step,
            steps=progress.steps,
            episode=progress.episode,
            success_rate=math.nan if progress.success_rate is None else progress.success_rate,
            paused=not self._active.is_set() and not self._unsaved.locked(),
        )

    @staticmethod
    def _create_trainer(goal: Train.Goal, client: SyncClient, stack: ExitStack) -> tuple[Trainer, RunFolder]:
        if goal.resume and (goal.config or goal.out):
            raise InputError("a goal with 'resume' takes no 'config' or 'out'")
        resumed = stack.enter_context(RunFolder.reopen(Path(goal.resume))) if goal.resume else None
        config = resumed.config if resumed else make_config(Path(goal.config) if goal.config else None)
        env, teacher = RemoteEnv(client, config), RemoteTeacher(client, config)
        trainer = Trainer(config, env, teacher, resume=resumed)
        return trainer, resumed or stack.enter_context(RunFolder.create(Path(goal.out) if goal.out else None, config))
