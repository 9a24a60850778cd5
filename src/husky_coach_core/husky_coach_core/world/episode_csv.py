"""Reads starts and goals from a CSV file."""

import math
from pathlib import Path

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path
from husky_coach_core.common.tables import read_csv_rows
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.catalogue import DATA, load_world
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import load_map

REQUIRED_COLUMNS = ("start_x", "start_y", "start_yaw", "goal_x", "goal_y")
LIMITS = {  # the minimum, the maximum and the unit of each numeric column
    **dict.fromkeys(("start_x", "start_y", "goal_x", "goal_y"), (-1e8, 1e8, "metres")),
    "start_yaw": (-math.tau - 0.01, math.tau + 0.01, "radians"),
    "route_length": (0.0, 10_000.0, "metres"),
    "timeout": (1.0, 20_000.0, "seconds"),
}
MAX_TOTAL_CELLS = 250_000_000


def read_episode_csv(path: Path, world: str | None = None) -> list[Episode]:
    """One episode for each row. `world` is the map of a file that has no `map` column."""
    episodes, worlds = list[Episode](), {"": load_world(world)} if world else dict[str, World]()
    for line_number, row in read_csv_rows(path, REQUIRED_COLUMNS):
        location, map_name = f"{path}: line {line_number}", row.get("map", "")
        if bool(map_name) == bool(world):
            raise InputError(f"{location}: give the map either in the column 'map' or with --world")
        if map_name not in worlds:
            worlds[map_name] = load_map(_find_map(map_name, path.parent, location))
            if sum(loaded.blocked.size for loaded in worlds.values()) > MAX_TOTAL_CELLS:
                raise InputError(f"{location}: the maps of one suite may have {MAX_TOTAL_CELLS:,} cells in total")
        x, y, yaw, goal_x, goal_y = (_parse_number(row, column, location) for column in REQUIRED_COLUMNS)
        route_length, timeout = (
            _parse_number(row, column, location) if row.get(column) else None for column in ("route_length", "timeout")
        )
        name = row.get("name") or str(len(episodes) + 1)
        start, goal = Pose(x, y, yaw), Point(goal_x, goal_y)
        episodes.append(Episode(worlds[map_name], start, goal, route_length=route_length, timeout=timeout, name=name))
    if not episodes:
        raise InputError(f"{path}: there are no episodes below the header")
    return episodes


def _find_map(name: str, directory: Path, location: str) -> Path:
    for parent in (directory, directory / "maps", DATA / "maps"):
        for candidate in (parent / expand_path(name), parent / expand_path(f"{name}.yaml")):
            if candidate.is_file():
                return candidate
    raise InputError(f"{location}: map '{name}' does not exist: give the path of its YAML file, relative to the CSV")


def _parse_number(row: dict[str, str], column: str, location: str) -> float:
    """Accepts a decimal comma."""
    text, (minimum, maximum, unit) = row.get(column, ""), LIMITS[column]
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{location}: '{column}' must be a number in {unit}, not '{text:.40}'") from None
    if not minimum <= value <= maximum:
        raise InputError(f"{location}: '{column}' must be from {minimum:.3g} to {maximum:.3g} {unit}, not {text:.40}")
    return value
