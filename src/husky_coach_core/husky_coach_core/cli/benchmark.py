"""`husky-coach benchmark`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from husky_coach_core.common.errors import EXIT_INTERRUPTED

EXPERIMENT_HELP = "headline, thesis, peers, ablations, speed, safe, adaptive, social, or your own YAML file."


def benchmark(
    name: Annotated[str, Argument(help=EXPERIMENT_HELP)],
    seeds: Annotated[int | None, Option(min=1, max=1000, help="By default the experiment's own number.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")] = None,
    out: Annotated[Path | None, Option(help="By default results/NAME. What it already holds is kept.")] = None,
) -> None:
    """Run an experiment over seeds on all cores, and write its tables and plots."""
    from husky_coach_core.benchmark.benchmark import TABLES_FILE, run_benchmark
    from husky_coach_core.benchmark.experiment import load_experiment
    from husky_coach_core.cli.display import show_job_progress

    experiment, out = load_experiment(name), out or Path("results", Path(name).stem)
    experiment = experiment.model_copy(update={"seeds": seeds or experiment.seeds})
    try:
        with ExitStack() as stack:
            runner = None
            if cluster:
                from husky_coach_core.benchmark.cluster import connect_ray_cluster

                runner = stack.enter_context(connect_ray_cluster(cluster))
            print(run_benchmark(experiment, out, runner, show_job_progress))
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(EXIT_INTERRUPTED) from None
    print(f"{out} holds {TABLES_FILE}, results.csv and any plots.", file=sys.stderr)
