"""Progress displays on standard error, and the table of runs."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from husky_coach_core.evaluation.scores import TITLES, format_metric

if TYPE_CHECKING:
    from husky_coach_core.benchmark.jobs import Job
    from husky_coach_core.training.trainer import Progress

LOG_INTERVAL = 10.0  # seconds between lines where there is no terminal to draw a bar on
REFRESH_INTERVAL = 0.2  # seconds between redraws of a bar
SAMPLE_STEPS = 100  # between samples for the estimate of the remaining time


@contextmanager
def show_training_progress(title: str, start: "Progress") -> Iterator[Callable[["Progress"], None]]:
    """Yield an `on_step` callback that draws a progress bar on a terminal, and otherwise logs periodically."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(title)
    columns = progress.BarColumn(), progress.TextColumn("{task.description}", markup=False)
    start_time, last_display_time = time.monotonic(), -math.inf
    interval = REFRESH_INTERVAL if console.is_terminal else LOG_INTERVAL
    with progress.Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1.0)
        bar.reset(task, completed=start.fraction)  # type: ignore[arg-type]
        last_sample_step = start.step

        def show_progress(state: "Progress") -> None:
            nonlocal last_display_time, last_sample_step
            now, is_complete = time.monotonic(), state.step >= state.steps
            is_display_due = is_complete or now - last_display_time >= interval
            if is_display_due or state.step - last_sample_step >= SAMPLE_STEPS:
                bar.update(task, completed=state.fraction)
                last_sample_step = state.step
            if not is_display_due:
                return
            remaining_time = bar.tasks[0].time_remaining
            if (remaining_time is None or now - start_time < 2) and not (is_complete or console.is_terminal):
                return
            last_display_time = now
            success = "" if state.success_rate is None else f", success {state.success_rate:.0%}"
            text = f"step {state.step:,} of {state.steps:,}, {timedelta(seconds=remaining_time or 0)} left{success}"
            bar.update(task, description=text, refresh=True)
            if not console.is_terminal:
                console.print(text)

        yield show_progress


def track_episodes[ItemT](items: Iterable[ItemT], total: int) -> Iterable[ItemT]:
    """Yield `items`, with a progress bar on a terminal."""
    console = Console(stderr=True)
    return progress.track(items, "Driving", total, console=console, transient=True, disable=not console.is_terminal)


def print_runs(latest: Mapping[str, Mapping[str, float]]) -> None:
    """Print a table of runs. `latest` maps each run's name to its last row of metrics."""
    metric_columns = (Column(name, justify="right") for name in ("Step", *TITLES.values()))
    table = Table(Column("Run", overflow="fold"), *metric_columns, box=box.SIMPLE_HEAD)
    for name, row in latest.items():
        table.add_row(name, f"{row['step']:,.0f}", *(format_metric(metric, row[metric]) for metric in TITLES))
    Console(markup=False, emoji=False).print(table)


@contextmanager
def show_job_progress(stage: str, jobs: Sequence["Job"]) -> Iterator[None]:
    """Log the progress of `jobs` from their files, because they run in other processes or on other machines."""
    console, finished = Console(stderr=True, markup=False, highlight=False), threading.Event()
    weights = np.array([job.estimated_cost for job in jobs]) / sum(job.estimated_cost for job in jobs)

    def poll_jobs() -> None:
        start_time, initial, displayed = time.monotonic(), None, None
        while True:
            fractions = np.array([job.get_progress_fraction() for job in jobs])
            current = float(fractions @ weights)
            initial = current if initial is None else initial
            if current != displayed:
                text = f"{stage}: {current:.0%}, {(fractions == 1).sum()} of {len(jobs)} jobs done"
                if current > initial:
                    remaining_time = (time.monotonic() - start_time) * (1 - current) / (current - initial)
                    text += f", {timedelta(seconds=round(remaining_time))} left"
                console.print(text)
                displayed = current
            if finished.wait(LOG_INTERVAL):
                return

    poller = threading.Thread(target=poll_jobs, daemon=True)
    poller.start()
    try:
        yield
    finally:
        finished.set()
        poller.join()
