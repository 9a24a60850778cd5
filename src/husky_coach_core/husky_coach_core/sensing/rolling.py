"""Square arrays that wrap around, so that they follow the robot without copying."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


class RollingWindow:
    """Cell (column, row) of the odometry frame is `array[row % size, column % size]`. `size` is a power of two."""

    def __init__(self, size: int, resolution: float, dtype: type[np.generic] = np.uint8) -> None:
        self.array: NDArray[Any] = np.zeros((size, size), dtype)
        self._size, self._resolution = size, resolution
        self._centre: tuple[int, int] | None = None

    def recentre(self, x: float, y: float) -> None:
        """Moves the window's centre to (x, y), and zeroes the cells that enter it."""
        centre = math.floor(x / self._resolution), math.floor(y / self._resolution)
        for old, new, lines in zip(self._centre or centre, centre, (self.array.T, self.array), strict=True):
            first = (min(old, new) + self._size // 2) % self._size
            last = first + min(abs(new - old), self._size)
            if last > first:
                lines[first:last] = 0
                lines[: max(last - self._size, 0)] = 0
        self._centre = centre

    def clear(self) -> None:
        self.array.fill(0)
        self._centre = None
