"""Experiments over seeds: running them, and their tables and plots."""

from husky_coach_core.common.plugins import require_train_extra

require_train_extra()
