"""The output directory of an evaluation: a row for each episode, and a picture of each failure."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.tables import format_csv_row
from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.report.failures import plot_failure
from husky_coach_core.report.figure_files import save_figure
from husky_coach_core.task.step import Outcome


def require_empty_directory(directory: Path) -> None:
    """Raises InputError unless `directory` is absent or empty, so that no file of the user's is replaced."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} already exists and is not an empty directory: choose a new --out")


def write_results(results: Iterable[EpisodeResult], task: TaskConfig, directory: Path) -> Iterator[EpisodeResult]:
    """Writes each result before it yields it, so that an interrupted evaluation keeps its finished episodes."""
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "episodes.csv").open("x", buffering=1, encoding="utf-8", errors="backslashreplace") as file:
        for number, result in enumerate(results, start=1):
            picture = None
            if result.outcome is not Outcome.SUCCESS:
                picture = f"failures/{number:04}.png"
                (directory / "failures").mkdir(exist_ok=True)
                save_figure(plot_failure(result, task), directory / picture)
            row = _make_row(result) | {"picture": picture}
            file.write((format_csv_row(row) if number == 1 else "") + format_csv_row(row.values()))
            yield result


def _make_row(result: EpisodeResult) -> dict[str, object]:
    episode = result.episode
    contact = ("person" if result.person_contact else "obstacle") if result.outcome is Outcome.COLLISION else None
    row = {
        "name": episode.name,
        "map": episode.world.name if episode.world else None,
        **{f"start_{axis}": value for axis, value in episode.start._asdict().items()},
        **{f"goal_{axis}": value for axis, value in episode.goal._asdict().items()},
        "route_length": episode.route_length,
        "outcome": str(result.outcome),
        "reason": result.reason or None,
        "contact": contact,
        "seconds": result.duration,
        "path_length": result.path_length,
        "min_clearance": result.min_clearance,
        **{f"end_{axis}": value for axis, value in result.poses[-1]._asdict().items()},
    }
    return {key: round(float(value), 3) if isinstance(value, float) else value for key, value in row.items()}
