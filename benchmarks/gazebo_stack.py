"""What the Gazebo benchmarks share: `train.launch.py` with its learner paused, so that they can drive in its place."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import yaml
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from husky_coach_core.config import RunConfig
from husky_coach_nodes.common.process import ros_process
from husky_coach_nodes.common.run_config import read_config
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.training.node_client import CLIENT_TIMEOUTS
from husky_coach_nodes.training.remote_env import RemoteEnv
from husky_coach_nodes.training.remote_teacher import RemoteTeacher

LAUNCH = ["ros2", "launch", "husky_coach_bringup"]


class Stack(NamedTuple):
    """Clients of a running training launch."""

    config: RunConfig
    env: RemoteEnv
    teacher: RemoteTeacher
    launch: psutil.Process


@contextmanager
def launch_paused_training(settings: dict[str, Any]) -> Iterator[Stack]:
    """Run `train.launch.py` with `settings` and a deactivated learner until the block ends."""
    with (
        tempfile.TemporaryDirectory() as directory,
        ros_process(),
        closing(SyncClient("benchmark", CLIENT_TIMEOUTS)) as client,
    ):
        run, file = Path(directory, "run"), Path(directory, "settings.yaml")
        file.write_text(yaml.safe_dump(settings))
        change_state = client.node.create_client(ChangeState, "learner/change_state")
        command = [*LAUNCH, "train.launch.py", f"config:={file}", f"out:={run}"]
        with psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) as launch:
            try:
                client.wait_or_raise(
                    "the run's first checkpoint", (run / "checkpoint.pt").exists, client.timeouts.startup
                )
                config = read_config(str(run / "config.yaml"))
                stack = Stack(config, RemoteEnv(client, config), RemoteTeacher(client, config), launch)
                client.wait_for_node("learner", client.timeouts.startup)
                request = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_DEACTIVATE))
                client.call(change_state, request, "learner", client.timeouts.startup)
                yield stack
            finally:
                launch.send_signal(signal.SIGINT)
