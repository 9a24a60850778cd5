"""The built-in simulator, published on the topics that Gazebo and the real robot use."""

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import Velocity
from husky_coach_core.simulation.robot import SensorData
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.commands import CommandPublisher
from husky_coach_nodes.common.messages import (
    NANOSECONDS,
    to_pose_msg,
    to_scan_msg,
    to_stamp_msg,
    to_transform_msg,
    to_twist_msg,
)
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.simulation.clock import SteppedClock


def to_odometry_msg(data: SensorData, nanoseconds: int) -> Odometry:
    """The true pose, as Gazebo's odometry has it."""
    header = Header(stamp=to_stamp_msg(nanoseconds), frame_id=names.ODOMETRY_FRAME)
    message = Odometry(header=header, child_frame_id=names.BASE_FRAME)
    message.pose.pose, message.twist.twist = to_pose_msg(data.pose), to_twist_msg(data.velocity)
    return message


class BuiltinRobot:
    """The core's Robot. It also publishes scans, odometry, TF and the clock."""

    def __init__(self, client: SyncClient, config: RunConfig, commands: CommandPublisher) -> None:
        node, lidars = client.node, config.robot.lidars
        self._simulator, self._commands = Simulator(config.robot, config.simulation), commands
        self._clock, self._period = SteppedClock(node), round(config.robot.period * NANOSECONDS)
        self._lidars = {
            names.get_lidar_frame(it): node.create_publisher(LaserScan, get_scan_topic(it), 5) for it in lidars
        }
        self._odometry = node.create_publisher(Odometry, names.ODOMETRY, 5)
        self._transforms = node.create_publisher(TFMessage, "/tf", 5)

    def place(self, episode: Episode, rng: np.random.Generator) -> None:
        """Put the robot at rest on the episode's start."""
        self._simulator.place(episode, rng)
        self._clock.set(self._clock.nanoseconds + self._period)

    def command(self, velocity: Velocity) -> Velocity:
        """Publish the command, and simulate one control period."""
        self._commands.send(velocity, self._clock.nanoseconds)
        self._clock.set(self._clock.nanoseconds + self._period)
        return self._simulator.command(velocity)

    def sense(self) -> SensorData:
        """Publish and return the sensor data."""
        data = self._simulator.sense()
        odometry = to_odometry_msg(data, self._clock.nanoseconds)
        self._odometry.publish(odometry)
        for (frame, publisher), stamped_scan in zip(self._lidars.items(), data.scans, strict=True):
            publisher.publish(to_scan_msg(stamped_scan.scan, Header(stamp=odometry.header.stamp, frame_id=frame)))
        transform = to_transform_msg(odometry.header, names.BASE_FRAME, data.pose)
        self._transforms.publish(TFMessage(transforms=[transform]))
        return data
