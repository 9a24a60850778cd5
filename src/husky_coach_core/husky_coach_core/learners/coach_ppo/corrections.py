"""Learning from signs: each correction names a set of samples, whose total probability is maximised."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from husky_coach_core.geometry import Floats
from husky_coach_core.learners.memory import Table
from husky_coach_core.planning.features import FEATURE_COUNT
from husky_coach_core.planning.trajectories import SAMPLES
from husky_coach_core.task.vector_env import Arrays


class Corrections(NamedTuple):
    """One correction for each of N steps. Commands are fractions of the speed limits."""

    observations: Arrays
    chosen: Floats  # (N, 2); the commands that the signs are about
    signs: Floats  # (N, 2); NaN says nothing about its axis
    weights: Floats


def select_samples(corrections: Corrections, tolerance: float) -> NDArray[np.bool_]:
    """For each correction, which samples agree with its signs."""
    errors, signs = corrections.observations["commands"] - corrections.chosen[:, None], corrections.signs[:, None]
    agrees = np.where(signs == 0, np.abs(errors) <= tolerance, errors * signs > tolerance / 2)
    return np.asarray((agrees | np.isnan(signs)).all(axis=2))


def compute_correction_loss(scores: Tensor, is_named: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean of -log P(the named set)."""
    log_probabilities = scores.masked_fill(~is_named, -torch.inf).logsumexp(dim=1) - scores.logsumexp(dim=1)
    return -(weights * log_probabilities).sum() / weights.sum()


class SampleSetBuffer(Table):
    """The latest `capacity` corrections, each as its step's features and the set of samples that it names."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        super().__init__(capacity, device, features=(len(SAMPLES), FEATURE_COUNT), is_named=(len(SAMPLES),), weight=())

    def add_corrections(self, corrections: Corrections, tolerance: float) -> None:
        """A correction that names all samples or none, such as "faster" at full speed, is left out."""
        sets, features = select_samples(corrections, tolerance), corrections.observations["features"]
        for row in np.flatnonzero(sets.any(axis=1) & ~sets.all(axis=1)):
            self.add(features=features[row], is_named=sets[row], weight=corrections.weights[row])

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The features, the named sets and the weights of `count` random corrections."""
        rows = rng.integers(len(self), size=count)
        return self.take("features", rows), self.take("is_named", rows).bool(), self.take("weight", rows)
