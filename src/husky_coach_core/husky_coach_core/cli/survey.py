"""`husky-coach survey`."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from husky_coach_core.cli.evaluate import ConfigOption, CoresOption
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import write_atomic

AREA_COLUMNS = {"area": "Area", "x": "x", "y": "y", "square_metres": "Square metres", "percent_of_floor": "% of floor"}
BOTTLENECK_COLUMNS = {
    "bottleneck": "Bottleneck",
    "x": "x",
    "y": "y",
    "width": "Width",
    "areas": "Areas",
    "forward": "Forward",
    "back": "Back",
}


def survey(
    map_file: Annotated[str, Argument(metavar="MAP", help="A map's YAML file, simple or complex.")],
    config: ConfigOption = None,
    policy: Annotated[str, Option(help="A run directory, a policy file, 'shipped' or 'expert'.")] = "expert",
    out: Annotated[Path | None, Option(help="A new directory. By default surveys/MAP-N.")] = None,
    cores: CoresOption = None,
) -> None:
    """Find where a robot can go on a map, and drive it through each bottleneck both ways."""
    from husky_coach_core.cli.display import track_episodes
    from husky_coach_core.cli.scores import describe_driver
    from husky_coach_core.common.tables import format_csv_row
    from husky_coach_core.config.files import read_configs
    from husky_coach_core.evaluation.evaluator import Evaluator
    from husky_coach_core.evaluation.setup import make_setup
    from husky_coach_core.evaluation.survey import plan_survey
    from husky_coach_core.report.episode_files import require_empty_directory, write_results
    from husky_coach_core.report.figure_files import save_figure
    from husky_coach_core.report.survey import make_area_rows, make_bottleneck_rows, plot_survey
    from husky_coach_core.world.catalogue import GENERATED, GENERATORS, load_world

    if map_file in GENERATORS:
        raise InputError(f"'{map_file}' is a generator of worlds: give a map's YAML file")
    world = load_world(map_file)
    if out is None:
        out = next(path for n in itertools.count(1) if not (path := Path("surveys", f"{world.name}-{n}")).exists())
    require_empty_directory(out)
    values = read_configs(config or (), keep_deployment=True) | {"world": GENERATED}
    setup = make_setup(policy, values, ", ".join(map(str, config or ())) or policy)
    result = plan_survey(world, setup.task)
    results = track_episodes(Evaluator(setup, result.episodes).run_episodes(cores), len(result.episodes))
    result = result.with_results(write_results(results, setup.task, out))

    title = f"{setup.task.robot.name} on {world.name}"
    save_figure(plot_survey(result, title), out / "survey.png")
    areas, bottlenecks = make_area_rows(result), make_bottleneck_rows(result)
    for name, rows, columns in (("areas", areas, AREA_COLUMNS), ("bottlenecks", bottlenecks, BOTTLENECK_COLUMNS)):
        header = format_csv_row(rows[0] if rows else columns)
        write_atomic(out / f"{name}.csv", header + "".join(format_csv_row(row.values()) for row in rows))
    print(f"{title}. Reachable areas: {len(areas)}. Bottlenecks: {len(bottlenecks)}. Lengths are in metres.")
    _print_table(areas, AREA_COLUMNS)
    if bottlenecks:
        _print_table(bottlenecks, BOTTLENECK_COLUMNS)
        print(describe_driver(setup, has_path=True))
    print(f"The picture is {out / 'survey.png'}, and the tables are beside it.")


def _print_table(rows: Sequence[Mapping[str, object]], columns: Mapping[str, str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(title, justify="right") for title in columns.values()), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(f"{row[key]:.2f}" if key in ("x", "y", "width") else str(row[key]) for key in columns))
    Console().print(table)
