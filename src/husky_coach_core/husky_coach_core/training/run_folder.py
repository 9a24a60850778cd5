"""A run on disk. One process writes to it at a time, and every file is replaced atomically."""

import io
import itertools
import zipfile
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import torch
import yaml
from filelock import FileLock, Timeout

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import PARTIAL_SUFFIX, open_input, write_atomic
from husky_coach_core.config import RunConfig, validate_config
from husky_coach_core.config.migrations import migrate_checkpoint
from husky_coach_core.policy.runtime import POLICY_FILE
from husky_coach_core.training.best_policy import BEST_POLICY_FILE
from husky_coach_core.training.manifest import RunManifest
from husky_coach_core.training.metrics import METRICS_FILE
from husky_coach_core.training.settings import check_device, complete_config
from husky_coach_core.training.stored_config import CONFIG_FILE, ensure_manifest, read_run_config

CHECKPOINT_FILE = "checkpoint.pt"
LOCK_FILE = ".lock"
CHECKPOINT_VERSION = 3
RUNS_DIRECTORY = Path("runs")


class RunFolder:
    """Holds the run directory's lock until it is closed. The operating system releases the lock if the process dies."""

    config: RunConfig

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / LOCK_FILE, blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise InputError(f"{path}: another process is writing to this run") from error

    @classmethod
    def create(cls, path: Path | None, config: RunConfig) -> Self:
        """Start a run in a new or empty directory; by default in the first free `runs/<algorithm>-<number>`."""
        path = path or _create_numbered_directory(config.algorithm)
        _require_empty(path)
        path.mkdir(parents=True, exist_ok=True)
        run = cls(path)
        _require_empty(path)  # another process may have acquired the lock first
        run.config = config
        write_atomic(path / CONFIG_FILE, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
        return run

    @classmethod
    def reopen(cls, path: Path) -> Self:
        """Open a run to resume it. Raises InputError if that would discard or misattribute its results."""
        config = complete_config(read_run_config(path).model_dump(exclude_unset=True), path / CONFIG_FILE)
        check_device(config)
        if manifest := RunManifest.read(path):
            manifest.check_file("world", config, path)
        if not (path / CHECKPOINT_FILE).exists() and any(
            (path / name).exists() for name in (POLICY_FILE, BEST_POLICY_FILE, METRICS_FILE)
        ):
            raise InputError(f"{path}: cannot resume without {CHECKPOINT_FILE}: start a new run with --from {path}")
        run = cls(path)
        run.config = config
        return run

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        """Replace the checkpoint with `state`."""
        manifest = ensure_manifest(self.path)
        # Through memory, because torch reports a full disk as an unrelated RuntimeError.
        content = io.BytesIO()
        torch.save({"format_version": CHECKPOINT_VERSION, "manifest": manifest.model_dump(), **state}, content)
        write_atomic(self.path / CHECKPOINT_FILE, content.getvalue())

    def load_checkpoint(self) -> dict[str, Any] | None:
        """Return the saved state in the current format, or None if the run has saved none yet."""
        path = self.path / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            with open_input(path) as file, zipfile.ZipFile(file) as archive:
                if archive.testzip():  # torch does not look at the checksums
                    raise zipfile.BadZipFile
            state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
            version = int(state["format_version"])
        except Exception as error:  # a damaged archive fails in many ways
            raise InputError(f"{path}: not a Husky Coach checkpoint, or a damaged one") from error
        if version > CHECKPOINT_VERSION:
            raise InputError(f"{path}: checkpoint format {version} needs a newer release of Husky Coach")
        if "manifest" in state:  # the file may be another run's
            manifest = validate_config(RunManifest, state["manifest"], path)
            manifest.check_settings(read_run_config(self.path), path)
            manifest.check_file("world", self.config, path)
        return migrate_checkpoint(state)

    def close(self) -> None:
        """Release the lock."""
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()


def _create_numbered_directory(algorithm: str) -> Path:
    for number in itertools.count(1):
        try:
            (path := RUNS_DIRECTORY / f"{algorithm}-{number}").mkdir(parents=True)
        except FileExistsError:
            if not RUNS_DIRECTORY.is_dir():
                raise
        else:
            return path
    raise AssertionError


def _require_empty(path: Path) -> None:
    ignored_names = (LOCK_FILE, CONFIG_FILE + PARTIAL_SUFFIX)  # left by a run that crashed before it wrote its config
    if path.exists() and (not path.is_dir() or any(entry.name not in ignored_names for entry in path.iterdir())):
        raise InputError(f"{path} already exists: choose another directory, or resume the run in it")
