"""Corrections stored as bounds on the teacher's action. A bound stays valid as the policy changes, so all are kept."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from husky_coach_core.features.compass import CompassEncoder
from husky_coach_core.learners.base import Transition
from husky_coach_core.learners.memory import Table
from husky_coach_core.learners.state import Stateful
from husky_coach_core.teachers.base import Correction

MARGIN = 0.15  # a sign of +1 or -1 means an error beyond this, and 0 means an error within it
UNBOUNDED = 9.0  # far outside the action range, and finite so that gradients are
OUTLIER_PROBABILITY = 0.05  # that a correction of uncertain timing does not apply to its step
CANDIDATES_PER_SAMPLE = 8


class CorrectionBatch(NamedTuple):
    """Features, with lower and upper bounds on (v, w)."""

    features: Tensor
    low: Tensor
    high: Tensor
    log_outlier_probability: Tensor

    def mirror(self, encoder: CompassEncoder) -> Self:
        """Return the batch with left and right swapped."""
        low, high = self.low.clone(), self.high.clone()
        low[:, 1], high[:, 1] = -self.high[:, 1], -self.low[:, 1]
        return self._replace(features=encoder.mirror_features(self.features), low=low, high=high)


def compute_interval(action: float, sign: int | None) -> tuple[float, float]:
    """Return the bounds that `sign` puts on one component of the action. They always admit a value in [-1, 1]."""
    if sign is None:
        return -UNBOUNDED, UNBOUNDED
    low = action + MARGIN if sign > 0 else action - MARGIN if sign == 0 else -UNBOUNDED
    high = action - MARGIN if sign < 0 else action + MARGIN if sign == 0 else UNBOUNDED
    return min(low, 1.0) if low > -1 else -UNBOUNDED, max(high, -1.0) if high < 1 else UNBOUNDED


class CorrectionBuffer(Stateful):
    """The latest `capacity` corrections, sampled by priority."""

    def __init__(self, capacity: int, feature_size: int, device: torch.device) -> None:
        self.table = Table(
            capacity, device, features=(feature_size,), low=(2,), high=(2,), log_outlier_probability=(), priority=()
        )
        self.total_weight = 0.0  # of all corrections so far

    def add(self, transition: Transition, correction: Correction, priority: float = 1.0) -> None:
        """Store a correction of `transition`. It is sampled in proportion to `priority` times its weight."""
        low, high = self.compute_bounds(transition, correction)
        self.table.add(
            features=transition.features,
            low=low,
            high=high,
            log_outlier_probability=math.log(OUTLIER_PROBABILITY) if correction.weight < 1 else -1e4,
            priority=priority * correction.weight,
        )
        self.total_weight += correction.weight

    def compute_bounds(self, transition: Transition, correction: Correction) -> np.ndarray:
        """Return a row of lower bounds for (v, w), and a row of upper bounds."""
        return np.array(list(map(compute_interval, transition.action.tolist(), correction.signs))).T

    @property
    def mean_weight(self) -> float:
        """1 for a planner's corrections, and less for a person's, whose timing is uncertain."""
        return self.total_weight / self.table.added

    def sample(self, rng: np.random.Generator, batch_size: int) -> CorrectionBatch:
        """Sample by priority among uniformly drawn candidates, so that the cost does not grow with the buffer."""
        candidates = rng.integers(len(self.table), size=CANDIDATES_PER_SAMPLE * batch_size)
        cumulative = self.table.columns["priority"][candidates].cumsum(dtype=np.float64)
        rows = candidates[cumulative.searchsorted(rng.random(batch_size) * cumulative[-1])]
        return CorrectionBatch(*(self.table.take(name, rows) for name in CorrectionBatch._fields))
