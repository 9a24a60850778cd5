"""One run of an experiment: a run folder that also keeps the policy and the time at each validation."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from husky_coach_core.common.errors import DivergedError
from husky_coach_core.common.files import read_json, require_inside, write_atomic
from husky_coach_core.config import RunConfig
from husky_coach_core.config.files import get_paths
from husky_coach_core.training.manifest import RunManifest, check_same_settings, get_fixed_settings
from husky_coach_core.training.metrics import METRICS_FILE, Row, read_metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import complete_config
from husky_coach_core.training.stored_config import CONFIG_FILE, ensure_manifest, read_run_config
from husky_coach_core.training.trainer import Snapshot, Trainer

SNAPSHOTS = "snapshots"


@dataclass(frozen=True)
class TrainingJob:
    """Trains `config` in `directory`. See `Job` for the methods of that protocol."""

    config: RunConfig
    directory: Path

    @property
    def started(self) -> bool:
        return (self.directory / CONFIG_FILE).exists()

    def read_validation_rows(self) -> list[Row]:
        """Return the metrics of each validation that has been checkpointed."""
        return read_metrics(self.directory) if (self.directory / METRICS_FILE).exists() else []

    @property
    def inputs(self) -> list[Path]:
        return list(self._paths.values())

    @property
    def estimated_cost(self) -> float:
        return self.config.steps

    def get_progress_fraction(self) -> float:
        return max((row["step"] for row in self.read_validation_rows()), default=0) / self.config.steps

    def relocate(self, path_map: Mapping[Path, Path]) -> Self:
        paths = {key: str(path_map[path]) for key, path in self._paths.items()}
        return type(self)(self.config.model_copy(update=paths), path_map[self.directory])

    def prepare(self) -> None:
        if not self.started:
            RunFolder.create(self.directory, self.config).close()
        ensure_manifest(self.directory)

    def check(self) -> None:
        """Raise InputError if the directory holds a run with other settings, another map or another starting policy."""
        if not self.started:
            return
        stored = complete_config(read_run_config(self.directory).model_dump(exclude_unset=True), self.directory)
        check_same_settings(get_fixed_settings(stored), get_fixed_settings(self.config), self.directory)
        manifest = RunManifest.read(self.directory) or RunManifest.from_config(stored)
        for key in self._paths:
            manifest.check_file(key, self.config, self.directory)

    def run(self) -> None:
        """Train, or go on from the last checkpoint."""
        self.prepare()
        with RunFolder.reopen(self.directory) as run:
            try:
                Trainer(self.config, resume=run, on_validation=self._save_snapshot).train(run)
            except DivergedError as error:
                raise DivergedError(f"{self.directory}: {error}") from error

    def get_policy_path(self, step: int) -> Path:
        """Return the path of the policy from the validation at `step`."""
        return self.directory / SNAPSHOTS / f"{step}.onnx"

    def read_training_time(self, step: int) -> float:
        """Return the seconds of training up to the validation at `step`."""
        return float(read_json(self.get_policy_path(step).with_suffix(".json"))["seconds"])

    @property
    def _paths(self) -> dict[str, Path]:
        return get_paths(dict(self.config))

    def _save_snapshot(self, snapshot: Snapshot) -> None:
        path = self.get_policy_path(snapshot.step)
        require_inside(path.parent, self.directory)
        path.parent.mkdir(exist_ok=True)
        write_atomic(path, snapshot.policy)
        write_atomic(path.with_suffix(".json"), json.dumps({"seconds": snapshot.seconds}))
