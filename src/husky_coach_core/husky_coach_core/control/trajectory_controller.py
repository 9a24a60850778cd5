"""Drives the cheapest sampled trajectory that the guard allows."""

from typing import NamedTuple

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.control.expert import TrajectoryPolicy
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.heading_cost import HeadingCostToGo, Target
from husky_coach_core.planning.trajectories import (
    ARRIVAL_FRACTION,
    SharedFeatures,
    Trajectories,
    generate_trajectories,
)
from husky_coach_core.safety.guard import GuardResult

RETRY_FRACTIONS = np.array([0.75, 0.5, 0.3, 0.15])
WAYPOINT_RADIUS = 0.3  # metres within which a trajectory has reached a target that it need not stop at


class Decision(NamedTuple):
    """What the policy was given, and what it returned."""

    snapshot: Snapshot
    trajectories: Trajectories
    shared: SharedFeatures
    costs: Floats


class TrajectoryController:
    """`decision` is the last one."""

    def __init__(self, policy: TrajectoryPolicy) -> None:
        self.policy = policy
        self.decision: Decision | None = None

    def select_command(
        self, now: Snapshot, commands: Floats, cost_to_go: HeadingCostToGo, target: Target, standing_time: float
    ) -> GuardResult:
        """`commands` are the samples, of which the first is the stop command."""
        points = np.concatenate([now.surroundings.obstacles[:, :2], now.get_dark_obstacles(target.position)])
        radius = ARRIVAL_FRACTION * now.settings.goal_tolerance if target.must_stop else WAYPOINT_RADIUS
        goal, state, tracks = (*now.pose.to_local(target.position), radius), now.state, now.local_tracks
        trajectories = generate_trajectories(now.generator, commands, state, points, tracks, cost_to_go, goal)
        shared = SharedFeatures(now.generator, state, (now.limits.speed, now.limits.turn_rate), tracks, standing_time)
        self.decision = Decision(now, trajectories, shared, self.policy.compute_costs(trajectories, shared))
        return now.select_command(rank_commands(commands, self.decision.costs))

    def is_reversing_preferred(self) -> bool:
        """Whether the cost-to-go fell further along a reversing trajectory than along any forward one."""
        if self.decision is None:
            return False
        speeds, progress = self.decision.trajectories.commands[:, 0], self.decision.trajectories.progress[:, -1]
        return bool(speeds[np.where(speeds != 0, progress, -np.inf).argmax()] < 0)


@kernel
def rank_commands(commands: Floats, costs: Floats) -> Floats:
    """`commands` from the cheapest on. In case that one is too fast for the guard, slower copies of it compete too."""
    best = costs.argmin()
    commands = np.concatenate((commands, np.outer(RETRY_FRACTIONS, commands[best])))
    costs = np.concatenate((costs, costs[0] + RETRY_FRACTIONS * (costs[best] - costs[0])))
    return commands[costs.argsort(kind="mergesort")]
