"""Running jobs on this machine's cores."""

from collections.abc import Callable, Sequence

from joblib import Parallel, cpu_count, delayed

from husky_coach_core.benchmark.jobs import Job

Runner = Callable[[Sequence[Job]], None]


def run_parallel(jobs: Sequence[Job], cores: int | None = None) -> None:
    """By default on all of them. If one job fails or the caller is interrupted, the others are ended."""
    Parallel(min(cores or cpu_count(), len(jobs)), batch_size=1)(delayed(job.run)() for job in jobs)
