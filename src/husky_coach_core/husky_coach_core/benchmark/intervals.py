"""Confidence intervals over the seeds of an experiment."""

import math
from collections.abc import Sequence

from husky_coach_core.evaluation.scores import Interval, compute_mean_interval


def compute_seed_interval(values: Sequence[float], lowest: float = 0.0, highest: float = math.inf) -> Interval:
    """Return Student's 95% interval of the mean, clipped to the range that a value can have.

    For a single seed, both ends are its value.
    """
    low, high = compute_mean_interval(values) or (values[0], values[0])
    return max(low, lowest), min(high, highest)
