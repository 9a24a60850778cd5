"""An occupancy grid with the distance from each cell to the nearest obstacle."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.geometry import Floats, Point

Field = NDArray[np.float32]
Pair = tuple[float, float]
Triple = tuple[float, float, float]
Window = tuple[slice, slice]  # rows and columns

CELL_DIAGONAL = 1.4143  # a point and an obstacle can each be half a cell's diagonal from their cells' centres
LATTICE_SPACING = 0.1  # metres between the nodes that routes are searched on


@dataclass(frozen=True, eq=False)
class Lattice:
    """Evenly spaced nodes over a world, each with its clearance in metres. Rows run along y."""

    clearance: NDArray[np.float32]
    spacing: float
    origin: Point  # of node (0, 0)

    def get_node(self, point: Point) -> tuple[int, int]:
        """The row and column of the nearest node, which may be outside the lattice."""
        return round((point[1] - self.origin.y) / self.spacing), round((point[0] - self.origin.x) / self.spacing)

    def get_position(self, row: int, column: int) -> Point:
        """The position of a node, in metres."""
        return Point(float(self.origin.x + column * self.spacing), float(self.origin.y + row * self.spacing))

    def get_window(self, centre: Point, distance: float) -> Window:
        """The nodes within `distance` of `centre` on each axis, so that a search costs the same on any map."""
        row, column = self.get_node(centre)
        count = math.ceil(distance / self.spacing)
        rows, columns = (slice(max(index - count, 0), max(index + count + 1, 0)) for index in (row, column))
        return rows, columns

    def crop(self, window: Window) -> "Lattice":
        """The nodes of `window`."""
        origin = self.get_position(window[0].start, window[1].start)
        return Lattice(np.ascontiguousarray(self.clearance[window]), self.spacing, origin)


@dataclass(frozen=True, eq=False)
class World:
    """Cell [row, column] spans `resolution` metres up and right from origin + (column, row) * resolution.

    The outermost cells are always blocked, which lets compiled code traverse the grid without bounds checks.
    """

    name: str
    blocked: NDArray[np.bool_]
    resolution: float
    origin: Point

    @classmethod
    def from_free_cells(cls, name: str, free: NDArray[np.bool_], resolution: float, origin: Point) -> Self:
        """Crop to the free cells and add a blocked border. Positions keep their coordinates."""
        rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
        if not rows.size:
            return cls(name, np.ones((3, 3), np.bool_), resolution, origin)
        inside = ~free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        corner = Point(origin[0] + int(columns[0] - 1) * resolution, origin[1] + int(rows[0] - 1) * resolution)
        return cls(name, np.pad(inside, 1, constant_values=True), resolution, corner)

    def crop(self, positions: Floats, margin: float) -> Self:
        """The bounding box of (N, 2) `positions` and `margin` metres round it, with a blocked border."""
        bounds = np.array([positions.min(axis=0) - margin, positions.max(axis=0) + margin])
        (left, bottom), (right, top) = np.maximum((bounds - self.origin) / self.resolution, 0).astype(int).tolist()
        origin = Point(self.origin.x + left * self.resolution, self.origin.y + bottom * self.resolution)
        return self.from_free_cells(self.name, ~self.blocked[bottom:top, left:right], self.resolution, origin)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Leaves the cached arrays out of a pickle."""
        return type(self), (self.name, self.blocked, self.resolution, self.origin)

    @cached_property
    def cells_to_obstacle(self) -> NDArray[np.float32]:
        """From each cell's centre to the centre of the nearest blocked cell, in cells."""
        return np.asarray(ndimage.distance_transform_edt(~self.blocked), np.float32)

    @cached_property
    def lattice(self) -> Lattice:
        """Nodes about `LATTICE_SPACING` apart."""
        return self.build_lattice(max(1, round(LATTICE_SPACING / self.resolution)))

    def build_lattice(self, stride: int) -> Lattice:
        """A node at the centre of every `stride`-th cell."""
        clearance = np.maximum(self.cells_to_obstacle[::stride, ::stride] - 0.5, 0) * self.resolution
        centre = Point(self.origin.x + self.resolution / 2, self.origin.y + self.resolution / 2)
        return Lattice(clearance.astype(np.float32), stride * self.resolution, centre)

    def get_cell_indices(self, positions: Floats) -> NDArray[np.intp]:
        """The flat index of the cell at each of (N, 2) positions, or of the nearest cell for one outside the map."""
        columns, rows = ((positions - self.origin) / self.resolution).astype(int).T
        return np.asarray(np.ravel_multi_index((rows, columns), self.blocked.shape, mode="clip"))

    def get_clearance(self, positions: Floats) -> Floats:
        """Metres from each of (N, 2) positions to the nearest obstacle, to within a cell."""
        return (np.asarray(self.cells_to_obstacle.take(self.get_cell_indices(positions))) - 0.5) * self.resolution

    @property
    def placement(self) -> tuple[float, float, float]:
        """The origin and the resolution, as compiled code takes them."""
        return float(self.origin.x), float(self.origin.y), float(self.resolution)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, in metres."""
        rows, columns = self.blocked.shape
        x, y = self.origin
        return x, x + columns * self.resolution, y, y + rows * self.resolution
