"""The robot in Gazebo, in lockstep."""

import math

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from ros_gz_interfaces.msg import Contacts, Entity
from ros_gz_interfaces.srv import SetEntityPose

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import STILL, Pose, Velocity, wrap_angle
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.sensing.scan import scan_to_points
from husky_coach_core.simulation.kinematics import MAX_CLEARANCE
from husky_coach_core.simulation.robot import SensorData, StampedScan
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.commands import CommandPublisher
from husky_coach_nodes.common.messages import NANOSECONDS, to_nanoseconds, to_pose_msg
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.simulation.drivetrain import DrivetrainEmulator
from husky_coach_nodes.simulation.lockstep import GAZEBO, Lockstep
from husky_coach_nodes.simulation.pedestrians import GazeboPedestrians
from husky_coach_nodes.simulation.scan_check import require_scan_matches_map
from husky_coach_nodes.simulation.sensors import LockstepSensors

POSE_TOLERANCE = 0.002  # metres and radians
REST_SPEED = 0.01  # m/s and rad/s
EXTRA_SETTLING_TIME = 2.0  # seconds beyond the braking time


class GazeboRobot:
    """The core's Robot, implemented by Gazebo's topics and services."""

    def __init__(self, client: SyncClient, config: RunConfig, commands: CommandPublisher) -> None:
        self._client, self._robot, self._commands = client, config.robot, commands
        # Before the sensors, so that a contact is handled before the scans that end its step.
        client.node.create_subscription(Contacts, names.CONTACTS, self._on_contact, qos_profile_sensor_data)
        self._sensors = LockstepSensors(client.node, config.robot)
        self._set_pose = client.node.create_client(SetEntityPose, names.SET_POSE)
        self._world = Lockstep(client, config.robot, self._sensors)
        self._last_contact_time = self._reset_time = -1
        self._mean_turn_rate, self._person_clearance = 0.0, math.inf
        self._pedestrians = GazeboPedestrians(config.robot, config.people, self._move_model)

    def place(self, episode: Episode, rng: np.random.Generator) -> None:
        """Teleport the robot to the episode's start, and validate its scans against the map."""
        if not self._world.is_synchronized:
            self._world.connect()
        self._check_graph()
        self._pedestrians.hide()
        self._settle_at(episode.start)
        assert episode.world is not None, "Gazebo's world is made from a map"
        for lidar, scan in zip(self._robot.lidars, self._sensors.scans, strict=True):
            require_scan_matches_map(episode.world, self._sensors.pose, lidar, scan)
        if episode.pedestrians:  # after the scan check, because they occlude walls
            self._pedestrians.reset(episode)
            self._advance(STILL)
        self._map = episode.world
        self._drivetrain = DrivetrainEmulator(episode.drivetrain, self._robot)
        self._reset_time, self._person_clearance = self._world.clock.nanoseconds, math.inf

    def command(self, velocity: Velocity) -> Velocity:
        """Publish the command, and advance Gazebo by one control period."""
        self._pedestrians.step(self._sensors.pose, self._get_velocity())
        self._advance(self._drivetrain.compute_wheel_command(velocity))
        self._person_clearance = self._pedestrians.compute_clearance(self._sensors.pose)
        return velocity

    def _advance(self, velocity: Velocity) -> None:
        yaw = self._sensors.pose.yaw
        self._commands.send(velocity, self._world.clock.nanoseconds)
        self._world.advance()
        self._mean_turn_rate = wrap_angle(self._sensors.pose.yaw - yaw) / self._robot.period

    def sense(self) -> SensorData:
        """The clearance from the map is that at the end of the period."""
        pose, scans, timestamp = self._sensors.pose, self._sensors.scans, self._world.clock.nanoseconds / NANOSECONDS
        corners, grid = Footprint.from_robot(self._robot).corners, (self._map.cells_to_obstacle, self._map.placement)
        map_clearance = compute_map_clearance(*grid, (pose.x, pose.y, pose.yaw), corners, MAX_CLEARANCE)
        has_map_contact = self._last_contact_time > self._reset_time
        return SensorData(
            pose=pose,
            velocity=self._get_velocity(),
            points=np.concatenate([scan_to_points(scan, self._robot.half_size) for scan in scans]),
            contact=has_map_contact or self._person_clearance == 0,
            people=self._pedestrians.people,
            scans=tuple(StampedScan(scan, pose, timestamp) for scan in scans),
            timestamp=timestamp,
            clearance=0.0 if has_map_contact else min(map_clearance, self._person_clearance),
            person_contact=self._person_clearance == 0 and not has_map_contact,
        )

    def _check_graph(self) -> None:
        client, node = self._client, self._client.node
        if node.count_publishers(node.resolve_topic_name(names.ODOMETRY)) > 1:  # our commands would drive it too
            raise InputError(f"another robot or simulator is in the namespace {node.get_namespace()}: choose another")
        count_subscribers = self._commands.publisher.get_subscription_count
        client.wait_or_raise(f"Gazebo to subscribe to {names.COMMAND}", count_subscribers, client.timeouts.startup)
        contacts = node.resolve_topic_name(names.CONTACTS)  # without a publisher, contacts would go unnoticed
        client.wait_or_raise(
            f"Gazebo to offer {names.CONTACTS}", lambda: node.count_publishers(contacts), client.timeouts.startup
        )

    def _settle_at(self, start: Pose) -> None:
        """A teleported model keeps its velocity, so teleport it after each period of braking until it is at rest."""
        robot = self._robot
        braking = max(limit / rate for limit, rate in zip(robot.limits, robot.accelerations, strict=True))
        for _ in range(math.ceil((braking + EXTRA_SETTLING_TIME) / robot.period)):
            self._move_model(robot.name, start, 0.0)
            self._advance(STILL)
            pose = self._sensors.pose
            offset = max(math.dist(pose.position, start.position), abs(wrap_angle(pose.yaw - start.yaw)))
            if offset < POSE_TOLERANCE and math.hypot(*self._get_velocity()) < REST_SPEED:
                return
        raise LinkLostError(f"Gazebo's model '{robot.name}' does not come to rest at ({start.x:.2f}, {start.y:.2f})")

    def _move_model(self, model: str, pose: Pose, height: float) -> None:
        request = SetEntityPose.Request(entity=Entity(name=model, type=Entity.MODEL), pose=to_pose_msg(pose))
        request.pose.position.z = height
        self._client.call(self._set_pose, request, GAZEBO, self._client.timeouts.response)

    def _get_velocity(self) -> Velocity:
        v, w = self._sensors.velocity
        spike = abs(w) > 2 * self._robot.max_turn_rate  # Gazebo's odometry has one where the yaw wraps
        return Velocity(v, self._mean_turn_rate if spike else w)

    def _on_contact(self, message: Contacts) -> None:
        self._last_contact_time = to_nanoseconds(message.header.stamp)
