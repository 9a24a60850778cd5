"""Reading the config of an existing run, which may have been moved or edited since it was written."""

from collections.abc import Iterator
from pathlib import Path

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_yaml
from husky_coach_core.config import RunConfig, validate_config
from husky_coach_core.config.files import get_paths, read_configs
from husky_coach_core.config.migrations import clamp_steps, get_network_settings, migrate_robot
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.training.manifest import RunManifest, check_same_settings, compute_digest

CONFIG_FILE = "config.yaml"
POLICY_SETTINGS = {"algorithm", "robot", "reward", "reward_weights", "seed"}  # those that a policy file records


def read_run_config(directory: Path) -> RunConfig:
    """Return the settings that the run in `directory` was trained with. Its learner need not be installed.

    Raises InputError if `config.yaml` was edited after training began.
    """
    path = directory / CONFIG_FILE
    if not path.is_file():
        raise InputError(f"{directory}: not a run folder: it has no {CONFIG_FILE}")
    if (version := read_yaml(path).get("format_version")) not in range(1, RunConfig().format_version + 1):
        raise InputError(f"{directory}: this release of Husky Coach cannot open run format {version}")
    values, manifest = read_configs([path]), RunManifest.read(directory)
    for key, stored_path in get_paths(values).items():
        values[key] = str(_locate_input(key, stored_path, directory, manifest.digests.get(key) if manifest else None))
    if not manifest:
        values = clamp_steps(values) | {"robot": migrate_robot(values.get("robot"))}
    config = validate_config(RunConfig, values, path)
    if manifest:
        manifest.check_settings(config, directory)
    else:
        _check_against_policy(config, directory)
    return config


def ensure_manifest(directory: Path) -> RunManifest:
    """Return the manifest of the run in `directory`. If it has none, write one from its `config.yaml`."""
    if (manifest := RunManifest.read(directory)) is None:
        manifest = RunManifest.from_config(read_run_config(directory))
        manifest.write(directory)
    return manifest


def _locate_input(key: str, stored_path: Path, directory: Path, digest: str | None) -> Path:
    """Return where a file is now: at its stored path, or where it moved to together with the run."""
    candidates: dict[str, Path] = {}
    for path in filter(Path.exists, (stored_path, *_list_moved_paths(stored_path, directory))):
        if path == stored_path and digest is None:
            return path
        try:
            candidates.setdefault(compute_digest(key, path), path)
        except InputError:  # an unrelated file of the same name
            continue
        if digest in candidates:
            return candidates[digest]
    return next(iter(candidates.values())) if len(candidates) == 1 and not stored_path.exists() else stored_path


def _list_moved_paths(stored_path: Path, directory: Path) -> Iterator[Path]:
    """Yield the paths that the file would have if any directory above both it and the run had been moved."""
    for parent in directory.resolve().parents:
        for stored_parent in reversed(stored_path.parents):
            yield parent / stored_path.relative_to(stored_parent)


def _check_against_policy(config: RunConfig, directory: Path) -> None:
    """In a run without a manifest, the policy file is the only other record of the settings."""
    try:
        description = PolicyFile.load(directory).description
    except InputError:  # resuming writes it again from the checkpoint
        return
    values = {key: description[key] for key in POLICY_SETTINGS} | {"robot": migrate_robot(description["robot"])}
    trained = validate_config(RunConfig, values, directory)
    old, new = (settings.model_dump(mode="json", include=POLICY_SETTINGS) for settings in (trained, config))
    if network := get_network_settings(description):
        old["learner"], new["learner"] = {"network": network}, {"network": config.learner.get("network")}
    check_same_settings(old, new, directory)
