"""A stand-in for a Husky in real time: the built-in simulator behind Clearpath's topics, with a gamepad."""

from collections import deque

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos import qos_profile_sensor_data as best_effort
from sensor_msgs.msg import Joy, LaserScan
from stand_ins import EXACT
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from husky_coach_core.config import RobotConfig
from husky_coach_core.config.robot_file import LOCKS, TAKEOVERS, get_scan_topic
from husky_coach_core.geometry import STILL, Point, Pose, Velocity
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_scan_msg, to_transform_msg
from husky_coach_nodes.simulation.builtin import to_odometry_msg

RATE = 20
SCAN_TOPICS = [get_scan_topic(lidar) for lidar in RobotConfig().lidars]


def create_hall():
    """20 m square, centred on the origin."""
    blocked = np.ones((200, 200), bool)
    blocked[1:-1, 1:-1] = False
    return World("hall", blocked, 0.1, Point(-10.0, -10.0))


def create_transform(parent, child, pose, stamp, upside_down=False):
    message = to_transform_msg(Header(stamp=stamp, frame_id=parent), child, pose)
    if upside_down:
        rotation = message.transform.rotation
        rotation.x, rotation.y, rotation.z, rotation.w = rotation.w, rotation.z, 0.0, 0.0
    return message


class Husky(Node):
    """It has no command timeout, so only a zero command stops it. Topics in `muted` are not published."""

    def __init__(self, start=(0, 0, 0), robot=None, stamped=True, tf_lidars=None, world=None):
        super().__init__("husky")
        self.robot = robot = robot or RobotConfig()
        self.simulator = Simulator(robot.model_copy(update={"control_rate": RATE}), EXACT, max_beams=361)
        self.simulator.place(Episode(world or create_hall(), Pose(*start), Point(0, 0)), np.random.default_rng(0))
        self.sensor_data, self.had_contact = self.simulator.sense(), False
        self.command, self.commands = STILL, []
        self.muted, self.stamp_offset, self.distort = set(), 0, lambda scan: scan
        self.delayed_scans, self.scan_delay_steps = deque(), 0
        self.motors_disabled = False
        self.buttons, self.axes, self.gamepad_frozen, self.trigger = set(), [0.0, 0.0], False, 0.5
        command_type = TwistStamped if stamped else Twist
        types = {names.ODOMETRY: Odometry, names.JOY: Joy} | dict.fromkeys(LOCKS, Bool)
        types |= {get_scan_topic(lidar): LaserScan for lidar in robot.lidars}
        types |= dict.fromkeys(TAKEOVERS, command_type)
        self.topics = {topic: self.create_publisher(cls, topic, best_effort) for topic, cls in types.items()}
        self.topics["/tf"] = self.create_publisher(TFMessage, "/tf", 10)
        now = self.get_clock().now().to_msg()
        mounts = [
            create_transform(names.BASE_FRAME, names.get_lidar_frame(it), Pose(it.x, it.y, it.yaw), now, it.upside_down)
            for it in tf_lidars or robot.lidars
        ]
        map_to_odom = create_transform(names.MAP_FRAME, names.ODOMETRY_FRAME, Pose(100, 0, np.pi / 2), now)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=[*mounts, map_to_odom]))
        self.create_subscription(command_type, names.COMMAND, self.on_command, 10)
        self.create_timer(1 / RATE, self.step)

    @property
    def pose(self):
        return self.sensor_data.pose

    @property
    def is_moving(self):
        return self.command != STILL and abs(self.sensor_data.velocity.v) > 0.1

    def set_lock(self, topic, locked):
        self.publish(topic, Bool(data=locked))

    def publish(self, topic, message):
        if topic not in self.muted:
            self.topics[topic].publish(message)

    def on_command(self, message):
        twist = getattr(message, "twist", message)
        self.command = Velocity(twist.linear.x, twist.angular.z)
        self.commands.append(self.command)

    def step(self):
        self.simulator.command(STILL if self.motors_disabled else self.command)
        self.sensor_data = self.simulator.sense()
        self.had_contact |= self.sensor_data.contact
        odometry = to_odometry_msg(self.sensor_data, self.get_clock().now().nanoseconds)
        stamp = odometry.header.stamp
        self.publish(names.ODOMETRY, odometry)
        transform = create_transform(names.ODOMETRY_FRAME, names.BASE_FRAME, self.pose, stamp)
        self.publish("/tf", TFMessage(transforms=[transform]))
        if not self.gamepad_frozen:  # a finger's pressure on an analog trigger is never constant
            self.trigger = 1.01 - self.trigger
        buttons = [int(button in self.buttons) for button in range(13)]
        self.publish(names.JOY, Joy(axes=[*self.axes, self.trigger], buttons=buttons))
        stamp.sec += self.stamp_offset
        self.delayed_scans.append((stamp, self.sensor_data.scans))
        while len(self.delayed_scans) > self.scan_delay_steps:
            stamp, scans = self.delayed_scans.popleft()
            for lidar, stamped in zip(self.robot.lidars, scans, strict=True):
                header = Header(stamp=stamp, frame_id=names.get_lidar_frame(lidar))
                self.publish(get_scan_topic(lidar), to_scan_msg(self.distort(stamped.scan), header))


class TeleopNode(Node):
    """Has the parameters of Clearpath's teleop_twist_joy node."""

    def __init__(self, enable_button, turbo_button):
        super().__init__(names.TELEOP_NODE)
        self.declare_parameters("", [("enable_button", enable_button), ("enable_turbo_button", turbo_button)])
