"""One module for each algorithm, over `models`, `losses` and `storage`."""

from husky_coach_core.common.plugins import require_train_extra

require_train_extra()
