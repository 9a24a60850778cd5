"""`husky-coach report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run directories.")],
    out: Annotated[Path | None, Option(help="The comparison's file, in the format that its suffix names.")] = None,
) -> None:
    """Draw each run's curves, routes and animation, and compare the runs."""
    from husky_coach_core.cli.display import print_runs
    from husky_coach_core.report.figure_files import get_figure_format
    from husky_coach_core.report.pictures import draw_comparison, draw_run, read_run

    comparison_path = out or Path("comparison.png")
    get_figure_format(comparison_path)  # refuses an unknown suffix before anything is drawn
    print_runs({str(run): read_run(run)[1][-1] for run in runs})
    for run in runs:
        print(*draw_run(run), sep="\n")
    if out or len(runs) > 1:
        draw_comparison(runs, comparison_path)
        print(comparison_path)
