"""Progress along a planned path."""

import numpy as np

from husky_coach_core.geometry import Floats, Point

SEARCH_AHEAD = 3.0  # metres; a path that doubles back behind a wall must not be joined further on


class Route:
    def __init__(self, path: Floats) -> None:
        self.path = path
        self._along = np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
        self._index = 0

    def advance(self, position: Point) -> float:
        """Move on to the pose nearest `position`, and return how far away it is."""
        end = self._along.searchsorted(self._along[self._index] + SEARCH_AHEAD, side="right") + 1
        distances = np.hypot(*(self.path[self._index : end] - position).T)
        nearest = int(distances.argmin())
        self._index += nearest
        return float(distances[nearest])

    def ahead(self, distance: float) -> Point:
        """The point `distance` further along, or the end."""
        along = self._along[self._index] + distance
        return Point(*(float(np.interp(along, self._along, axis)) for axis in self.path.T))

    def onward(self, distances: Floats) -> Floats:
        """As `ahead`, for several distances."""
        along = self._along[self._index] + distances
        return np.column_stack([np.interp(along, self._along, axis) for axis in self.path.T])

    @property
    def remaining(self) -> float:
        return float(self._along[-1] - self._along[self._index])
