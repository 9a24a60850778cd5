"""The practice set of BARN (Perille et al. 2020), read from a checkout of Daffan/the-barn-challenge."""

import io
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_input
from husky_coach_core.geometry import Floats, Point, Pose
from husky_coach_core.world.configuration_space import compute_path_length
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World

PRACTICE_INDICES = range(0, 300, 6)
START, GOAL = Pose(-2.25, 3.0, math.pi / 2), Point(-2.25, 13.0)
TIMEOUT = 100.0
REFERENCE_SPEED = 2.0
BARN_SETTINGS = {"episodes": {"goal_tolerance": 1.0}, "simulation": {"fixed_delay": 0.04, "speed_error": 0.0}}
PATH_SPACING, PATH_ORIGIN = 0.15, (-4.575, 5.075)  # of the cell indices in the reference paths
RESOLUTION = 0.01
ORIGIN, SIZE = Point(-6.5, -0.1), (8.5, 16.1)  # the obstacles span x from -4.5 to 0 and y from 0 to 9.6
MAX_RADIUS = 0.5
MAX_FILE_BYTES = 5_000_000


def load_barn_episodes(directory: Path) -> list[Episode]:
    """`directory` is the checkout, or its `jackal_helper/worlds/BARN`."""
    if (nested := directory / "jackal_helper" / "worlds" / "BARN").is_dir():
        directory = nested
    indices = [index for index in PRACTICE_INDICES if (directory / f"world_{index}.world").exists()]
    if not indices:
        raise InputError(f"{directory}: a directory must hold BARN's world_0.world, world_6.world, ... and path_files")
    return [
        Episode(
            _load_world(directory / f"world_{index}.world"),
            START,
            GOAL,
            route_length=_read_route_length(directory / "path_files" / f"path_{index}.npy"),
            timeout=TIMEOUT,
            name=f"world_{index}",
        )
        for index in indices
    ]


def compute_barn_score(route_length: float, success_duration: float) -> float:
    """The metric of one successful episode, at most 0.5."""
    optimal = route_length / REFERENCE_SPEED
    return optimal / min(max(success_duration, 2 * optimal), 8 * optimal) if success_duration <= TIMEOUT else 0.0


def _load_world(path: Path) -> World:
    xs, ys = (
        start + (np.arange(round(size / RESOLUTION)) + 0.5) * RESOLUTION
        for start, size in zip(ORIGIN, SIZE, strict=True)
    )
    free = np.ones((len(ys), len(xs)), np.bool_)
    for x, y, radius in _read_cylinders(path):
        rows, columns = (
            slice(*ys.searchsorted((y - radius, y + radius))),
            slice(*xs.searchsorted((x - radius, x + radius))),
        )
        free[rows, columns] &= np.hypot(xs[columns] - x, ys[rows, None] - y) > radius
    return World.from_free_cells(path.stem, free, RESOLUTION, ORIGIN)


def _read_cylinders(path: Path) -> Floats:
    """Rows of x, y and radius."""
    content = read_input(path, MAX_FILE_BYTES)
    try:
        rows = [
            [*model.findtext("pose", "").split()[:2], radius]
            for model in ElementTree.fromstring(content).iterfind("world/model")
            if (radius := model.findtext("link/collision/geometry/cylinder/radius"))
        ]
        cylinders = np.array(rows, np.float64).reshape(len(rows), 3)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: not a BARN world: {error}") from error
    if not (len(cylinders) and np.isfinite(cylinders).all() and cylinders[:, 2].max() <= MAX_RADIUS):
        raise InputError(f"{path}: not a BARN world: expected cylinders with a radius of at most {MAX_RADIUS:g} m")
    return cylinders


def _read_route_length(path: Path) -> float:
    content = read_input(path, MAX_FILE_BYTES)
    try:
        cells = np.load(io.BytesIO(content), allow_pickle=False)
        return compute_path_length(
            np.vstack([START.position, np.asarray_chkfinite(cells) * PATH_SPACING + PATH_ORIGIN, GOAL])
        )
    except (ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: not a BARN path: expected an (N, 2) array of cell indices") from error
