"""Loading optional code: learners, teachers and rewards by name, and the libraries of the package's extras.

A config can only name an entry point that the user installed, so it never brings code of its own.
"""

import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from husky_coach_core.common.errors import InputError, MissingExtraError

TRAINING_MODULES = ("torch", "onnx", "tensorboard", "filelock", "threadpoolctl")


def load_plugin(kind: str, name: str, built_in: Mapping[str, str]) -> Any:
    """Return the object called `name`. `built_in` maps names to 'module:attribute', which is imported on demand."""
    group = f"husky_coach.{kind}s"
    if name in built_in:
        entry_point = EntryPoint(name, built_in[name], group)
    elif name in (installed := entry_points(group=group)).names:
        entry_point = installed[name]
    else:
        raise InputError(f"unknown {kind} '{name}': choose from {', '.join([*built_in, *sorted(installed.names)])}")
    try:
        return entry_point.load()
    except ModuleNotFoundError as error:
        if error.name in (*TRAINING_MODULES, "pygame"):
            raise _make_missing_extra_error(error.name, "train") from None
        raise InputError(f"{kind} '{name}' cannot be imported from {entry_point.value}: {error}") from error


def require_train_extra() -> None:
    """Raise MissingExtraError unless the libraries for training are installed. None of them is imported."""
    for module in TRAINING_MODULES:
        if find_spec(module) is None:
            raise _make_missing_extra_error(module, "train")


def import_extra(module: str, extra: str) -> Any:
    """Import and return a library that only the extra named `extra` installs."""
    try:
        with redirect_stdout(io.StringIO()):  # IR-SIM prints its search for a display
            return import_module(module)
    except ModuleNotFoundError as error:
        raise _make_missing_extra_error(error.name, extra) from None


def _make_missing_extra_error(module: str | None, extra: str) -> MissingExtraError:
    command = f"pip install './src/husky_coach_core[{extra}]'"
    return MissingExtraError(f"{module} is not installed: add the '{extra}' extra, as in {command}")
