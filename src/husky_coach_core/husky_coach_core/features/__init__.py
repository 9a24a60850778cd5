"""Fixed preprocessing from an observation to a network's input."""

from husky_coach_core.common.plugins import require_train_extra

require_train_extra()
