"""The `options` of `NavigationEnv.reset`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.endpoints import find_endpoint_error
from husky_coach_core.world.episodes import Episode

OPTIONS = ("episode", "start", "goal")


def apply_reset_options(episode: Episode, options: Mapping[str, Any], robot: RobotConfig) -> Episode:
    """`episode` with the options `start`, which is (x, y, yaw), and `goal`, which is (x, y)."""
    if unknown := [key for key in options if key not in OPTIONS]:
        raise InputError(f"unknown reset option '{unknown[0]}': choose from {', '.join(OPTIONS)}")
    if "start" not in options and "goal" not in options:
        return episode
    start = Pose(*_parse_numbers("start", options.get("start", episode.start), Pose._fields))
    goal = Point(*_parse_numbers("goal", options.get("goal", episode.goal), Point._fields))
    episode = replace(episode, start=start, goal=goal, route_length=None)
    if episode.world and (error := find_endpoint_error(episode, robot)):
        raise InputError(f"reset options on map '{episode.world.name}': {error}")
    return episode


def _parse_numbers(option: str, value: Any, fields: tuple[str, ...]) -> list[float]:
    try:
        numbers = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        numbers = np.array(math.nan)
    if numbers.shape != (len(fields),) or not np.isfinite(numbers).all():
        raise InputError(f"reset option '{option}' must be the finite numbers ({', '.join(fields)}), not {value!r}")
    return list(numbers.tolist())
