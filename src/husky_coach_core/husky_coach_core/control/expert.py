"""A policy without a network: a weighted sum of costs of each trajectory's features."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from husky_coach_core.common.jit import FAST_MATH, kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.paths import INTERVAL_COUNT
from husky_coach_core.planning.trajectories import SAMPLES, SharedFeatures, Trajectories
from husky_coach_core.sensing.tracker import BODY_RADIUS

EXPERT = "expert"

ByInterval = tuple[float, float, float, float]


class TrajectoryPolicy(Protocol):
    """Chooses among the trajectories of its velocity `samples`."""

    samples: Floats  # (N, 2) fractions of the speed limits; the first is the stop command

    def compute_costs(self, trajectories: Trajectories, shared: SharedFeatures) -> Floats:
        """One cost for each trajectory. The cheapest one that the guard allows is driven."""


class ExpertWeights(NamedTuple):
    """All are positive. The defaults come from `benchmarks/tune_expert.py`, which searches on generated worlds."""

    progress: ByInterval = (1.499, 1.221, 0.608, 0.307)
    closeness: ByInterval = (0.262, 0.149, 0.042, 0.027)
    blockage: ByInterval = (0.654, 0.267, 0.037, 0.023)
    moving_gap: ByInterval = (2.375, 1.397, 1.323, 0.617)
    standing_gap: ByInterval = (0.786, 0.634, 0.292, 0.122)
    exposure: float = 0.221
    personal_space: float = 0.403  # metres from a body at which its costs begin
    gap_cost_at_rest: float = 0.213  # relative to the cost for each m/s
    speed_change: float = 0.033
    turn_change: float = 0.02
    reversing: float = 0.045
    standing: float = 0.82  # the reward for getting away, for each second that the robot has stood


class ExpertPolicy:
    """The baseline that a learnt policy has to beat."""

    def __init__(self, weights: ExpertWeights = ExpertWeights()) -> None:  # noqa: B008 (a tuple)
        self.weights, self.samples = weights, SAMPLES

    def compute_costs(self, trajectories: Trajectories, shared: SharedFeatures) -> Floats:
        """One cost for each trajectory, in seconds."""
        return compute_expert_costs(trajectories, shared, self.weights)


@kernel(fastmath=FAST_MATH)
def compute_expert_costs(features: Trajectories, shared: SharedFeatures, weights: ExpertWeights) -> Floats:
    """`ExpertPolicy.compute_costs`, for kernels."""
    (max_v, max_w), previous = shared.speed_limits, shared.robot.previous_command
    standing_time = shared.standing_time * min(max_v, 1.0)  # a slow robot takes longer to count as having moved
    costs = np.empty(len(features.commands))
    for sample in range(len(costs)):
        v, w = features.commands[sample, 0], features.commands[sample, 1]
        cost = weights.speed_change * abs(v - previous.v) / max_v + weights.turn_change * abs(w - previous.w) / max_w
        cost += weights.reversing * (v < 0)
        x, y = features.end_points[sample, -1, 0], features.end_points[sample, -1, 1]
        cost -= weights.standing * min(max(standing_time - 1, 0.0), 5.0) * min(2 * math.hypot(x, y), 1.0)
        for interval in range(INTERVAL_COUNT):
            key = sample, interval
            speed = features.speed[key]
            cost -= weights.progress[interval] * (features.progress[key] - weights.exposure * features.exposure[key])
            closeness = max(1 - features.clearance[key] / shared.generator.shape.preferred_clearance, 0.0)
            cost += weights.closeness[interval] * closeness**2 * speed**2
            cost += weights.blockage[interval] * features.is_blocked[key] * speed
            moving = max(1 - (features.moving_gap[key] - BODY_RADIUS) / weights.personal_space, 0.0)
            standing = max(1 - (features.standing_gap[key] - BODY_RADIUS) / weights.personal_space, 0.0)
            intrusion = weights.moving_gap[interval] * moving**2 + weights.standing_gap[interval] * standing**2
            cost += intrusion * (weights.gap_cost_at_rest + speed)
        costs[sample] = cost
    return costs
