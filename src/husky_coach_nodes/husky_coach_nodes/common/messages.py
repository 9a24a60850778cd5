"""Conversion between the core's types and ROS messages: `to_*_msg` builds a message, and `from_*_msg` reads one."""

import array
import math
from collections.abc import Iterable, Mapping

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from husky_coach_interfaces import msg
from numpy.typing import ArrayLike
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from husky_coach_core.geometry import Floats, Point, Pose, Velocity
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.sensing.scan import Mount, Points, Scan
from husky_coach_core.task.step import Observation
from husky_coach_core.teachers.base import Correction
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World

NANOSECONDS = 1_000_000_000


def to_stamp_msg(nanoseconds: int) -> Time:
    """A time in nanoseconds as a message."""
    return Time(sec=nanoseconds // NANOSECONDS, nanosec=nanoseconds % NANOSECONDS)


def to_nanoseconds(stamp: Time) -> int:
    """A time message in nanoseconds."""
    return int(stamp.sec * NANOSECONDS + stamp.nanosec)


def to_float_array(values: ArrayLike) -> "array.array[float]":
    """Convert to a float32[] field. rclpy validates each item of a list, but accepts an array as is."""
    return array.array("f", np.asarray(values, np.float32).tobytes())


def from_points_msg(values: "array.array[float]") -> Points:
    """Convert x0, y0, x1, y1, ... to an (N, 2) array."""
    return np.array(values[: len(values) // 2 * 2], np.float32).reshape(-1, 2)


def from_people_msg(values: "array.array[float]") -> Floats:
    """Convert a flat array to rows of x, y, vx and vy."""
    return np.array(values[: len(values) // 4 * 4], np.float64).reshape(-1, 4)


def to_point_msg(point: Iterable[float]) -> geometry.Point:
    """(x, y) as a point with z = 0."""
    x, y = map(float, point)
    return geometry.Point(x=x, y=y)


def to_velocity_msg(velocity: Iterable[float]) -> msg.Velocity:
    """(v, w) as a message."""
    v, w = map(float, velocity)
    return msg.Velocity(v=v, w=w)


def from_velocity_msg(message: msg.Velocity) -> Velocity:
    """A message as (v, w)."""
    return Velocity(message.v, message.w)


def to_twist_msg(velocity: Velocity) -> geometry.Twist:
    """(v, w) as `linear.x` and `angular.z`."""
    return geometry.Twist(linear=geometry.Vector3(x=float(velocity.v)), angular=geometry.Vector3(z=float(velocity.w)))


def to_pose2d_msg(pose: Pose) -> geometry.Pose2D:
    """(x, y, yaw) as a planar pose."""
    return geometry.Pose2D(x=float(pose.x), y=float(pose.y), theta=float(pose.yaw))


def from_pose2d_msg(message: geometry.Pose2D) -> Pose:
    """A planar pose as (x, y, yaw)."""
    return Pose(message.x, message.y, message.theta)


def to_pose_msg(pose: Pose) -> geometry.Pose:
    """(x, y, yaw) as a 3D pose on the ground plane."""
    rotation = geometry.Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2))
    return geometry.Pose(position=to_point_msg(pose.position), orientation=rotation)


def to_transform_msg(header: Header, child: str, pose: Pose) -> geometry.TransformStamped:
    """The transform of frame `child`, which is at `pose` in the header's frame."""
    translation = geometry.Vector3(x=float(pose.x), y=float(pose.y))
    transform = geometry.Transform(translation=translation, rotation=to_pose_msg(pose).orientation)
    return geometry.TransformStamped(header=header, child_frame_id=child, transform=transform)


def from_transform_msg(message: geometry.TransformStamped) -> Pose:
    """The pose of the child frame in the parent frame, projected onto the ground plane."""
    translation = message.transform.translation
    return Pose(translation.x, translation.y, _compute_yaw(message.transform.rotation))


def _compute_yaw(rotation: geometry.Quaternion) -> float:
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def from_pose_msg(message: geometry.Pose) -> Pose:
    """Project a 3D pose onto the ground plane."""
    return Pose(message.position.x, message.position.y, _compute_yaw(message.orientation))


def to_episode_msg(episode: Episode) -> msg.Episode:
    """The start, goal and drivetrain of an episode."""
    drivetrain = msg.Drivetrain(**{name: float(value) for name, value in episode.drivetrain._asdict().items()})
    return msg.Episode(start=to_pose2d_msg(episode.start), goal=to_point_msg(episode.goal), drivetrain=drivetrain)


def from_episode_msg(message: msg.Episode, world: World | None) -> Episode:
    """`world` is the receiver's own copy, because the message has no map."""
    drivetrain = Drivetrain(*(getattr(message.drivetrain, name) for name in Drivetrain._fields))
    return Episode(world, from_pose2d_msg(message.start), Point(message.goal.x, message.goal.y), drivetrain)


def to_observation_msg(observation: Observation) -> msg.Observation:
    """The points, goal and velocity of an observation."""
    return msg.Observation(
        points=to_float_array(observation["points"]),
        goal=to_point_msg(observation["goal"]),
        velocity=to_velocity_msg(observation["velocity"]),
    )


def from_observation_msg(message: msg.Observation) -> Observation:
    """An observation with float32 arrays, as the core's environment returns it."""
    return {
        "points": from_points_msg(message.points),
        "goal": np.array([message.goal.x, message.goal.y], np.float32),
        "velocity": np.array(from_velocity_msg(message.velocity), np.float32),
    }


def to_named_values_msg(values: Mapping[str, float]) -> list[msg.NamedValue]:
    """A mapping as a list of names and values."""
    return [msg.NamedValue(name=name, value=value) for name, value in values.items()]


def from_named_values_msg(messages: Iterable[msg.NamedValue]) -> dict[str, float]:
    """A list of names and values as a mapping."""
    return {message.name: message.value for message in messages}


def to_correction_msg(correction: Correction) -> msg.Correction:
    """A sign of None becomes SILENT."""
    v, w = (msg.Correction.SILENT if sign is None else int(sign) for sign in correction.signs)
    return msg.Correction(step=int(correction.step), v=v, w=w, weight=float(correction.weight))


def from_correction_msg(message: msg.Correction) -> Correction:
    """A sign of SILENT becomes None."""
    v, w = (None if sign == msg.Correction.SILENT else sign for sign in (message.v, message.w))
    return Correction(message.step, (v, w), message.weight)


def to_scan_msg(scan: Scan, header: Header) -> LaserScan:
    """The mount is not included: `header.frame_id` identifies it."""
    return LaserScan(
        header=header,
        angle_min=scan.angle_min,
        angle_max=scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1),
        angle_increment=scan.angle_increment,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=to_float_array(scan.ranges),
    )


def from_scan_msg(message: LaserScan, mount: Mount) -> Scan:
    """Uses the message's own angles and limits, which may change between scans."""
    ranges = np.asarray(message.ranges, np.float32)
    return Scan(ranges, message.angle_min, message.angle_increment, message.range_min, message.range_max, mount)
