"""Loading a run's config, and checking that a client and a server loaded the same settings."""

import json
from collections.abc import Mapping
from typing import Any

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig, TaskConfig, validate_config
from husky_coach_core.config.files import read_settings

HUMAN_TEACHER = "human"  # corrections come from a gamepad, and the robot runs in real time
TASK_SECTIONS = {"world", "reward", "reward_weights", "robot", "episodes", "simulation", "people"}
TEACHER_SECTIONS = {"world", "robot", "teacher", "learner", "people"}


def read_config(path: str) -> RunConfig:
    """Load a run's `config.yaml`. It holds every setting, so torch is not imported for an algorithm's defaults."""
    return validate_config(RunConfig, read_settings(path) if path else {}, path)


def serialize_sections(config: TaskConfig, sections: set[str]) -> str:
    """The JSON for a request's `settings` field."""
    return config.model_dump_json(include=sections)


def require_same_settings(settings: str, config: RunConfig, node: str) -> None:
    """Raise InputError if the JSON in `settings` differs from `config`."""
    try:
        expected = dict(json.loads(settings or "{}"))
    except (ValueError, TypeError) as error:
        raise InputError("'settings' must be empty or a JSON object") from error
    _compare_settings(expected, config.model_dump(mode="json"), node, "")


def _compare_settings(expected: Mapping[str, Any], actual: Mapping[str, Any], node: str, prefix: str) -> None:
    for key, value in expected.items():
        actual_value = actual.get(key)
        if isinstance(value, Mapping) and isinstance(actual_value, Mapping):
            _compare_settings(dict.fromkeys(actual_value) | dict(value), actual_value, node, f"{prefix}{key}.")
        elif value != actual_value:
            raise InputError(f"{node} was configured with '{prefix}{key}' {actual_value}, not {value}")
