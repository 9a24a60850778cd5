"""The trainer and its run folder."""

from husky_coach_core.common.plugins import require_train_extra

require_train_extra()
