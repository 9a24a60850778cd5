"""Stand-ins for Gazebo and its bridge, and for Nav2's planner, with the failure modes of the real ones."""

import dataclasses
import threading
import time

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav2_msgs.action import ComputePathToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data as best_effort
from ros_gz_interfaces.msg import Contacts
from ros_gz_interfaces.srv import ControlWorld, SetEntityPose
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from husky_coach_core.config import SimulationConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import STILL, Point, Pose, Velocity
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.catalogue import load_fixed_world
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import GridPlanner
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_pose_msg, to_pose_msg, to_scan_msg, to_stamp_msg
from husky_coach_nodes.simulation.builtin import to_odometry_msg

PHYSICS_STEP = 10_000_000
EXACT = SimulationConfig(speed_error=0, max_delay=0, velocity_noise=0)


class Gazebo(Node):
    def __init__(self, config, stamped=True):
        super().__init__("gazebo")
        self.world, self.simulator = load_fixed_world(config, config.seed), Simulator(config.robot, EXACT)
        self.simulator.place(Episode(self.world, Pose(0, 0, 0), Point(0, 0)), np.random.default_rng(0))
        self.now, self.command, self.steps = 0, STILL, []
        self.muted, self.scan_delay, self.lidar_start_time, self.turn_rate_error = False, 0.0, 0, 0.0
        self.distort = lambda scan: scan
        self.lidars = [self.create_publisher(LaserScan, get_scan_topic(it), best_effort) for it in config.robot.lidars]
        self.odometry = self.create_publisher(Odometry, names.ODOMETRY, best_effort)
        self.contacts = self.create_publisher(Contacts, names.CONTACTS, best_effort)
        self.create_subscription(TwistStamped if stamped else Twist, names.COMMAND, self.on_command, 1)
        self.create_service(ControlWorld, names.CONTROL_WORLD, self.control)
        self.create_service(SetEntityPose, names.SET_POSE, self.set_pose)

    def on_command(self, message):
        twist = getattr(message, "twist", message)
        self.command = Velocity(twist.linear.x, twist.angular.z)

    def set_pose(self, request, response):
        self.simulator._state = (*from_pose_msg(request.pose), *self.simulator._state[3:])  # it keeps its velocity
        self.simulator._clearance = 0.0  # the cached lower bound no longer holds
        return response

    def control(self, request, response):
        if request.world_control.multi_step and not self.muted:  # the answer comes before the step is made
            threading.Timer(0.002, self.step, [request.world_control.multi_step]).start()
        return response

    def step(self, step_count):
        stale = self.simulator.sense().scans[-1].scan, Header(stamp=to_stamp_msg(self.now))
        self.steps.append(step_count)
        self.now += step_count * PHYSICS_STEP
        self.simulator.command(self.command)
        self.sensor_data = sensor_data = self.simulator.sense()
        scans, header = [stamped.scan for stamped in sensor_data.scans], Header(stamp=to_stamp_msg(self.now))
        if sensor_data.contact:
            self.contacts.publish(Contacts(header=header))
        measured = Velocity(sensor_data.velocity.v, sensor_data.velocity.w + self.turn_rate_error)
        self.odometry.publish(to_odometry_msg(dataclasses.replace(sensor_data, velocity=measured), self.now))
        if self.now <= self.lidar_start_time:
            return
        for lidar, scan in zip(self.lidars, scans, strict=True):
            if self.scan_delay and lidar is self.lidars[-1]:
                lidar.publish(to_scan_msg(*stale))
                time.sleep(self.scan_delay)
            lidar.publish(to_scan_msg(self.distort(scan), header))


class Nav2(Node):
    """`script` says what to do with the next goals: 'reject', 'hang', or an error code. After it, `otherwise`."""

    def __init__(self, config):
        super().__init__("planner_server")
        self.world, self.planner = load_fixed_world(config, config.seed), GridPlanner(config.robot, config.episodes)
        self.script, self.otherwise, self.requests, self.released = [], None, [], threading.Event()
        group = ReentrantCallbackGroup()
        self.server = ActionServer(
            self, ComputePathToPose, names.COMPUTE_PATH, self.plan, goal_callback=self.accept_goal, callback_group=group
        )

    def accept_goal(self, request):
        self.behaviour = self.script.pop(0) if self.script else self.otherwise
        return GoalResponse.REJECT if self.behaviour == "reject" else GoalResponse.ACCEPT

    def plan(self, handle):
        request, result, behaviour = handle.request, ComputePathToPose.Result(), self.behaviour
        self.requests.append(request)
        if behaviour == "hang":
            self.released.wait()
        elif behaviour:
            result.error_code = behaviour
        else:
            start, goal = from_pose_msg(request.start.pose), from_pose_msg(request.goal.pose).position
            path = self.planner.plan(Episode(self.world, start, goal), start.position)
            if path is None:
                result.error_code = result.NO_VALID_PATH
            else:
                result.path.poses = [PoseStamped(pose=to_pose_msg(Pose(x, y, 0))) for x, y in path]
        (handle.abort if behaviour or result.error_code else handle.succeed)()
        return result
