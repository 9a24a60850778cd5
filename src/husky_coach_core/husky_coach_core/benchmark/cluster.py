"""Running jobs on a Ray cluster. Each takes its files with it and brings its directory back, so no disk is shared."""

import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import yaml

from husky_coach_core.benchmark.jobs import Job
from husky_coach_core.benchmark.runners import Runner
from husky_coach_core.common.errors import HuskyCoachError, InputError, format_error
from husky_coach_core.common.files import PARTIAL_SUFFIX, read_yaml, require_inside, write_atomic
from husky_coach_core.common.plugins import import_extra
from husky_coach_core.policy.runtime import POLICY_FILE, policy_path
from husky_coach_core.training.metrics import METRICS_FILE
from husky_coach_core.training.run_folder import LOCK_FILE
from husky_coach_core.training.stored_config import CONFIG_FILE

ray = import_extra("ray", "cluster")
Files = dict[str, bytes]  # by relative path; the first is the one to open
MAX_RETRIES = 5  # of a job whose node was lost
CONNECT_TIMEOUT = 5


@dataclass(frozen=True)
class JobPayload:
    """A job with the contents of its input files and of its directory."""

    job: Job
    inputs: Mapping[Path, Files]
    saved_files: Files

    @classmethod
    def from_job(cls, job: Job) -> Self:
        return cls(job, {path: _read_input_files(path) for path in job.inputs}, _read_job_files(job.directory))


def _execute_job(payload: JobPayload) -> Files:
    with tempfile.TemporaryDirectory(prefix="husky-coach-") as temporary_directory:
        path_map = {payload.job.directory: Path(temporary_directory, "job")}
        for index, (path, files) in enumerate(payload.inputs.items()):
            _write_files(files, Path(temporary_directory, str(index)))
            path_map[path] = Path(temporary_directory, str(index), next(iter(files)))
        job = payload.job.relocate(path_map)
        job.prepare()
        _write_files(payload.saved_files, job.directory)
        job.run()
        return _read_job_files(job.directory)


@contextmanager
def connect_ray_cluster(address: str) -> Iterator[Runner]:
    """Connect to the cluster at `address`, and yield a function that runs jobs on it."""
    _require_listener(address)
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        raise HuskyCoachError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield _run_jobs
    finally:
        ray.shutdown()


def _run_jobs(jobs: Sequence[Job]) -> None:
    work, waiting = ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_execute_job), list(jobs)
    running: dict[object, Job] = {}
    while waiting or running:
        # Only a few more than there are cores, because each holds its files in memory.
        while waiting and len(running) <= ray.cluster_resources().get("CPU", 0):
            job = waiting.pop(0)
            job.prepare()
            running[work.remote(JobPayload.from_job(job))] = job
        for finished in ray.wait(list(running), timeout=10)[0]:
            job = running.pop(finished)
            try:
                _write_files(ray.get(finished), job.directory)
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", error)
                raise HuskyCoachError(f"{job.directory} failed on the cluster: {format_error(cause)}") from error


def _require_listener(address: str) -> None:
    """Ray would go on trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("give HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT).close()
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from error


def _read_input_files(path: Path) -> Files:
    """A policy, or a map with its image."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return {POLICY_FILE: policy_path(path).read_bytes()}
    description = read_yaml(path)
    image = (path.parent / description["image"]).read_bytes()
    return {"map.yaml": yaml.safe_dump(description | {"image": "image"}).encode(), "image": image}


def _read_job_files(directory: Path) -> Files:
    """Without the config, which holds one machine's paths. The metrics come last, as they say how far a run is."""
    paths = sorted(filter(Path.is_file, directory.rglob("*")), key=lambda path: path.name == METRICS_FILE)
    kept = (path for path in paths if path.name not in (CONFIG_FILE, LOCK_FILE) and path.suffix != PARTIAL_SUFFIX)
    return {str(path.relative_to(directory)): path.read_bytes() for path in kept}


def _write_files(files: Files, directory: Path) -> None:
    for name, content in files.items():
        require_inside(directory / name, directory)
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(directory / name, content)
