"""Runs a policy file that scores sampled trajectories."""

import numpy as np

from husky_coach_core.common.errors import InputError
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.features import FEATURE_COUNT, Features, compute_features
from husky_coach_core.planning.trajectories import SharedFeatures, Trajectories
from husky_coach_core.policy.runtime import PolicyFile

FEATURES_INPUT, COSTS_OUTPUT = "features", "costs"
MAX_SAMPLES = 1024


class ScorerPolicy:
    """A `TrajectoryPolicy`. It drives any robot, because its features are the same for all."""

    def __init__(self, file: PolicyFile) -> None:
        self.file = file
        try:
            self.samples: Floats = np.array(file.description["samples"], np.float64).reshape(-1, 2)
        except (KeyError, TypeError, ValueError):
            self.samples = np.empty((0, 2))
        if not (1 < len(self.samples) <= MAX_SAMPLES and (abs(self.samples) <= 1).all()) or self.samples[0].any():
            raise InputError(f"{file.source}: 'samples' is missing or invalid in the policy's metadata")
        self._run_graph(np.zeros((len(self.samples), FEATURE_COUNT), np.float32))

    def compute_costs(self, trajectories: Trajectories, shared: SharedFeatures) -> Floats:
        """One cost for each trajectory. Raises InputError if one is not finite."""
        return self._run_graph(compute_features(trajectories, shared))

    def _run_graph(self, features: Features) -> Floats:
        try:
            costs = np.asarray(self.file.session.run([COSTS_OUTPUT], {FEATURES_INPUT: features})[0], np.float64)
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise InputError(f"{self.file.source}: the policy's graph failed: {error}") from error
        if costs.shape != (len(features),) or not np.isfinite(costs).all():
            raise InputError(f"{self.file.source}: the policy's graph must give one finite cost for each sample")
        return costs
