"""The ring buffer under every learner's storage."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

Rows = NDArray[np.int64]


class Table:
    """The latest `capacity` rows of named columns. A column called `features` is kept at half precision."""

    def __init__(self, capacity: int, device: torch.device, **shapes: tuple[int, ...]) -> None:
        self.capacity, self.added, self._device = capacity, 0, device
        # Pages of zeros take no memory until they are written to.
        self.columns = {
            name: np.zeros((capacity, *shape), np.float16 if name == "features" else np.float32)
            for name, shape in shapes.items()
        }

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **values: ArrayLike) -> None:
        """Append a row with a value for every column, overwriting the oldest row if the table is full."""
        for name, column in self.columns.items():
            column[self.added % self.capacity] = values[name]
        self.added += 1

    def take(self, name: str, rows: Rows) -> Tensor:
        """Return column `name` at the indices `rows`, modulo the capacity, as float32 on the table's device."""
        return torch.from_numpy(self.columns[name].take(rows, axis=0, mode="wrap")).to(self._device, torch.float32)

    def state_dict(self) -> dict[str, Any]:
        """Return the rows that have been written."""
        filled = {name: torch.from_numpy(column[: len(self)]) for name, column in self.columns.items()}
        return {"added": self.added, "columns": filled}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`."""
        self.added = state["added"]
        for name, column in self.columns.items():
            column[: len(self)] = state["columns"][name].numpy()
