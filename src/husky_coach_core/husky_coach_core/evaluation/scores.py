"""Metrics over episodes, with 95% confidence intervals."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from husky_coach_core.evaluation.encounters import find_passing_sides
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.task.step import Outcome

CONFIDENCE = 0.95
TITLES = {
    "success_rate": "Success",
    "collision_rate": "Collisions",
    "timeout_rate": "Time-outs",
    "mean_steps": "Steps per episode",
    "mean_return": "Return",
}
Interval = tuple[float, float]


@dataclass(frozen=True)
class Scores:
    """Rates are fractions of `episodes`. Success, collisions and time-outs add up to 1."""

    episodes: int
    success_rate: float
    collision_rate: float
    timeout_rate: float  # includes `aborted_rate`
    mean_steps: float
    mean_return: float | None  # None if the policy's reward is not installed
    near_rate: float  # of all steps
    meetings: int  # with people, head-on
    kept_right: int  # in that many of them
    intervals: dict[str, Interval | None]  # by metric; the mean of one episode has none
    aborted_rate: float
    person_collision_rate: float  # the part of `collision_rate` that is with people
    success_steps: float | None  # these two are means over the successes
    success_seconds: float | None
    min_clearance: float | None

    @classmethod
    def from_results(cls, results: Iterable[EpisodeResult]) -> Self:
        """Makes one pass, so that a long evaluation does not keep every world in memory."""
        outcomes, steps, returns, clearances, sides = Counter[Outcome](), [], [], [], []
        success_steps, success_seconds, near_steps, person_contacts = [], [], 0, 0
        for result in results:
            outcomes[result.outcome] += 1
            steps.append(result.steps)
            returns.append(result.total_reward)
            sides += find_passing_sides(result.poses, result.people)
            near_steps, person_contacts = near_steps + result.near_steps, person_contacts + result.person_contact
            if result.min_clearance is not None:
                clearances.append(result.min_clearance)
            if result.outcome is Outcome.SUCCESS:
                success_steps.append(result.steps)
                success_seconds += [] if result.duration is None else [result.duration]
        total = len(steps)
        counts = {
            "success_rate": outcomes[Outcome.SUCCESS],
            "collision_rate": outcomes[Outcome.COLLISION],
            "timeout_rate": outcomes[Outcome.TIMEOUT] + outcomes[Outcome.ABORTED],
        }
        return cls(
            total,
            **{name: count / total for name, count in counts.items()},
            mean_steps=float(np.mean(steps)),
            mean_return=float(np.mean(returns)),
            near_rate=near_steps / sum(steps),
            meetings=len(sides),
            kept_right=sum(sides),
            intervals={name: compute_wilson_interval(count, total) for name, count in counts.items()}
            | {"mean_steps": compute_mean_interval(steps, minimum=1), "mean_return": compute_mean_interval(returns)},
            aborted_rate=outcomes[Outcome.ABORTED] / total,
            person_collision_rate=person_contacts / total,
            success_steps=float(np.mean(success_steps)) if success_steps else None,
            success_seconds=float(np.mean(success_seconds)) if success_seconds else None,
            min_clearance=min(clearances, default=None),
        )

    def as_dict(self) -> dict[str, Any]:
        """The JSON object of `husky-coach evaluate --json`."""
        return asdict(self)


def compute_wilson_interval(count: int, total: int) -> Interval:
    """Wilson's interval of the rate `count / total`."""
    z = float(special.ndtri((1 + CONFIDENCE) / 2))
    centre, spread = count + z * z / 2, z * math.sqrt(count * (total - count) / total + z * z / 4)
    low, high = (centre - spread) / (total + z * z), (centre + spread) / (total + z * z)
    return (low if count else 0.0), (high if count < total else 1.0)


def compute_mean_interval(values: Sequence[float], minimum: float = -math.inf) -> Interval | None:
    """Student's t interval, clipped to the `minimum` possible value."""
    if len(values) < 2:
        return None
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    mean, spread = float(np.mean(values)), float(special.stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * error
    return max(mean - spread, minimum), mean + spread


def format_metric(metric: str, value: float) -> str:
    """A rate as a percentage, and any other metric with one decimal."""
    return f"{value:.1%}" if metric.endswith("_rate") else f"{value:.1f}"
