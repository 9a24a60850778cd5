"""Synchronous ROS service calls and waits, on which the implementations of the core's protocols are built."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from lifecycle_msgs.srv import GetState
from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from husky_coach_core.common.errors import LinkLostError
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError

POLL_INTERVAL = 0.05  # seconds between checks of a condition that no message triggers
RETRY_INTERVAL = 1.0
LOG_INTERVAL = 5.0  # seconds between log lines about a wait


class Timeouts(NamedTuple):
    """Timeouts in seconds of wall time."""

    startup: float  # for a server's first response
    response: float  # for each later response


class Deadline:
    """A timeout that periodically logs what is being waited for."""

    def __init__(self, node: Node, timeout: float) -> None:
        self._logger, self._timeout = node.get_logger(), timeout
        self._start_time = self._last_log_time = time.monotonic()

    def raise_if_expired(self, description: str) -> None:
        """Raise LinkLostError, naming `description`, once the timeout has expired or a shutdown is requested."""
        now = time.monotonic()
        if SHUTDOWN_REQUESTED.is_set():
            raise ShutdownRequestedError
        if now - self._start_time > self._timeout:
            raise LinkLostError(f"timed out after {self._timeout:g} s waiting for {description}")
        if now - self._last_log_time > LOG_INTERVAL:
            self._last_log_time = now
            self._logger.info(f"waiting for {description}")


class SyncClient:
    """A helper node whose callbacks run only inside its methods, in the caller's thread.

    Its owner can therefore block in one of its own callbacks without locks. A MultiThreadedExecutor would allow that
    too, but it rebuilds the whole node's wait set several times for each message.
    """

    def __init__(self, name: str, timeouts: Timeouts) -> None:
        self.timeouts = timeouts
        self.should_stop_waiting: Callable[[], bool] = lambda: (
            False
        )  # cancels a wait for the operator, which has no timeout
        wall_time = Parameter("use_sim_time", value=False)  # it reads no clock, so it need not receive one
        self.node = Node(name, start_parameter_services=False, parameter_overrides=[wall_time])
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def wait_until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Run callbacks until `condition` is true or `timeout` seconds have passed. Returns whether it is true."""
        deadline = time.monotonic() + timeout
        while not condition():
            if SHUTDOWN_REQUESTED.is_set():
                raise ShutdownRequestedError
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(POLL_INTERVAL)
        return True

    def spin_for(self, duration: float) -> None:
        """Run callbacks for `duration` seconds."""
        self.wait_until(lambda: False, duration)

    def drain_callbacks(self, get_callback_count: Callable[[], int]) -> None:
        """Run the callbacks of all messages that have already been received."""
        idle_spins = 0
        while idle_spins < 2:  # the first may only complete the previous spin
            before = get_callback_count()
            self._executor.spin_once(0)
            idle_spins = idle_spins + 1 if get_callback_count() == before else 0

    def wait_or_raise(self, description: str, condition: Callable[[], object], timeout: float) -> None:
        """Like `wait_until`, but a timeout raises LinkLostError with `description`."""
        deadline = Deadline(self.node, timeout)
        while not self.wait_until(condition, POLL_INTERVAL):
            deadline.raise_if_expired(description)

    def call(self, service_client: Client, request: Any, server_name: str, timeout: float) -> Any:
        """Call a service and return its response. Raises LinkLostError after `timeout` seconds."""
        description = f"{server_name} to respond on {service_client.srv_name}"
        self.wait_or_raise(description, service_client.service_is_ready, timeout)
        future = service_client.call_async(request)
        try:
            self.wait_or_raise(description, future.done, timeout)
        except LinkLostError:
            service_client.remove_pending_request(future)
            raise
        return future.result()

    def try_call(self, service_client: Client, request: Any) -> bool:
        """Make one attempt with an idempotent request. Returns whether a response arrived within RETRY_INTERVAL."""
        if not self.wait_until(service_client.service_is_ready, RETRY_INTERVAL):
            return False
        future = service_client.call_async(request)
        if not self.wait_until(future.done, RETRY_INTERVAL):
            service_client.remove_pending_request(future)
            return False
        return True

    def wait_for_node(self, lifecycle_node: str, timeout: float) -> None:
        """Wait until `lifecycle_node` has discovered this node's service clients.

        Fast DDS drops the response to a client that the server has not discovered, even if the service looks ready.
        Clients are discovered in creation order, so a response to a new client implies that the older ones work.
        """
        service_client, deadline = (
            self.node.create_client(GetState, f"{lifecycle_node}/get_state"),
            Deadline(self.node, timeout),
        )
        while not self.try_call(service_client, GetState.Request()):
            deadline.raise_if_expired(f"{lifecycle_node} to start")
        self.node.destroy_client(service_client)

    def close(self) -> None:
        """Destroy the helper node."""
        self._executor.shutdown()
        self.node.destroy_node()
