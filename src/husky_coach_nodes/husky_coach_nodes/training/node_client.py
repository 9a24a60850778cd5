"""A synchronous client of a lifecycle node's services."""

from collections.abc import Mapping
from typing import Any

from husky_coach_interfaces.msg import Fault

from husky_coach_core.common.errors import LinkLostError
from husky_coach_nodes.common.faults import raise_on_fault
from husky_coach_nodes.common.sync_client import POLL_INTERVAL, Deadline, SyncClient, Timeouts

# Longer than the servers' timeouts, so that the error comes from the node that knows the cause.
CLIENT_TIMEOUTS = Timeouts(startup=180.0, response=30.0)


class WaitCancelledError(LinkLostError):
    """A LinkLostError, so that the trainer saves."""


class NodeClient:
    """Retries a request while the server is inactive or waiting for the operator."""

    def __init__(self, client: SyncClient, name: str, services: Mapping[str, Any]) -> None:
        self._client, self._name, self._timeout = client, name, client.timeouts.startup
        self._is_discovered = False
        self._service_clients = {
            service: client.node.create_client(service_type, service) for service, service_type in services.items()
        }

    def call(self, service: str, request: Any) -> Any:
        """Return the response, or raise the exception that its `fault` encodes."""
        if not self._is_discovered:
            self._client.wait_for_node(self._name, self._timeout)
            self._is_discovered = True
        deadline = Deadline(self._client.node, self._timeout)
        while True:
            response = self._client.call(self._service_clients[service], request, self._name, self._timeout)
            if response.fault.code == Fault.WAITING:
                if self._client.should_stop_waiting():
                    raise WaitCancelledError(response.fault.message)
            elif response.fault.code == Fault.INACTIVE:
                deadline.raise_if_expired(f"{self._name} to be activated")
            else:
                break
            self._client.spin_for(POLL_INTERVAL)
        self._timeout = self._client.timeouts.response
        raise_on_fault(response.fault)
        return response
