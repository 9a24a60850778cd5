"""A helper node that spins in its own thread."""

import threading
from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from husky_coach_core.common.errors import LinkLostError
from husky_coach_nodes.common.sync_client import POLL_INTERVAL


class BackgroundNode:
    """Keeps callbacks running while its owner blocks in a service callback."""

    def __init__(self, owner: Node, role: str) -> None:
        clock_overrides = [owner.get_parameter("use_sim_time")]
        self.node = Node(
            f"{owner.get_name()}_{role}", start_parameter_services=False, parameter_overrides=clock_overrides
        )
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._error: Exception | None = None

    def start(self, on_exit: Callable[[], None]) -> None:
        """Start the thread. `on_exit` runs when it exits, also after an exception."""
        self._thread = threading.Thread(target=self._spin, args=[on_exit], name=self.node.get_name())
        self._thread.start()

    def require_running(self) -> None:
        """Raise LinkLostError if a callback has raised."""
        if self._error:
            raise LinkLostError(f"{self.node.get_name()} failed: {self._error!r}") from self._error

    def close(self) -> None:
        """Join the thread and destroy the node."""
        self._closing.set()
        if self._thread:
            self._thread.join()
        self.node.destroy_node()

    def _spin(self, on_exit: Callable[[], None]) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        try:
            while not self._closing.is_set():
                executor.spin_once(POLL_INTERVAL)
        except Exception as error:  # re-raised in the owner's thread by require_running
            self._error = error
        finally:
            on_exit()
            executor.shutdown()
