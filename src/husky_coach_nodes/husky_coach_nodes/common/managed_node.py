"""The base class of the lifecycle nodes."""

import threading
import traceback
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from typing import Any

from husky_coach_interfaces.msg import Fault
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from husky_coach_core.common.errors import HuskyCoachError, InputError, format_error
from husky_coach_nodes.common.faults import create_fault
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts

TIMEOUT_RANGE = FloatingPointRange(from_value=0.1, to_value=86_400.0)


class ManagedNode(LifecycleNode):
    """A lifecycle node that acquires its resources in `configure` and releases them on cleanup or shutdown."""

    def __init__(self, name: str, timeouts: Timeouts | None) -> None:
        """`timeouts` is None for a node that calls no services."""
        super().__init__(name)
        self.active = threading.Event()
        self.resources = ExitStack()
        self.autostart = self.declare("autostart", False, "Configure and activate at start, or exit if that fails.")
        if timeouts:
            self._startup_timeout = self.declare(
                "startup_timeout", timeouts.startup, "Timeout in seconds for a server's first response.", TIMEOUT_RANGE
            )
            self._timeout = self.declare(
                "timeout", timeouts.response, "Timeout in seconds for each later response.", TIMEOUT_RANGE
            )

    def configure(self) -> None:
        """Read the parameters and create the node's entities. An exception fails the transition."""
        raise NotImplementedError

    def create_executor(self) -> Executor:
        """Single-threaded by default, so that a lifecycle transition cannot interrupt a request."""
        return SingleThreadedExecutor()

    def has_pending_requests(self) -> bool:
        """Whether the node must keep spinning to deliver a result before its process exits."""
        return False

    def declare[ValueT: (bool, float, str)](
        self, name: str, default: ValueT, description: str, *ranges: FloatingPointRange
    ) -> Callable[[], ValueT]:
        """Declare a parameter, and return a getter for its current value."""
        self.declare_parameter(name, default, ParameterDescriptor(description=description, floating_point_range=ranges))
        return lambda: type(default)(self.get_parameter(name).value)

    def declare_choice(self, name: str, choices: Collection[str], description: str) -> Callable[[], str]:
        """Declare a string parameter whose default is the first of `choices`, and return a validating getter."""
        value = self.declare(name, next(iter(choices)), f"{description} One of: {', '.join(choices)}.")

        def get_choice() -> str:
            if value() not in choices:
                raise InputError(f"unknown {name} '{value()}': choose from {', '.join(choices)}")
            return value()

        return get_choice

    def create_sync_client(self) -> SyncClient:
        """Create a SyncClient with this node's timeouts. The caller closes it."""
        return SyncClient(f"{self.get_name()}_link", Timeouts(self._startup_timeout(), self._timeout()))

    def open_sync_client(self) -> SyncClient:
        """Create a SyncClient that is closed on cleanup."""
        return self.resources.enter_context(closing(self.create_sync_client()))

    def create_managed_service(self, service_type: Any, name: str, handler: Callable[[Any], Any]) -> None:
        """Create a service that is destroyed on cleanup. A HuskyCoachError is returned in the response's `fault`."""

        def respond(request: Any, _: Any) -> Any:
            if not self.active.is_set():
                return service_type.Response(
                    fault=Fault(code=Fault.INACTIVE, message=f"{self.get_name()} is not active")
                )
            try:
                return handler(request)
            except HuskyCoachError as error:
                return service_type.Response(fault=create_fault(error))

        self.resources.callback(self.destroy_service, self.create_service(service_type, name, respond))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.resources.callback(self._destroy_entities_except, {*self.subscriptions, *self.timers, *self.publishers})
        try:
            self.configure()
        except Exception as error:  # rclpy would discard it without logging
            cause = format_error(error) if isinstance(error, HuskyCoachError | OSError) else traceback.format_exc()
            self.get_logger().error(cause)
            self.resources.close()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _destroy_entities_except(self, kept: set[object]) -> None:
        for entities, destroy in (
            (self.subscriptions, self.destroy_subscription),
            (self.timers, self.destroy_timer),
            (self.publishers, self.destroy_publisher),
        ):
            for entity in set(entities) - kept:
                destroy(entity)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active.set()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active.clear()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.resources.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)
