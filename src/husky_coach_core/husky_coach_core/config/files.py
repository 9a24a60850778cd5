"""Reading config files: a user's, a run's of any release, a preset, or a robot file."""

import os
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path, read_yaml
from husky_coach_core.config import merge_settings
from husky_coach_core.config.migrations import migrate_config
from husky_coach_core.config.robot_file import RobotFile

type Source = str | os.PathLike[str]

SHIPPED_CONFIGS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
# The settings that hold a path, each with the names that it accepts in place of one.
PATH_SETTINGS = {"world": ("generated", "tight", "mixed", "simple", "complex"), "start_from": ("shipped",)}
DEPLOYMENT_SECTIONS = RobotFile.model_fields.keys() - {"robot"}


def read_configs(sources: Iterable[Source], *, keep_deployment: bool = False) -> dict[str, Any]:
    """Read files or presets and merge them in order, so that a later source overrides an earlier one.

    Paths are made absolute against the directory of the file that holds them. Of a robot file, only the `robot`
    section is used, unless `keep_deployment` is true.
    """
    layers = (resolve_paths(read_settings(source), expand_path(source).parent) for source in sources)
    values: dict[str, Any] = reduce(merge_settings, layers, {})
    return {key: value for key, value in values.items() if keep_deployment or key not in DEPLOYMENT_SECTIONS}


def read_settings(source: Source) -> dict[str, Any]:
    """Read a YAML file or, where there is no file of that name, a preset."""
    path = expand_path(source)
    values = read_yaml(path if path.is_file() else SHIPPED_CONFIGS.get(str(path), path))
    return merge_presets(migrate_config(values), path)


def merge_presets(
    values: Mapping[str, Any], source: object, presets: Mapping[str, Path] = SHIPPED_CONFIGS
) -> dict[str, Any]:
    """Return `values` merged over the one of `presets` that their key `extends` names, if they have that key."""
    overrides = dict(values)
    if (name := overrides.pop("extends", None)) is None:
        return overrides
    if not isinstance(name, str) or name not in presets:
        raise InputError(f"{source}: 'extends' must be one of {', '.join(presets)}")
    return merge_settings(read_yaml(presets[name]), overrides)


def get_paths(values: Mapping[str, Any]) -> dict[str, Path]:
    """Return the settings among `values` that hold a path and not a built-in name."""
    return {
        key: Path(values[key])
        for key, names in PATH_SETTINGS.items()
        if isinstance(values.get(key), str | Path) and values[key] not in names
    }


def resolve_paths(values: Mapping[str, Any], directory: Path) -> dict[str, Any]:
    """Return `values` with each path made absolute against `directory`."""
    paths = {key: str((directory / expand_path(path)).absolute()) for key, path in get_paths(values).items()}
    return {**values, **paths}
