"""The base class of everything that the `algorithm` setting can name."""

from collections.abc import Mapping
from typing import Any, ClassVar

from husky_coach_core.config import RunConfig, Section


class Algorithm:
    """Declares an algorithm's settings and its training loop. That loop defines the rest of its interface."""

    Settings: ClassVar[type[Section]] = Section  # the model of the config's `learner` section
    defaults: ClassVar[Mapping[str, Any]] = {}  # for the rest of the config
    loop_name: ClassVar[str]  # a key of `training.loops.LOOPS`

    def __init__(self, config: RunConfig) -> None:
        self.config = config

    @classmethod
    def get_defaults(cls, overrides: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return `defaults`. Override it where they depend on the `overrides` that the user has set."""
        return cls.defaults

    @classmethod
    def check_config(cls, config: RunConfig) -> None:
        """Raise InputError if the algorithm cannot learn with `config`. This runs before anything is written."""
