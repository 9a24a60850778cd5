"""A record of the settings and input files that a run was trained with, to detect later changes to them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_json, write_atomic
from husky_coach_core.config import RunConfig, Section, validate_config
from husky_coach_core.config.files import get_paths
from husky_coach_core.config.migrations import migrate_config
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.world.map_file import compute_map_digest

MANIFEST_FILE = "manifest.json"
ANY_PATH = "<a file>"


class RunManifest(Section):
    """It holds no paths, so it stays valid when the run or its inputs move."""

    format_version: Literal[1] = 1
    settings: dict[str, Any]  # in the format of `config.yaml`
    digests: dict[str, str]  # of the files that `world` and `start_from` name

    @classmethod
    def from_config(cls, config: RunConfig) -> Self:
        """Record `config` and the current content of its files."""
        paths = get_paths(dict(config))
        digests = {key: compute_digest(key, path) for key, path in paths.items() if path.exists()}
        return cls(settings=get_fixed_settings(config), digests=digests)

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        """Return the manifest of the run in `directory`, or None if it has none."""
        path = directory / MANIFEST_FILE
        return validate_config(cls, read_json(path), path) if path.exists() else None

    def write(self, directory: Path) -> None:
        """Store this as the manifest of the run in `directory`."""
        write_atomic(directory / MANIFEST_FILE, json.dumps(self.model_dump(), indent=2) + "\n")

    def check_settings(self, config: RunConfig, source: object) -> None:
        """Raise InputError if any setting of `config` differs from the recorded one."""
        recorded = validate_config(RunConfig, migrate_config(self.settings), source)
        check_same_settings(get_fixed_settings(recorded), get_fixed_settings(config), source)

    def check_file(self, key: str, config: RunConfig, source: object) -> None:
        """Raise InputError if the file that the setting `key` names has other content than was recorded."""
        path = get_paths(dict(config)).get(key)
        if path and key in self.digests and compute_digest(key, path) != self.digests[key]:
            raise InputError(f"{source} was trained with other content in {path}: restore it, or start a new run")


def compute_digest(key: str, path: Path) -> str:
    """Return the hash of the map or the policy that the setting `key` names."""
    return compute_map_digest(path) if key == "world" else str(PolicyFile.load(path).description["sha256"])


def get_fixed_settings(config: RunConfig) -> dict[str, Any]:
    """Return the settings that must not change during a run. It may move to other paths, or to another device."""
    return config.model_dump(mode="json", exclude={"device"}) | dict.fromkeys(get_paths(dict(config)), ANY_PATH)


def check_same_settings(trained: Mapping[str, Any], current: Mapping[str, Any], source: object) -> None:
    """Raise an InputError that names the first key whose value differs."""
    for key, old, new in _find_differences(trained, current):
        raise InputError(
            f"{source} was trained with other settings: '{key}' was {json.dumps(old)}, and is now {json.dumps(new)};"
            " restore it, or start a new run"
        )


def _find_differences(old: Any, new: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _find_differences(old.get(key), new.get(key), f"{prefix}{key}.")
    elif old != new:
        yield prefix.removesuffix("."), old, new
