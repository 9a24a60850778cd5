"""An experiment from start to end: train, score, time, and write the results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from husky_coach_core.benchmark import plots, tables
from husky_coach_core.benchmark.experiment import Experiment
from husky_coach_core.benchmark.jobs import Job
from husky_coach_core.benchmark.plan import Plan
from husky_coach_core.benchmark.runners import Runner, run_parallel
from husky_coach_core.benchmark.timing import make_timing_jobs
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import PARTIAL_SUFFIX, require_inside, write_atomic
from husky_coach_core.report.budget import has_budget, plot_budget_curves
from husky_coach_core.report.figure_files import save_figure

Watcher = Callable[[str, Sequence[Job]], AbstractContextManager[object]]
MARKER = ".benchmark"  # it says that the folder is an experiment's, and is its lock
TABLES_FILE = "results.md"


def run_benchmark(
    experiment: Experiment, out: Path, cluster: Runner | None = None, watch: Watcher = lambda stage, jobs: nullcontext()
) -> str:
    """Does what `out` still lacks, and returns the tables."""
    plan = Plan(experiment, out)
    timings = make_timing_jobs(experiment.timings, experiment.seeds, out) if experiment.timings else []

    def run_stage(stage: str, jobs: Sequence[Job], runner: Runner = run_parallel) -> None:
        for job in jobs:
            require_inside(job.directory, out)
            job.prepare()
        if pending := sorted(
            (job for job in jobs if job.get_progress_fraction() < 1), key=lambda job: -job.estimated_cost
        ):
            with watch(stage, jobs):
                (cluster or runner)(pending)

    with _lock_directory(out):
        run_stage("Training", plan.list_training_jobs())
        run_stage("Scoring", list(plan.make_scoring_jobs().values()))
        run_stage("Timing", timings, partial(run_parallel, cores=1))  # alone, so that they do not slow each other

        results = plan.read_results()
        figures = {"curves": plots.plot_curves(plan.runs), "race": plots.plot_race(plan.runs)} if plan.runs else {}
        if any("success_rate" in result.metrics for result in results):
            figures["scores"] = plots.plot_scores(results)
        if budgeted := [
            (job.config, job.read_validation_rows()) for job in plan.list_training_jobs() if has_budget(job.config)
        ]:
            figures["budget"] = plot_budget_curves(budgeted)
        for name, figure in figures.items():
            save_figure(figure, out / f"{name}.png")
        rows: list[dict[str, object]] = [
            *({"variant": r.variant, "trial": r.trial, "seed": r.seed, **r.metrics} for r in results),
            *({"timing": job.kind, "case": job.label, "seed": job.seed, **job.read_metrics()} for job in timings),
        ]
        write_atomic(out / "results.csv", tables.format_csv(rows))
        text = (
            tables.format_score_tables(experiment, results) + "\n" + tables.format_timing_tables(timings)
        ).strip() + "\n"
        write_atomic(out / TABLES_FILE, text)
    return text


@contextmanager
def _lock_directory(out: Path) -> Iterator[None]:
    if out.exists() and not (out / MARKER).exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists, and holds no experiment: choose another folder")
    require_inside(out / MARKER, out)
    (out / MARKER).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / MARKER / "lock", blocking=False).acquire()
    except Timeout as error:
        raise InputError(f"{out}: another process is running this experiment") from error
    with lock:
        try:
            yield
        finally:  # a worker that was killed cannot remove its own temporary file
            for path in out.rglob(f"*{PARTIAL_SUFFIX}"):
                path.unlink(missing_ok=True)
