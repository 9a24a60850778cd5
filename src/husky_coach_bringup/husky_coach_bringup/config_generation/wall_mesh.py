"""A map's blocked cells as one mesh. As separate boxes, a building's walls take Gazebo minutes to load."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.world.grid import World

Corner = tuple[int, int, int]  # column, row, and 0 on the ground or 1 on top
Quad = tuple[int, list[Corner]]  # with the number of its normal
NORMALS = ("1 0 0", "-1 0 0", "0 1 0", "0 -1 0", "0 0 1")
EAST, WEST, NORTH, SOUTH, UP = range(1, 6)


def build_wall_mesh(world: World, height: float, *, tops: bool) -> str:
    """Wavefront OBJ text in the map frame. The top faces are needed only for the GUI."""
    vertex_indices: dict[Corner, int] = {}
    faces = []
    for normal, corners in [
        *_generate_side_faces(world.blocked),
        *(_generate_top_faces(world.blocked) if tops else ()),
    ]:
        a, b, c, d = (f"{vertex_indices.setdefault(corner, len(vertex_indices) + 1)}//{normal}" for corner in corners)
        faces += [f"f {a} {b} {c}", f"f {a} {c} {d}"]
    (x, y), cell = world.origin, world.resolution
    vertices = [
        f"v {x + column * cell:.4f} {y + row * cell:.4f} {top * height:g}" for column, row, top in vertex_indices
    ]
    return "\n".join(["o walls", *vertices, *(f"vn {normal}" for normal in NORMALS), *faces, ""])


def _generate_side_faces(blocked: NDArray[np.bool_]) -> Iterator[Quad]:
    """One quad for each straight run of wall, counter-clockwise as seen from outside."""
    padded = np.pad(blocked, 1)
    for row, left, right in _find_runs(blocked & ~padded[2:, 1:-1]):
        yield NORTH, _create_vertical_quad((right, row + 1), (left, row + 1))
    for row, left, right in _find_runs(blocked & ~padded[:-2, 1:-1]):
        yield SOUTH, _create_vertical_quad((left, row), (right, row))
    for column, low, high in _find_runs((blocked & ~padded[1:-1, 2:]).T):
        yield EAST, _create_vertical_quad((column + 1, low), (column + 1, high))
    for column, low, high in _find_runs((blocked & ~padded[1:-1, :-2]).T):
        yield WEST, _create_vertical_quad((column, high), (column, low))


def _generate_top_faces(blocked: NDArray[np.bool_]) -> Iterator[Quad]:
    runs = set(_find_runs(blocked))
    for low, left, right in sorted(runs):
        if (low - 1, left, right) not in runs:
            high = low + 1
            while (high, left, right) in runs:
                high += 1
            yield UP, [(left, low, 1), (right, low, 1), (right, high, 1), (left, high, 1)]


def _create_vertical_quad(first: tuple[int, int], second: tuple[int, int]) -> list[Corner]:
    return [(*first, 0), (*second, 0), (*second, 1), (*first, 1)]


def _find_runs(cells: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """The row, first column and column past the end of each run of true cells."""
    edges = np.diff(np.pad(cells, ((0, 0), (1, 1))).astype(np.int8))
    (rows, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    return zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
