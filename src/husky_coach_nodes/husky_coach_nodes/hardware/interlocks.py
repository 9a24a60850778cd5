"""Conditions that revoke control of the robot: the twist mux's locks, and its inputs of higher priority."""

import math
import time
from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from husky_coach_core.config.robot_file import DriverSettings
from husky_coach_nodes.common import names
from husky_coach_nodes.common.commands import get_command_type
from husky_coach_nodes.common.subscriptions import subscribe_best_effort
from husky_coach_nodes.hardware.gamepad import is_pressed

HOLD_OFF = 1.0  # seconds that an interlock stays active after its cause, so that it also aborts a replan in transit
QUEUE_DEPTH = 20  # a brief lock must not be overwritten by its release


class Interlocks:
    """Calls each function in `callbacks` whenever an interlock is triggered."""

    def __init__(self, node: Node, settings: DriverSettings, on_trigger: Callable[[], None]) -> None:
        self._takeover_buttons, self.callbacks = settings.takeover_buttons, [on_trigger]
        self._expiry_times: dict[str, float] = {}
        subscribe_best_effort(node, Joy, names.JOY, self._on_joy, QUEUE_DEPTH)
        for topic in settings.lock_topics:
            subscribe_best_effort(node, Bool, topic, partial(self._on_lock, topic), QUEUE_DEPTH)
        command_type = get_command_type(stamped=settings.stamped_commands)
        for topic in settings.takeover_topics:
            subscribe_best_effort(node, command_type, topic, partial(self._on_command, topic), QUEUE_DEPTH)

    @property
    def cause(self) -> str:
        """The description of an active interlock, or an empty string."""
        now = time.monotonic()
        return next((cause for cause, expiry in tuple(self._expiry_times.items()) if expiry > now), "")

    def trigger(self, cause: str, duration: float = HOLD_OFF) -> None:
        """Activate the interlock `cause` for `duration` seconds."""
        self._expiry_times[cause] = time.monotonic() + duration
        for callback in self.callbacks:
            callback()

    def _on_lock(self, topic: str, message: Bool) -> None:
        cause = f"{topic} has stopped the robot"
        if message.data:
            self.trigger(cause, math.inf)
        elif self._expiry_times.get(cause) == math.inf:
            self.trigger(cause)

    def _on_joy(self, message: Joy) -> None:
        if any(is_pressed(message, button) for button in self._takeover_buttons):
            self.trigger("the gamepad has taken over")

    def _on_command(self, topic: str, message: object) -> None:
        self.trigger(f"{topic} has taken over")
