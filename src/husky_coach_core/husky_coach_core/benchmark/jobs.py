"""The protocol of a benchmark job, and the base class of jobs whose result is a few metrics."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from husky_coach_core.common.files import read_json, write_atomic

Metrics = dict[str, float]


class Job(Protocol):
    """A resumable unit of work, which stores its progress and its results in `directory`."""

    @property
    def directory(self) -> Path: ...

    @property
    def inputs(self) -> list[Path]:
        """The maps and policies that it reads."""

    @property
    def estimated_cost(self) -> float:
        """Its length, relative to other jobs of its kind."""

    def get_progress_fraction(self) -> float:
        """Return the completed fraction of the job, from 0 to 1."""

    def prepare(self) -> None:
        """Create `directory`, if it does not exist."""

    def run(self) -> None:
        """Do the remaining work."""

    def relocate(self, path_map: Mapping[Path, Path]) -> Self:
        """The same job, with its directory and its inputs at other paths."""


@dataclass(frozen=True)
class Measurement(ABC):
    """A job whose result is one JSON file of metrics."""

    directory: Path
    key: str  # a hash of the inputs; metrics stored under another key are out of date

    @abstractmethod
    def measure(self) -> Metrics:
        """Compute the metrics."""

    @property
    def estimated_cost(self) -> float:
        return 1.0

    def get_progress_fraction(self) -> float:
        return float(self._file.exists())

    def prepare(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)

    def run(self) -> None:
        self.prepare()
        write_atomic(self._file, json.dumps(self.measure()))

    def read_metrics(self) -> Metrics:
        """Return the metrics that `run` stored."""
        return read_json(self._file)

    @property
    def _file(self) -> Path:
        return self.directory / f"{self.key}.json"


def compute_fingerprint(*parts: Any) -> str:
    """Return a short hash of the JSON form of `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
