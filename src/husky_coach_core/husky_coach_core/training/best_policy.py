"""The policy with the highest validation score of a run."""

from pathlib import Path
from typing import Any

import torch

from husky_coach_core.common.files import write_atomic

BEST_POLICY_FILE = "best.onnx"


class BestPolicy:
    """The checkpoint holds the policy itself, so resuming repairs a file that a crash left out of date."""

    def __init__(self) -> None:
        self._score = 0.0
        self._model: bytes | None = None

    def update(self, model: bytes, score: float) -> None:
        """Keep the policy file `model` unless an earlier one had a higher `score`."""
        if self._model is None or score >= self._score:
            self._model, self._score = model, float(score)

    def write(self, directory: Path) -> None:
        """Write the best policy into `directory`, if any policy has been validated."""
        if self._model is not None:
            write_atomic(directory / BEST_POLICY_FILE, self._model)

    def state_dict(self) -> dict[str, Any]:
        """Return the score and the policy file, or nothing before the first validation."""
        if self._model is None:
            return {}
        return {"score": self._score, "model": torch.frombuffer(bytearray(self._model), dtype=torch.uint8)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self._score, self._model = (state["score"], state["model"].numpy().tobytes()) if state else (0.0, None)
