"""`husky-coach train`."""

import shlex
import signal
import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from husky_coach_core.cli.signals import handle_stop_signals
from husky_coach_core.common.errors import EXIT_INTERRUPTED, InputError

CONFIG_HELP = "safe, adaptive, social or a YAML file. Several are merged in order, and options override them."


def train(
    algorithm: Annotated[
        str | None, Option(help="coached (default), coach_ppo, ddpg, dcoach, sequential or hybrid.")
    ] = None,
    world: Annotated[str | None, Option(help="generated, tight, mixed, simple, complex or a map's YAML file.")] = None,
    teacher: Annotated[str | None, Option(help="lookahead, plan, simulated-human or human.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Control steps to learn from.")] = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same run.")] = None,
    config: Annotated[list[Path] | None, Option(help=CONFIG_HELP)] = None,
    start_from: Annotated[str | None, Option("--from", help="Start from a run, a policy file or 'shipped'.")] = None,
    device: Annotated[str | None, Option(help="cpu (default) or cuda.")] = None,
    out: Annotated[Path | None, Option(help="A new directory. By default runs/ALGORITHM-NUMBER.")] = None,
    resume: Annotated[Path | None, Option(help="Continue this run from its last checkpoint.")] = None,
) -> None:
    """Train a policy. Each algorithm brings its own world, teacher and length."""
    options = {
        "algorithm": algorithm,
        "world": world,
        "teacher": teacher,
        "steps": steps,
        "seed": seed,
        "start_from": start_from,
        "device": device,
    }
    if resume and any(value is not None for value in (config, out, *options.values())):
        raise InputError("--resume takes no other option: to change a setting, start a new run with --from")
    start_time = time.monotonic()

    from husky_coach_core.cli.display import show_training_progress
    from husky_coach_core.report.budget import format_budget_summary, has_budget
    from husky_coach_core.report.pictures import draw_run
    from husky_coach_core.training.run_folder import RunFolder
    from husky_coach_core.training.settings import make_config
    from husky_coach_core.training.trainer import Trainer

    if resume:
        run = RunFolder.reopen(resume)
        trainer = Trainer(run.config, resume=run)
    else:
        trainer = Trainer(make_config(config, **options))
        run = RunFolder.create(out, trainer.config)

    received_signals: list[int] = []

    def request_stop(number: int, frame: object) -> None:
        received_signals.append(number)
        trainer.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C exits at once

    with run:
        title = f"Training {run.config.algorithm} into {run.path}"
        with handle_stop_signals(request_stop), show_training_progress(title, trainer.progress) as show_progress:
            complete = trainer.train(run, show_progress)
        if not complete:
            print(f"Saved at step {trainer.step:,}. To go on: husky-coach train --resume {shlex.quote(str(run.path))}")
            raise typer.Exit(EXIT_INTERRUPTED if received_signals else 0)  # a human teacher may close the window
        paths = [run.path / name for name in ("policy.onnx", "best.onnx", "metrics.csv")] + draw_run(run.path)
        file_names = [path.name for path in paths if path.exists()]
    if has_budget(run.config):
        print(format_budget_summary(run.config, trainer.metrics.rows))
    print(f"Done in {time.monotonic() - start_time:.0f} s. {run.path} holds {', '.join(file_names)}.")
