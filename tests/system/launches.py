"""The real `ros2 launch`, started as a terminal starts it."""

import contextlib
import os
import re
import signal
import subprocess
import time

import psutil

# As in a terminal, no signal is ignored, whatever an earlier test has set in this process.
LAUNCH = ["env", "--default-signal", "ros2", "launch", "husky_coach_bringup"]
TIMEOUT = 240


class Launch:
    def __init__(self, log, file, arguments):
        self.log, self.seen = log, set()
        command = [*LAUNCH, file, *(f"{name}:={value}" for name, value in arguments.items())]
        terminal, self.keyboard = os.openpty()[::-1]
        with log.open("w") as output:
            self.process = psutil.Popen(
                command, stdin=terminal, stdout=output, stderr=subprocess.STDOUT, process_group=0
            )
        os.close(terminal)

    @property
    def output(self):
        return self.log.read_text()

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, self.output
            with contextlib.suppress(psutil.NoSuchProcess):
                self.seen.update(self.process.children(recursive=True))
            time.sleep(0.2)

    def wait_for_training(self):
        self.wait_until(lambda: re.search(r"step [\d,]+ of", self.output) or self.process.poll() is not None)
        assert self.process.poll() is None, self.output

    def get_child(self, name):
        return psutil.Process(int(re.search(rf"\[{name}-\d+\]: process started with pid \[(\d+)\]", self.output)[1]))

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def get_running_children(self):
        def is_running(process):
            with contextlib.suppress(psutil.NoSuchProcess):
                return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

        return list(filter(is_running, self.seen))

    def wait_for_exit(self):
        """The exit code. Nothing that the launch started may be left."""
        self.wait_until(lambda: self.process.poll() is not None)
        assert not self.get_running_children(), self.output
        return self.process.returncode

    def clean_up(self):
        for process in (self.process, *self.get_running_children()):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        os.close(self.keyboard)
