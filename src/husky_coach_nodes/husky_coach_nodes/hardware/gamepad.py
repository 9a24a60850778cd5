"""The dead-man switch: a gamepad button that must be held for the robot to move."""

import math
import time
from collections.abc import Callable

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import Joy

from husky_coach_core.config.robot_file import TeachingSettings
from husky_coach_nodes.common import names
from husky_coach_nodes.common.subscriptions import subscribe_best_effort
from husky_coach_nodes.common.sync_client import RETRY_INTERVAL

TELEOP_PARAMETERS = ("enable_button", "enable_turbo_button")
FALLBACK_BUTTONS = (0, 1, 2)  # one more than the teleoperation node can use


def is_pressed(message: Joy, button: int) -> bool:
    """False for a button that the gamepad does not have."""
    return button < len(message.buttons) and bool(message.buttons[button])


class DeadManButton:
    """Selects a button that does not enable teleoperation, with which the stick would bypass the guard.

    The teleoperation buttons depend on the gamepad: on Clearpath's Xbox pad, button 7 is the turbo button.
    """

    def __init__(self, node: Node, preferred_button: int) -> None:
        self._candidates = (preferred_button, *FALLBACK_BUTTONS)
        self._service_client = node.create_client(GetParameters, f"{names.TELEOP_NODE}/get_parameters")
        self._teleop_buttons: set[int] | None = None
        self._request_time = -math.inf

    def get_index(self) -> int | None:
        """The button's index, or None while the teleoperation node's response is pending. It does not block."""
        if self._teleop_buttons is None and self._service_client.service_is_ready():
            if time.monotonic() - self._request_time > RETRY_INTERVAL:
                self._request_time = time.monotonic()
                request = GetParameters.Request(names=TELEOP_PARAMETERS)
                self._service_client.call_async(request).add_done_callback(self._on_response)
            return None
        return next(button for button in self._candidates if button not in (self._teleop_buttons or ()))

    def _on_response(self, future: Future) -> None:
        values = future.result().values
        self._teleop_buttons = {it.integer_value for it in values if it.type == ParameterType.PARAMETER_INTEGER}


class DeadManSwitch:
    """Permits motion while the button is held and the gamepad's state keeps changing.

    When a Bluetooth gamepad goes out of range, joy_linux repeats its last state with new timestamps. A state that
    never changes is therefore no evidence that the operator still holds the button.
    """

    def __init__(self, node: Node, settings: TeachingSettings, get_stale_after: Callable[[], float]) -> None:
        self._get_stale_after = get_stale_after
        self._button, self._timeout = DeadManButton(node, settings.dead_man_button), settings.dead_man_timeout
        self._message: Joy | None = None
        self._receive_time = self._change_time = -math.inf
        self._requires_release = False
        subscribe_best_effort(node, Joy, names.JOY, self._on_joy, depth=5)

    def get_stop_reason(self) -> str:
        """An empty string if the robot may move."""
        now, stale_after = time.monotonic(), self._get_stale_after()
        if now - self._receive_time > stale_after:
            return f"no message on {names.JOY} within stale_after={stale_after:g} s"
        if (button := self._button.get_index()) is None:
            return f"waiting for the parameters of {names.TELEOP_NODE}"
        if self._requires_release:
            return f"release button {button}, and hold it again"
        if not self._is_held():
            return f"hold button {button} to let the robot move"
        if now - self._change_time > self._timeout:
            return f"no gamepad input changed within dead_man_timeout={self._timeout:g} s: move a stick or a trigger"
        return ""

    def require_release(self) -> None:
        """After an interlock, a button that is still held must not restart the robot."""
        self._requires_release = self._is_held()

    def _is_held(self) -> bool:
        button = self._button.get_index()
        return self._message is not None and button is not None and is_pressed(self._message, button)

    def _on_joy(self, message: Joy) -> None:
        previous, self._message, self._receive_time = self._message, message, time.monotonic()
        # Compared as bytes, because a NaN axis would differ from itself.
        if previous and (previous.buttons != message.buttons or bytes(previous.axes) != bytes(message.axes)):
            self._change_time = self._receive_time
        self._requires_release &= self._is_held()
