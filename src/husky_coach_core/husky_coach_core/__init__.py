"""A map-less lidar local planner, learned from reinforcement and corrective feedback."""

from typing import TYPE_CHECKING, Any

import gymnasium

from husky_coach_core.common.errors import HuskyCoachError
from husky_coach_core.control.policy import Policy

if TYPE_CHECKING:
    from husky_coach_core.control.local_planner import LocalPlanner
    from husky_coach_core.control.status import PlannerStatus

__all__ = ["HuskyCoachError", "LocalPlanner", "PlannerStatus", "Policy"]

gymnasium.register("HuskyCoach-v0", entry_point="husky_coach_core.features.gym_env:FeatureEnv")


def __getattr__(name: str) -> Any:
    """Imports the planner on first use, so that `Policy` alone imports neither Numba nor SciPy."""
    if name not in ("LocalPlanner", "PlannerStatus"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from husky_coach_core.control import local_planner

    return getattr(local_planner, name)
