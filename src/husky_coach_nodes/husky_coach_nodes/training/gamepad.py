"""The core's Teacher, implemented by a gamepad's stick."""

import math

from sensor_msgs.msg import Joy

from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import TeachingSettings
from husky_coach_core.teachers.base import Correction, Situation, sign_beyond
from husky_coach_core.teachers.reaction import collect_corrections
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.subscriptions import subscribe_best_effort
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.hardware.gamepad import DeadManButton, is_pressed

AXIS_THRESHOLD = 0.5
QUEUE_DEPTH = 200  # messages are read once per step, and a brief deflection may be in any of them
SPEED_LABELS, TURN_LABELS = {1: "faster", -1: "slower"}, {1: "left", -1: "right"}


class GamepadTeacher:
    """The stick gives corrections only while the dead-man button is held. Otherwise it teleoperates the robot."""

    def __init__(self, client: SyncClient, config: RunConfig, settings: TeachingSettings) -> None:
        self._client, self._period, self._settings = client, config.robot.period, settings
        self._button = DeadManButton(client.node, settings.dead_man_button)
        self._signs, self._message_count = (0, 0), 0
        subscribe_best_effort(client.node, Joy, names.JOY, self._on_joy, QUEUE_DEPTH)

    def begin(self, episode: Episode, seed: int) -> None:
        """Discard the input from between episodes."""
        description, timeout = f"the parameters of {names.TELEOP_NODE}", self._client.timeouts.response
        self._client.wait_or_raise(description, lambda: self._button.get_index() is not None, timeout)
        self._pop_signs()

    def correct(self, situation: Situation) -> list[Correction]:
        """Assign the latest input to the steps that the operator reacted to."""
        return collect_corrections(situation, self._period, self._read_input)

    def _read_input(self, moving: bool) -> tuple[int, int]:
        if not moving:  # otherwise the step itself took one period
            self._client.spin_for(self._period)
        speed_sign, turn_sign = self._pop_signs()
        if labels := [label for label in (SPEED_LABELS.get(speed_sign), TURN_LABELS.get(turn_sign)) if label]:
            self._client.node.get_logger().info(f"correction: {', '.join(labels)}")
        return speed_sign, turn_sign

    def _pop_signs(self) -> tuple[int, int]:
        self._client.drain_callbacks(lambda: self._message_count)
        signs, self._signs = self._signs, (0, 0)
        return signs

    def _on_joy(self, message: Joy) -> None:
        self._message_count += 1
        if (button := self._button.get_index()) is not None and is_pressed(message, button):
            speed_sign = _get_axis_sign(message, self._settings.speed_axis)
            turn_sign = _get_axis_sign(message, self._settings.turn_axis)
            self._signs = speed_sign or self._signs[0], turn_sign or self._signs[1]


def _get_axis_sign(message: Joy, axis: int) -> int:
    value = message.axes[axis] if axis < len(message.axes) else 0.0
    return sign_beyond(value, AXIS_THRESHOLD) if math.isfinite(value) else 0
