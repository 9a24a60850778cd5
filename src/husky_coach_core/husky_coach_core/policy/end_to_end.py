"""Runs a policy file that maps points, a goal and a velocity straight to a command."""

import math

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.common.errors import InputError
from husky_coach_core.policy.graph import ROUTE_MEMORY, Array, Graph
from husky_coach_core.policy.runtime import PolicyFile


class EndToEndPolicy:
    """`Policy` documents the two methods."""

    def __init__(self, file: PolicyFile) -> None:
        self.file, self._graph = file, Graph(file.session)
        self._last_command = np.zeros(2, np.float32)

    def reset(self, *, new_robot: bool = False) -> None:
        self._graph.forget("" if new_robot else ROUTE_MEMORY)
        self._last_command = np.zeros(2, np.float32)

    def act(
        self, points: ArrayLike, goal: ArrayLike, velocity: ArrayLike, applied: ArrayLike | None = None
    ) -> tuple[float, float]:
        last = self._last_command if applied is None else to_finite_pair("applied", applied)
        inputs = to_finite_points(points), to_finite_pair("goal", goal), to_finite_pair("velocity", velocity), last
        try:
            command = self._graph(*inputs)
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise InputError(f"{self.file.source}: the policy's graph failed: {error}") from error
        self._last_command = to_finite_pair("the policy's command", command)
        v, w = command.tolist()
        return v, w


def to_finite_pair(name: str, value: ArrayLike) -> Array:
    pair = np.asarray(value, np.float64)
    if pair.shape != (2,) or not math.hypot(*pair.tolist()) < 1e15:  # larger ones overflow 32-bit arithmetic
        raise InputError(f"{name} must be two finite numbers, not {value!r}")
    return pair.astype(np.float32)


def to_finite_points(points: ArrayLike) -> Array:
    cloud = np.asarray(points, np.float32)
    if cloud.size == 0:
        return cloud.reshape(0, 2)
    if cloud.ndim != 2 or cloud.shape[1] != 2:
        raise InputError(f"points must have the shape (N, 2), not {cloud.shape}")
    finite = np.isfinite(cloud)
    return cloud if finite.all() else cloud[finite.all(axis=1)]
