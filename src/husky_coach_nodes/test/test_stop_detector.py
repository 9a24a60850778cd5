from collections import deque

import numpy as np
import pytest

from husky_coach_core.geometry import STILL, Velocity
from husky_coach_nodes.hardware.stop_detector import ExternalStopDetector

PERIOD = 0.05


def get_detection_times(commands, gain=1.0, disabled_interval=(0, 0), seed=0):
    """Simulates 1 m/s^2, a delay of 0.1 s and odometry noise. Disabled motors brake at 3 m/s^2."""
    detector, rng, velocity = ExternalStopDetector(radius=0.6), np.random.default_rng(seed), np.zeros(2)
    pending, detection_times = deque([STILL] * 2), []
    for step, command in enumerate(commands):
        time = step * PERIOD
        if command is not None:
            detector.add_command(command, time)
        pending.append(command or STILL)
        target, max_change = gain * np.array(pending.popleft()), PERIOD
        if disabled_interval[0] <= time < disabled_interval[1]:
            target, max_change = np.zeros(2), 3 * PERIOD
        velocity += np.clip(target - velocity, -max_change, max_change)
        if detector.update(Velocity(*velocity + rng.normal(0, 0.01, 2)), time, command_delay=0.1):
            detection_times.append(time)
    return detection_times


@pytest.mark.parametrize("command", [Velocity(0.3, 0), Velocity(1, 0), Velocity(-0.3, 0.1), Velocity(0, -0.3)])
def test_press_between_two_status_reports_is_detected(command):
    assert 2.0 <= get_detection_times([command] * 60, disabled_interval=(2.0, 2.3))[0] < 2.3


@pytest.mark.parametrize("gain", [0.66, 1.0, 1.15])
def test_commanded_braking_reversing_and_pauses_are_not_detected(gain):
    rng, commands = np.random.default_rng(1), []
    for _ in range(400):
        command = [None, STILL, *(Velocity(*scale * rng.uniform(-1, 1, 2)) for scale in (0.3, 1, 1))][rng.integers(5)]
        commands += [STILL, *[None] * rng.integers(1, 20)] if command is None else [command] * rng.integers(1, 30)
    assert get_detection_times(commands, gain) == []
