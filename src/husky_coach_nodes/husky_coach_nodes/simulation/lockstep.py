"""Gazebo's world, advanced by one control period at a time."""

import math

from ros_gz_interfaces.msg import WorldControl
from ros_gz_interfaces.srv import ControlWorld

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import RobotConfig
from husky_coach_nodes.common import names
from husky_coach_nodes.common.sync_client import POLL_INTERVAL, RETRY_INTERVAL, Deadline, SyncClient
from husky_coach_nodes.simulation.clock import SteppedClock
from husky_coach_nodes.simulation.sensors import LockstepSensors

GAZEBO = "Gazebo (or its bridge)"
MILLISECOND = 1_000_000
PHYSICS_STEPS = (10, 5, 2, 1)  # milliseconds


def count_physics_steps(robot: RobotConfig) -> int:
    """The number of physics steps in one control period."""
    milliseconds = round(robot.period * 1000)
    if not math.isclose(milliseconds, robot.period * 1000):  # Gazebo schedules its sensors in whole milliseconds
        raise InputError(f"Gazebo needs a control period of whole milliseconds, not 1/{robot.control_rate:g} s")
    return next(milliseconds // step for step in PHYSICS_STEPS if milliseconds % step == 0)


class Lockstep:
    """Steps a paused Gazebo world, and waits for the sensor messages of each step."""

    def __init__(self, client: SyncClient, robot: RobotConfig, sensors: LockstepSensors) -> None:
        self._client, self._sensors = client, sensors
        self._period = round(robot.period * 1000) * MILLISECOND
        self._step = ControlWorld.Request(world_control=WorldControl(pause=True, multi_step=count_physics_steps(robot)))
        self._control = client.node.create_client(ControlWorld, names.CONTROL_WORLD)
        self.clock = SteppedClock(client.node)
        self.is_synchronized = False

    def connect(self) -> None:
        """Step until all sensors have the same timestamp. The control service responds before the sensors run."""
        client, sensors, deadline = (
            self._client,
            self._sensors,
            Deadline(self._client.node, self._client.timeouts.startup),
        )
        while not client.try_call(self._control, ControlWorld.Request(world_control=WorldControl(pause=True))):
            deadline.raise_if_expired(f"{GAZEBO} to respond on {names.CONTROL_WORLD}")
        client.spin_for(4 * POLL_INTERVAL)  # receives the messages that are in transit
        earliest = max(0, *sensors.stamps.values())

        def get_late_topics() -> list[str]:
            return sensors.get_topics_older_than(max(earliest, *sensors.stamps.values()))

        while True:
            client.call(self._control, self._step, GAZEBO, client.timeouts.startup)
            earliest += self._period
            if client.wait_until(lambda: not get_late_topics(), RETRY_INTERVAL):
                break
            deadline.raise_if_expired(f"Gazebo to publish {', '.join(get_late_topics())}")
        self.clock.set(sensors.stamps[names.ODOMETRY])
        self.is_synchronized = True

    def advance(self) -> None:
        """Step one control period, and wait for the scans and odometry with the timestamp of its end."""
        client, sensors, end = self._client, self._sensors, self.clock.nanoseconds + self._period
        self.is_synchronized = False
        client.call(self._control, self._step, GAZEBO, client.timeouts.response)
        self.clock.set(end)  # early, so that the nodes process it while Gazebo computes
        deadline = Deadline(client.node, client.timeouts.response)
        while not client.wait_until(lambda: not sensors.get_topics_older_than(end), POLL_INTERVAL):
            deadline.raise_if_expired(f"Gazebo to publish {', '.join(sensors.get_topics_older_than(end))}")
        if max(sensors.stamps.values()) > end:
            raise LinkLostError("Gazebo ran past the end of the step: something else is unpausing or stepping it")
        self.is_synchronized = True
