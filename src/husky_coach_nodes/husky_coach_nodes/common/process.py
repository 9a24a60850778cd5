"""Startup, signal handling and exit codes of the executables."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from husky_coach_core.common.errors import EXIT_INTERRUPTED, HuskyCoachError, LinkLostError, exit_with_error

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SHUTDOWN_REQUESTED = threading.Event()  # once set, every wait raises ShutdownRequestedError


class ShutdownRequestedError(LinkLostError):
    """A LinkLostError, so that the trainer saves at once: the simulator exits before the episode can finish."""

    def __init__(self) -> None:
        super().__init__("interrupted")


@contextmanager
def report_failures() -> Iterator[None]:
    """Report an expected error as `husky-coach` does: one line and an exit code, with no traceback."""
    try:
        yield
    except (ShutdownRequestedError, KeyboardInterrupt):
        sys.exit(EXIT_INTERRUPTED)
    except (HuskyCoachError, OSError) as error:
        exit_with_error(error)


@contextmanager
def ros_process() -> Iterator[list[str]]:
    """Initialize rclpy and install the signal handlers. Yields the non-ROS command-line arguments."""
    for number in SIGNALS:
        if not (number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN):  # as under nohup
            signal.signal(number, lambda number, frame: SHUTDOWN_REQUESTED.set())
    # rclpy's own handlers close the context, after which nothing can be published or answered.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with report_failures():
            yield remove_ros_args()[1:]
    finally:
        for number in SIGNALS:  # Python drops its handlers as it exits, and launch repeats a terminal's Ctrl-C
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
