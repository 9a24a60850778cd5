"""Reading input files within limits, and writing output files atomically."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from husky_coach_core.common.errors import InputError

MAX_YAML_BYTES = 1_000_000
MAX_JSON_BYTES = 10_000_000
PARTIAL_SUFFIX = ".partial"


def expand_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~` as a shell does: a name such as `~maps`, which is no user's, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises RuntimeError)


def open_input(path: Path) -> BinaryIO:
    """Open a regular file for reading. A pipe or a device, which could block or never end, is an InputError."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path}: expected a regular file, not a directory, pipe or device")
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_input(path: Path, max_bytes: int) -> bytes:
    """Return the content of a regular file of at most `max_bytes`."""
    with open_input(path) as file:
        if os.fstat(file.fileno()).st_size > max_bytes:
            raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
        return file.read()


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in a YAML file. An empty file is an empty mapping."""
    from husky_coach_core.common.yaml_loader import parse_yaml  # here, so that loading a policy imports no PyYAML

    document = parse_yaml(read_input(path, MAX_YAML_BYTES), path)
    if not isinstance(document, dict | None):
        raise InputError(f"{path}: expected lines of 'key: value'")
    return document or {}


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file that this package wrote."""
    content = read_input(path, MAX_JSON_BYTES)
    try:
        return dict(json.loads(content))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: the file is damaged: expected a JSON object") from error


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` once it is complete.

    A link at either name is replaced and never followed, so no other file is written.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: cannot replace a directory, pipe or device with a file")
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_atomic(path: Path, content: bytes | str) -> None:
    """Write all of `content` to `path` or leave `path` unchanged, even if the process dies or the disk fills."""
    with open_atomic(path) as file:
        file.write(content.encode(errors="surrogateescape") if isinstance(content, str) else content)


def require_inside(path: Path, directory: Path) -> None:
    """Raise InputError if a symbolic link or `..` leads `path` out of `directory`."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(directory)):
        raise InputError(f"{path} leads outside {directory}, where nothing is written: remove the link")
