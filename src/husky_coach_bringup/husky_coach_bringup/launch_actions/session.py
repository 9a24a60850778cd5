"""Process options and exit handlers, so that no process outlives its launch and a failure sets the exit code."""

import atexit
import copy
import shutil
import signal
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.actions import Shutdown
from launch.events.process import ProcessExited

from husky_coach_bringup.launch_actions.virtual_display import TERMINATE_WITH_PARENT
from husky_coach_bringup.layout import GeneratedFiles
from launch import Action, LaunchContext

SAVE_TIMEOUT = "60"
ExitHandler = Callable[[ProcessExited, LaunchContext], Sequence[Action] | None]


class LaunchFailedError(RuntimeError):
    """An exception is the only way to make `ros2 launch` exit non-zero. It prints the message and shuts down."""


class LaunchSession:
    """The temporary directory, namespace, parameters and remappings of one launch."""

    def __init__(self, namespace: str, *, use_sim_time: bool) -> None:
        self.files = GeneratedFiles(Path(tempfile.mkdtemp(prefix="husky_coach_")))
        atexit.register(shutil.rmtree, self.files.directory, ignore_errors=True)
        self.namespace = "/" + namespace.strip("/")
        self.parameters = [str(self.files.parameters), {"use_sim_time": use_sim_time}]
        # As on Clearpath's robots, transforms are under the namespace. So is the clock, which is one simulator's own.
        self.remappings = [(topic, self.namespace.rstrip("/") + topic) for topic in ("/tf", "/tf_static", "/clock")]

    def get_process_options(self, name: str, on_exit: ExitHandler | None = None) -> dict[str, Any]:
        """Keyword arguments for an ExecuteProcess."""
        return {"name": name, "prefix": " ".join(TERMINATE_WITH_PARENT), "output": "screen", "on_exit": on_exit}

    def get_node_options(self, name: str, on_exit: ExitHandler | None = None) -> dict[str, Any]:
        """Keyword arguments for a Node. `name` is for the log: a node name would rename all nodes in the process."""
        options = self.get_process_options(name, on_exit) | self.get_component_options()
        options["exec_name"] = options.pop("name")
        return options

    def get_component_options(self) -> dict[str, Any]:
        """Keyword arguments for a ComposableNode."""
        return {"namespace": self.namespace, "parameters": self.parameters, "remappings": self.remappings}

    def copy_without_sim_time(self) -> "LaunchSession":
        """For a node that reads no clock, which every `/clock` message would otherwise wake."""
        session = copy.copy(self)
        session.parameters = self.parameters[:1]
        return session

    def read_node_parameters(self) -> dict[str, Any]:
        """The parameters that `prepare` has written, by node name within the namespace."""
        nodes = yaml.safe_load(self.files.parameters.read_text())
        return {name[len(self.namespace) :].lstrip("/"): it["ros__parameters"] for name, it in nodes.items()}


def fail_on_exit(name: str) -> ExitHandler:
    """An exit handler for a process that must run until the launch shuts down."""

    def on_exit(event: ProcessExited, context: LaunchContext) -> None:
        if not context.is_shutdown:
            raise LaunchFailedError(f"{name} {_describe_exit(event.returncode)}")

    return on_exit


def continue_on_success(name: str, actions: Callable[[], Sequence[Action]]) -> ExitHandler:
    """An exit handler that runs `actions` after exit code 0, and otherwise fails the launch."""

    def on_exit(event: ProcessExited, context: LaunchContext) -> Sequence[Action] | None:
        if event.returncode:
            cause = "was stopped before its end" if context.is_shutdown else _describe_exit(event.returncode)
            raise LaunchFailedError(f"{name} {cause}")
        return None if context.is_shutdown else actions()

    return on_exit


def shut_down_on_success(name: str) -> ExitHandler:
    """An exit handler for the launch's main job."""
    return continue_on_success(name, lambda: [Shutdown(reason=f"{name} is done")])


def _describe_exit(code: int) -> str:
    return f"died ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
