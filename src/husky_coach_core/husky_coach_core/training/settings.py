"""Building a run's config from its layers: the algorithm's defaults, config files, and options."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig, merge_settings, validate_config
from husky_coach_core.config.files import Source, read_configs, read_settings, resolve_paths
from husky_coach_core.config.migrations import get_network_settings
from husky_coach_core.learners.base import load_learner_class
from husky_coach_core.policy.runtime import PolicyFile

EXTENSIONS = {"safe", "adaptive", "social"}
HUMAN_DEFAULTS = {"steps": 3000}  # ten minutes at 5 Hz
TEACHER_DEFAULTS: dict[object, dict[str, Any]] = {
    "human": HUMAN_DEFAULTS | {"real_time": True},
    "simulated-human": HUMAN_DEFAULTS,
}


def make_config(file: Source | Sequence[Source] | None = None, **options: Any) -> RunConfig:
    """Return the config for `file`, which is a path, a preset or a list of them to merge in order.

    `options` are RunConfig's fields. They override the files, except where they are None.
    """
    sources = [] if not file else [file] if isinstance(file, str | os.PathLike) else list(file)
    overrides = resolve_paths({key: value for key, value in options.items() if value is not None}, Path())
    values = read_configs(sources)
    if (
        str(values.get("algorithm")) in EXTENSIONS
        and len(EXTENSIONS & {str(read_settings(source).get("algorithm")) for source in sources}) > 1
    ):
        values["algorithm"] = "coach_ppo"  # alone, each is a variant of `coached`, and those do not combine
    if "teacher" in values and overrides.get("teacher", values["teacher"]) != values["teacher"]:
        values.pop("real_time", None)  # a run's `config.yaml` holds the value that suits its own teacher
    config = complete_config(merge_settings(values, overrides), " + ".join(map(str, sources)) or "config")
    check_device(config)
    return config


def check_device(config: RunConfig) -> None:
    """Raise InputError if this machine does not have the config's device."""
    if config.device == "cuda" and not torch.cuda.is_available():
        raise InputError("device 'cuda' is not available: PyTorch finds no GPU")


def complete_config(overrides: dict[str, Any], source: object) -> RunConfig:
    """Return `overrides` merged over the defaults of their algorithm, their teacher and their starting policy."""
    partial_config = validate_config(RunConfig, merge_settings(RunConfig().model_dump(), overrides), source)
    algorithm = load_learner_class(partial_config.algorithm)
    algorithm_defaults = {"learner": algorithm.Settings().model_dump(), **algorithm.get_defaults(overrides)}
    defaults = merge_settings(RunConfig().model_dump(), algorithm_defaults)
    if partial_config.start_from and "network" in defaults["learner"] and "network" not in partial_config.learner:
        network = get_network_settings(PolicyFile.load(partial_config.start_from).description)
        if network and network.keys() == defaults["learner"]["network"].keys():  # the trainer refuses another kind
            defaults["learner"]["network"] = network
    values = merge_settings(defaults | TEACHER_DEFAULTS.get(overrides.get("teacher"), {}), overrides)
    values["learner"] = validate_config(algorithm.Settings, values["learner"], source, "learner.").model_dump(
        mode="json"
    )
    config = validate_config(RunConfig, values, source)
    algorithm.check_config(config)
    return config
